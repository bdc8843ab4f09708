"""docker-compose.yml without Docker: its own settings and commands, run as plain processes."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
import yaml

from kafka_cluster import ROOT, Kafka
from kafka_processes import free_port, until

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
PROGRAMS = {"rehear": [sys.executable, "-m", "rehear"], "python": [sys.executable]}


def test_compose_accepts_the_file(needs):
    plugin = shutil.which("docker") and succeeds(["docker", "compose", "version"])
    if not plugin:
        needs("docker-compose")
    compose = ["docker", "compose"] if plugin else ["docker-compose"]
    services = yaml.safe_load(subprocess.check_output([*compose, "config"], cwd=ROOT))["services"]
    assert sorted(services) == ["kafka", "service-1", "service-2", "worker-1", "worker-2"]
    assert all(each["healthcheck"]["test"] and each["volumes"] for each in services.values())


def test_the_image_is_built_from_files_that_its_context_holds():
    copies = re.findall(r"^COPY (?!--)(.+) \S+$", (ROOT / "infra/Dockerfile").read_text(), re.M)
    sources = " ".join(copies).split()
    allowed = re.findall(r"^!(.+)$", (ROOT / "infra/Dockerfile.dockerignore").read_text(), re.M)
    assert sorted(sources) == sorted(allowed)
    assert all((ROOT / source).exists() for source in sources)


def succeeds(command):
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


@pytest.fixture
def stack(needs, tmp_path):
    """Only what a container would have to itself is changed: ports, host names and /data."""
    needs("java", "mvn", "kcat", "curl")
    kafka, key = Kafka(tmp_path / "kafka"), secrets.token_hex(32)
    ports = {"19092": kafka.port, "9092": free_port(), "9093": free_port()}
    ports |= {name: free_port() for name in SERVICES if name.startswith("service")}

    def native(word, name):
        own = ports | {"8377": ports.get(name)}
        word = re.sub(r"\b(19092|9092|9093|8377)\b", lambda port: str(own[port[0]]), word)
        word = word.replace(f"//{name}:", "//127.0.0.1:")
        word = word.replace("://:", "://127.0.0.1:").replace("kafka:", "127.0.0.1:")
        return re.sub(r"(/var/lib/kafka)?/data\b", f"{tmp_path / name}/data", word)

    def command(words, name):
        program, *arguments = [native(word, name) for word in words]
        return [*PROGRAMS.get(program, [program]), *arguments]

    for name, value in SERVICES["kafka"]["environment"].items():
        setting = name.removeprefix("KAFKA_").lower().replace("_", ".")
        kafka.configure(f"{setting}={native(value, 'kafka')}")
    with kafka, ExitStack() as processes:
        checks = {}
        for name in sorted(SERVICES.keys() - {"kafka"}):
            kind, *test = SERVICES[name]["healthcheck"]["test"]
            check = command(["sh", "-c", *test] if kind == "CMD-SHELL" else test, name)
            assert not succeeds(check)
            environment = os.environ | dict.fromkeys(SERVICES[name].get("environment", ()), key)
            process = subprocess.Popen(command(SERVICES[name]["command"], name), env=environment)
            processes.enter_context(process)
            processes.callback(process.kill)
            checks[process] = check
        for process, check in checks.items():
            until(lambda: process.poll() is not None or succeeds(check), pause=1)  # noqa: B023
            assert process.poll() is None
        yield ports, key, list(checks)


def test_a_turn_published_with_kcat_appears_in_briefs_fetched_with_curl_from_both_services(stack):
    ports, key, processes = stack
    kcat = ["kcat", "-P", "-b", f"127.0.0.1:{ports['9092']}", "-t", "rehear.turns", "-k", "alice"]
    subprocess.run(
        kcat, input=b'{"space": "alice", "text": "I am allergic to walnuts."}', check=True
    )
    for service in ("service-1", "service-2"):
        curl = [
            *("curl", "--silent", "--fail", f"http://127.0.0.1:{ports[service]}/v1/brief"),
            *("--noproxy", "*", "--header", "Content-Type: application/json"),
            *("--data", '{"space": "alice", "query": "Which foods must I avoid?"}'),
        ]
        assert not succeeds(curl)
        curl += ["--header", f"Authorization: Bearer {key}"]
        until(lambda: "allergic to walnuts." in json.loads(subprocess.check_output(curl))["text"])  # noqa: B023

    for process in processes:
        process.terminate()
    assert [process.wait(60) for process in processes] == [0, 0, 0, 0]
