"""A real broker, and deployments on it, for the benchmarks and the tests."""

import json
import os
import random
import subprocess
import uuid
import zlib
from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import MappingProxyType
from typing import get_args

from kafka_processes import Process, Service, begin_importing, free_port
from rehear_streams.runtime.kafka.broker import Broker
from rehear_streams.runtime.kafka.records import Partition, Record, Topic
from rehear_streams.runtime.kafka.settings import KafkaSettings
from rehear_streams.runtime.kafka.topics import prepare

ROOT = Path(__file__).resolve().parent.parent
REAL = ROOT / "services" / "rehear" / "__main__.py"
CHEAP = ROOT / "tests" / "kafka_cheap.py"


class Kafka:
    variables = MappingProxyType({})
    """What a client needs besides the address."""

    def __init__(self, folder):
        self.folder, self.port = Path(folder), free_port()
        self.folder.mkdir(exist_ok=True)
        # Cleaning as often as `infra/kafka` does would rewrite every busy partition meanwhile.
        self.configure("log.cleaner.max.compaction.lag.ms=3600000")
        self.address = f"127.0.0.1:{self.port}"

    def configure(self, *lines):
        with (self.folder / "extra.properties").open("a") as file:
            file.writelines(f"{line}\n" for line in lines)

    def __enter__(self):
        begin_importing()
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


class Cluster(Kafka):
    """Three brokers that demand SCRAM."""

    def __init__(self, folder):
        super().__init__(folder)
        self.brokers = {node: Kafka(self.folder / str(node)) for node in (1, 2, 3)}
        self.address = ",".join(broker.address for broker in self.brokers.values())

    def start(self):
        self._script("cluster", *(str(each.port) for each in self.brokers.values()), self.folder)
        lines = (self.folder / "env").read_text().splitlines()
        self.variables = dict(line.removeprefix("export ").split("=") for line in lines)


def held_by(member):
    """The partitions that have a folder on the member's disk."""
    folders = member.data.glob("mirrors/*/partition*/")
    return {int(folder.name.removeprefix("partition").partition("-")[0]) for folder in folders}


def balanced(members, partitions):
    """Wait until each partition is on one member's disk, and the shares are even."""

    def even():
        shares = [held_by(member) for member in members]
        sizes = sorted(map(len, shares))
        once = sorted(n for share in shares for n in share) == list(range(partitions))
        return once and sizes[-1] - sizes[0] <= 1

    for member in members:
        member.ready().wait_until(even)
    return members


def delete_topics(broker):
    """A broker sweeps every partition each second, and recovers each after a kill."""
    broker.run(broker.admin.delete_topics([*map(broker.name, get_args(Topic))]))


class Deployment:
    """One log, under a prefix of its own, and the processes that are started on it."""

    def __init__(self, address, folder, command=CHEAP, partitions=4, **variables):
        self.folder, self._command = Path(folder), command
        self.folder.mkdir(parents=True, exist_ok=True)
        flags = {
            name.removeprefix("REHEAR_").lower(): value
            for name, value in variables.items()
            if name.startswith("REHEAR_KAFKA_")
        }
        self.settings = KafkaSettings.load(
            kafka=address,
            kafka_prefix=f"t{uuid.uuid4().hex[:8]}",
            kafka_partitions=partitions,
            **flags,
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
        with closing(self.broker):
            delete_topics(self.broker)

    def worker(self, *arguments, command=None):
        return self._start(Process, [command or self._command, "worker", *arguments])

    def service(self, *arguments, port=None):
        return self._start(Service, [self._command, "serve", *arguments], port or free_port())

    def member(self, name, port=None):
        """A service of the deployment's group, with a data folder of its own."""
        port, data = port or free_port(), self.folder / name
        group = ("--group", "main", "--advertise", f"http://127.0.0.1:{port}")
        member = self.service("--data", data, *group, port=port)
        member.name, member.data = name, data
        return member

    def embedded_service(self, *arguments):
        command = [self._command, "serve", *arguments]
        return self._start(Service, command, free_port(), REHEAR_KAFKA="")

    def publish(self, turns):
        """To `turns`, keyed by space, with a partitioner that is not Rehear's."""
        records = defaultdict(list)
        for turn in turns:
            key = turn["space"].encode()
            place = Partition("turns", zlib.crc32(key) % self.layout.turn_partitions)
            records[place].append(Record(key, json.dumps(turn).encode()))
        self.broker.publish(records)

    def _start(self, kind, command, *more, **variables):
        output = self.folder / f"{len(self.processes)}-{command[1]}.log"
        environment = os.environ | self.variables | variables
        self.processes.append(kind(command, environment, output, *more))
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
    # One query, since each starts a process.
    parts = [
        f"SELECT '{view}' AS part, to_json(t)::TEXT AS json FROM (SELECT {columns} FROM {view}) t"
        for view, columns in _STATE.items()
    ]
    state = {view: [] for view in _STATE}
    for row in service.call("sql", query=" UNION ALL ".join(parts) + " ORDER BY ALL"):
        state[row["part"]].append(json.loads(row["json"]))
    state["briefs"] = [
        service.call("brief", space=space, query=query, as_of="2026-01-01")["text"]
        for space in spaces
        for query in (None, "Where do I live, and what is my job?")
    ]
    return state


def embedded_state(deployment, turns):
    """What the same turns give without Kafka."""
    service = deployment.embedded_service().ready()
    for start in range(0, len(turns), 1000):
        service.call("record", turns=turns[start : start + 1000])
    service.call("sync")
    return state_of(service, sorted({turn["space"] for turn in turns}))
