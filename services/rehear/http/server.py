"""Runs the HTTP service under uvicorn until it gets a stop signal."""

import os
import signal
import socket
import sys
from contextlib import closing
from functools import partial

import uvicorn

from rehear.background_projector import BackgroundProjector
from rehear.engine import Engine
from rehear.http.app import Answerer, Background, create_app
from rehear.http.connections import MAX_WAITING, Connection, Waiting
from rehear.http.gate import Gate
from rehear.http.throttle import MAX_REQUESTS_PER_KEY
from rehear_streams.domain.errors import RehearError
from rehear_streams.runtime.kafka.periodic_task import PeriodicTask

_MAX_CONNECTIONS = MAX_WAITING + 2 * MAX_REQUESTS_PER_KEY
"""Stalled clients and one busy key leave room for others."""
_KEY_FILE_SECONDS = 0.2
_KEEP_ALIVE_SECONDS = 75
"""Longer than clients and proxies keep an idle connection, so they never reuse a closing one."""
_DRAIN_SECONDS = 5


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, projector: Background) -> None:
        super().__init__(config)
        self._projector = projector

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Stop background work while requests drain; in sequence, the waits could get us killed.
        self._projector.stop()
        await super().shutdown(sockets)


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError) as error:
        cause = os.strerror(n) if (n := getattr(error, "errno", 0) or 0) > 0 else "no such host"
        raise RehearError(
            f"cannot listen on {host}, port {port}: {cause}; choose another --host or --port"
        ) from error
    # Otherwise a response's body waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(
    engine: Answerer, projector: Background, gate: Gate, timeout: float
) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(engine, projector, gate, timeout),
        http=partial(Connection, Waiting()),  # type: ignore[arg-type]
        ws="none",
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        limit_concurrency=_MAX_CONNECTIONS,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    return _Server(config, projector)


def serve(engine: Answerer, listener: socket.socket, gate: Gate, timeout: float) -> None:
    # Uvicorn finishes its requests and then raises the signal again, which by default would end
    # the process before the engine is closed.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
    projector = BackgroundProjector(engine) if isinstance(engine, Engine) else engine.holdings
    with (
        closing(PeriodicTask("copying keys", gate.copy_file_to_log, _KEY_FILE_SECONDS)),
        projector,
    ):
        server_for(engine, projector, gate, timeout).run([listener])
