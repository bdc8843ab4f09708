"""A broker, workers and services as real processes, for the benchmarks and the tests."""

import json
import os
import random
import socket
import subprocess
import sys
import time
import uuid
import zlib
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx2

from rehear_streams.kafka.broker import Broker
from rehear_streams.kafka.records import Place, Record
from rehear_streams.kafka.settings import KafkaSettings
from rehear_streams.kafka.topics import prepare

ROOT = Path(__file__).resolve().parent.parent
REAL = [sys.executable, "-m", "rehear"]
CHEAP = [sys.executable, str(ROOT / "benchmarks" / "kafka_cheap.py")]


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


class Kafka:
    def __init__(self, folder, compaction_lag=3600):
        self.folder, self.port = Path(folder), free_port()
        self.folder.mkdir(exist_ok=True)
        lag = f"log.cleaner.max.compaction.lag.ms={compaction_lag * 1000}\n"
        (self.folder / "extra.properties").write_text(lag)
        self.address = f"127.0.0.1:{self.port}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._script("start", str(self.port), self.folder)

    def stop(self):
        self._script("stop", self.folder)

    @property
    def pid(self):
        return int((self.folder / "pid").read_text())

    def _script(self, *arguments):
        subprocess.run(
            [ROOT / "infra" / "kafka", *arguments], check=True, stdout=subprocess.DEVNULL
        )


class Process(subprocess.Popen):
    def __init__(self, command, environment, output):
        self.output = output
        with output.open("wb") as file:
            super().__init__(command, env=environment, stdout=file, stderr=file)

    def said(self):
        return self.output.read_text()

    def wait_until(self, condition):
        def check():
            if self.poll() is not None:
                raise RuntimeError(f"it exited with {self.returncode}:\n{self.said()}")
            return condition()

        until(check, pause=0.25)
        return self

    def joined(self):
        return self.wait_until(lambda: "Running" in self.said())

    def end(self):
        self.kill()
        self.wait()


class Service(Process):
    def __init__(self, command, environment, output, port):
        super().__init__([*command, "--port", str(port)], environment, output)
        self.port, self.url = port, f"http://127.0.0.1:{port}"
        self.http = httpx2.Client(base_url=self.url, timeout=None, trust_env=False)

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


class Deployment:
    """One log, under a prefix of its own, and the processes that are started on it."""

    def __init__(self, address, folder, command=CHEAP, partitions=4, **variables):
        self.folder, self._command = Path(folder), command
        self.folder.mkdir(parents=True, exist_ok=True)
        self.settings = KafkaSettings.load(
            kafka=address, kafka_prefix=f"t{uuid.uuid4().hex[:8]}", kafka_partitions=partitions
        )
        self.variables = {
            "REHEAR_KAFKA": address,
            "REHEAR_KAFKA_PREFIX": self.settings.prefix,
            "REHEAR_DATA": str(self.folder / "data"),
            "EXTRACTOR_DOWN": str(self.folder / "extractor-down"),
            **variables,
        }
        self.broker = Broker(self.settings)
        self.layout = prepare(self.broker)
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.end()
        self.broker.close()

    def worker(self, *arguments):
        return self._start(Process, ["worker", *arguments])

    def service(self, *arguments, port=None):
        return self._start(Service, ["serve", *arguments], port or free_port())

    def embedded_service(self):
        return self._start(Service, ["serve"], free_port(), REHEAR_KAFKA="")

    def publish(self, turns):
        """To `turns`, keyed by space, with a partitioner that is not Rehear's."""
        records = defaultdict(list)
        for turn in turns:
            key = turn["space"].encode()
            place = Place("turns", zlib.crc32(key) % self.layout.turn_partitions)
            records[place].append(Record(key, json.dumps(turn).encode()))
        self.broker.publish(records)

    def _start(self, kind, arguments, *more, **variables):
        output = self.folder / f"{len(self.processes)}-{arguments[0]}.log"
        environment = os.environ | self.variables | variables
        self.processes.append(kind([*self._command, *arguments], environment, output, *more))
        return self.processes[-1]


_CITIES = ["Tromsø", "Valparaíso", "Kumasi", "Hobart", "Split", "Quito", "Daegu", "Leeds"]
_TRADES = ["welder", "midwife", "surveyor", "baker", "translator", "pilot"]
_THINGS = ["kayaking", "pottery", "birding", "fencing", "origami", "cycling", "chess", "weaving"]
_LINES = [
    ("user", "I live in {city}."),
    ("user", "I moved to {city} last week."),
    ("user", "I work as a {trade}. I love {thing}."),
    ("user", "I no longer like {thing}."),
    ("user", "My locker number is {number}."),
    ("user", "Can you find a {thing} club in {city}?"),
    ("user", "Thanks, that helps."),
    ("assistant", "There are {number} {thing} clubs near {city}. The oldest is run by a {trade}."),
    ("tool", "search: {number} results for {thing} in {city}"),
]


def conversation(count, spaces, seed=1, name="space"):
    """Turns whose order matters: facts are restated and replaced, often at the same `at`."""
    chance = random.Random(seed)
    first = datetime(2025, 1, 6, tzinfo=UTC)
    for number in range(count):
        role, line = chance.choice(_LINES)
        text = line.format(
            city=chance.choice(_CITIES),
            trade=chance.choice(_TRADES),
            thing=chance.choice(_THINGS),
            number=chance.randrange(2, 500),
        )
        yield {
            "space": f"{name}-{chance.randrange(spaces)}",
            "id": f"t{number}",
            "session": f"s{number // (20 * spaces)}",
            "role": role,
            "text": text,
            "at": (first + timedelta(hours=number // (3 * spaces))).isoformat(),
        }


_STATE = {
    "turns": 'space, id, md5(text) AS text, session, role, "at"',
    "decisions": "space, turn_id, span_start, span_end, outcome, reason, memory_id",
    "memories": "space, id, text, status, turn_ids, valid_from, valid_to, superseded_by",
}


def state_of(service, spaces):
    """All that two runs over the same turns must agree on."""
    state = {
        view: service.call("sql", query=f"SELECT {columns} FROM {view} ORDER BY ALL")
        for view, columns in _STATE.items()
    }
    state["briefs"] = [
        service.call("brief", space=space, query=query, as_of="2026-01-01")["text"]
        for space in spaces
        for query in (None, "Where do I live, and what is my job?")
    ]
    return state


def embedded_state(folder, address, turns, command=CHEAP):
    with Deployment(address, folder, command, partitions=1) as apart:
        service = apart.embedded_service().ready()
        for start in range(0, len(turns), 1000):
            service.call("record", turns=turns[start : start + 1000])
        service.call("sync")
        return state_of(service, sorted({turn["space"] for turn in turns}))
