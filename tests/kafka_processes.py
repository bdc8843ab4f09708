"""Workers and services as real processes, which can be killed, frozen and asked."""

import multiprocessing
import os
import runpy
import signal
import socket
import sys
import time
from multiprocessing import forkserver

import httpx2

# Importing these is most of what starting costs, so each process is forked from one that has them.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "faust",
        "rehear.cli.main",
        "rehear.http.server",
        "rehear.wiring.group",
        "rehear.http.mcp_route",
        "rehear_projections.audit.projection",
        "rehear_projections.recall.projection",
        "rehear_streams.models.factory",
        "rehear_streams.runtime.pipeline",
    ]
)
# It warns of work that is under way at a fork, and the parent does none.
sys.warnoptions.append("ignore:lancedb fork support")


def begin_importing():
    """Returns at once, so that a broker can start meanwhile."""
    forkserver.ensure_running()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition, seconds=300, pause=0.05):
    """The condition's first true value."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > end:
            raise TimeoutError(f"still not so after {seconds} s")
        time.sleep(pause)
    return value


def _run(command, environment, output):
    with output.open("ab") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    os.environ.clear()
    os.environ.update(environment)
    # A worker restarts itself from its original command line.
    sys.orig_argv, sys.argv = [sys.executable, *command], command
    runpy.run_path(command[0], run_name="__main__")


class Process:
    """`command` is a Python script and its arguments."""

    def __init__(self, command, environment, output):
        self._output = output
        output.touch()
        self._fork = _FORKS.Process(target=_run, args=([*map(str, command)], environment, output))
        self._fork.start()
        self.pid = self._fork.pid

    def said(self):
        return self._output.read_text()

    def poll(self):
        return self._fork.exitcode

    def wait(self, seconds=300):
        until(lambda: self.poll() is not None, seconds, pause=0.01)
        return self.poll()

    def send(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def wait_until(self, condition):
        def check():
            if self.poll() is not None:
                raise RuntimeError(f"it exited with {self.poll()}:\n{self.said()}")
            return condition()

        until(check, pause=0.1)
        return self

    def joined(self):
        return self.wait_until(lambda: "Running" in self.said())

    def end(self):
        self.send(signal.SIGKILL)
        self.wait()


class Service(Process):
    def __init__(self, command, environment, output, port):
        super().__init__([*command, "--port", port], environment, output)
        self.port, self.url = port, f"http://127.0.0.1:{port}"
        self.http = httpx2.Client(base_url=self.url, timeout=None, trust_env=False)
        if key := environment.get("REHEAR_ADMIN_KEY"):
            self.http.headers["Authorization"] = f"Bearer {key}"

    def ready(self):
        def answers():
            try:
                return self.http.get("/readyz").is_success
            except httpx2.TransportError:
                return False

        return self.wait_until(answers)

    def call(self, name, **body):
        response = self.http.post(f"/v1/{name}", json=body)
        if not response.is_success:
            raise httpx2.HTTPStatusError(response.text, request=response.request, response=response)
        return response.json() if response.content else None

    def end(self):
        super().end()
        self.http.close()
