"""Publish turns while processes are killed, frozen and restarted; then compare with a calm run.

    python tests/kafka_faults.py [--turns 20000] [--faults 20] [--cluster]

Half of the spaces are written to the `turns` topic and half through the service. A writer sends
a batch until it is acknowledged. The calm run is embedded. Exits with 1 if any state differs.
With --cluster there are three brokers with SCRAM and a group of two services, and the faults
also hit partition leaders and members.
"""

import argparse
import json
import os
import random
import shutil
import signal
import sqlite3
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import cycle, islice
from pathlib import Path

import httpx2

from kafka_cluster import (
    Cluster,
    Deployment,
    Kafka,
    balanced,
    conversation,
    embedded_state,
    state_of,
)
from kafka_processes import until
from rehear_streams.domain.errors import StoreError
from rehear_streams.runtime.kafka.broker import Broker
from rehear_streams.runtime.kafka.dead_letters import DeadLetters
from rehear_streams.runtime.kafka.records import Partition, Record

SESSION_SECONDS = 3
_BROKER_SESSION_SECONDS = 9
MALFORMED = [
    b"",
    b"{",
    b"\xff\xfe",
    b"[1]",
    b'{"space": "x"}',
    b'{"space": "x", "action": "forget"}',
]
_BATCH = 20


def freeze(pid, seconds):
    os.kill(pid, signal.SIGSTOP)
    time.sleep(seconds)
    os.kill(pid, signal.SIGCONT)


class Run:
    def __init__(self, kafka, deployment, seed):
        self.kafka, self.deployment, self.chance = kafka, deployment, random.Random(seed)
        self.workers = [deployment.worker(), deployment.worker()]
        self.start_services()
        for worker in self.workers:
            worker.joined()
        self.malformed = 0
        self.stale_reads = 0
        self.ending = threading.Event()

    def start_services(self):
        self.service = self.deployment.service().ready()

    def processes(self):
        return [*self.workers, self.service]

    def record(self, turns):
        self._insist(lambda: self.service.call("record", turns=turns))

    def write(self, turns, started):
        """Sets `started` once records are on their way, so that a fault meets work in flight."""
        for start in range(0, len(turns), _BATCH):
            batch = turns[start : start + _BATCH]
            by_topic = [turn for turn in batch if turn["space"][-1] in "02468"]
            by_service = [turn for turn in batch if turn not in by_topic]
            self._insist(lambda: self.deployment.publish(by_topic))  # noqa: B023
            self.record(by_service)
            if start >= len(turns) // 3:
                started.set()

    def kill_a_worker(self):
        self._any_worker().end()
        self.workers.append(self.deployment.worker().joined())

    def kill_the_service(self):
        self.service.end()
        self.service = self.deployment.service(port=self.service.port).ready()

    def freeze_a_worker(self):
        """It wakes with half a batch in hand, after the others have taken its partitions."""
        freeze(self.chance.choice(self.workers).pid, 2 * SESSION_SECONDS + 1)

    def add_a_worker(self):
        self.workers.append(self.deployment.worker().joined())
        if len(self.workers) > 3:
            leaving = self._any_worker()
            leaving.send(signal.SIGTERM)
            assert leaving.wait() == 0, leaving.said()

    def kill_the_broker(self):
        os.kill(self.kafka.pid, signal.SIGKILL)
        self.restart_the_broker()

    def break_the_extractor(self):
        switch = Path(self.deployment.variables["EXTRACTOR_DOWN"])
        switch.touch()
        self._insist(lambda: self.deployment.publish(self.bait))
        until(lambda: self._insist(lambda: self.service.call("status"))["failures"], pause=0.3)
        switch.unlink()

    def publish_malformed_records(self):
        records = [Record(b"stranger", value) for value in MALFORMED]
        partition = self.chance.randrange(self.deployment.layout.partitions)
        topics = ("turns", "events", "candidates", "decisions")
        self.deployment.broker.publish({Partition(topic, partition): records for topic in topics})
        self.malformed += len(records)

    def restart_the_broker(self):
        self.kafka.stop()
        self.kafka.start()

    def lose_the_workers_disks(self):
        for worker in self.workers:
            worker.end()
        for mirror in self.deployment.folder.glob("data/mirrors/*/worker-*/"):
            shutil.rmtree(mirror)
        self.workers = [self.deployment.worker(), self.deployment.worker()]
        for worker in self.workers:
            worker.joined()

    FAULTS = (
        kill_a_worker,
        freeze_a_worker,
        break_the_extractor,
        kill_the_service,
        publish_malformed_records,
        add_a_worker,
        kill_the_broker,
        lose_the_workers_disks,
        restart_the_broker,
    )

    def _any_worker(self):
        return self.workers.pop(self.chance.randrange(len(self.workers)))

    def _insist(self, send):
        while not self.ending.is_set():
            # RuntimeError is a client that was closed with its service.
            with suppress(httpx2.HTTPError, StoreError, RuntimeError):
                return send()
            time.sleep(0.2)
        return None


class ClusterRun(Run):
    """Three brokers, and a group of two services of which a client may reach either."""

    def start_services(self):
        self.members = [self.deployment.member(name) for name in ("a", "b")]
        self._balance()
        # The writer's own, so that the faults of a seed do not depend on timing.
        self._doors = random.Random(0)

    @property
    def service(self):
        return self._doors.choice(self.members)

    def processes(self):
        return [*self.workers, *self.members]

    def record(self, turns):
        """Whichever member is asked next must have the last turn, or else give an error."""
        super().record(turns)
        for turn in turns[-1:]:
            asked = {"space": turn["space"], "ids": [turn["id"]]}
            self.stale_reads += self._insist(lambda: self.service.call("turns", **asked)) == []  # noqa: B023

    def kill_a_leader(self):
        """It comes back only once the others lead its partitions."""
        node = self.chance.choice(self._partitions())["leader"]
        os.kill(self.kafka.brokers[node].pid, signal.SIGKILL)
        until(lambda: all(each["leader"] not in (node, -1) for each in self._partitions()), pause=1)
        self.kafka.brokers[node].stop()
        self.kafka.brokers[node].start()
        self._await_replicas()

    def freeze_a_leader(self):
        """It wakes after the controller has fenced it, and still takes itself for the leader."""
        node = self.chance.choice(self._partitions())["leader"]
        freeze(self.kafka.brokers[node].pid, _BROKER_SESSION_SECONDS + 3)
        self._await_replicas()

    def kill_a_member(self, lose_its_disk=False):
        """It comes back only once the other has taken its partitions."""
        number = self.chance.randrange(2)
        member, other = self.members[number], self.members[1 - number]
        member.end()
        if lose_its_disk:
            shutil.rmtree(member.data)
        self._balance([other])
        self.members[number] = self.deployment.member(member.name, member.port)
        self._balance()

    def lose_a_members_disk(self):
        self.kill_a_member(lose_its_disk=True)

    def freeze_a_member(self):
        freeze(self.chance.choice(self.members).pid, 2 * SESSION_SECONDS + 1)
        self._balance()

    def add_a_member(self):
        third = self.deployment.member("c")
        self._balance([*self.members, third])
        third.send(signal.SIGTERM)
        assert third.wait() == 0, third.said()
        self._balance()

    FAULTS = (
        kill_a_leader,
        kill_a_member,
        Run.kill_a_worker,
        freeze_a_member,
        freeze_a_leader,
        add_a_member,
        Run.freeze_a_worker,
        lose_a_members_disk,
        Run.break_the_extractor,
        Run.lose_the_workers_disks,
    )

    def _balance(self, members=None):
        balanced(members or self.members, self.deployment.layout.partitions)

    def _partitions(self):
        """Those of `events`, in order. A new client has no connection to a dead broker."""

        def describe():
            with closing(Broker(self.deployment.settings)) as broker:
                [topic] = broker.run(broker.admin.describe_topics([broker.name("events")]))
            return sorted(topic["partitions"], key=lambda each: each["partition"])

        return self._insist(describe)

    def _await_replicas(self):
        until(lambda: all(len(each["isr"]) == 3 for each in self._partitions()), pause=1)


def disturb(run, turns, faults):
    """Returns every turn that was acknowledged, in an order that each space's writer kept."""
    share, sent = -(-len(turns) // faults), []
    with ThreadPoolExecutor(1) as writer:
        try:
            for number, fault in enumerate(islice(cycle(run.FAULTS), faults)):
                chunk, started = turns[number * share :][:share], threading.Event()
                # Turns that come after the extractor breaks, however fast the rest went by.
                run.bait = list(conversation(12, 1, name=f"bait{number}"))
                writing = writer.submit(run.write, chunk, started)
                until(lambda: started.is_set() or writing.done(), pause=0.005)  # noqa: B023
                print(time.strftime("%X"), fault.__name__.replace("_", " "), flush=True)
                fault(run)
                writing.result(300)
                sent += chunk + (run.bait if fault is Run.break_the_extractor else [])
        finally:
            run.ending.set()
    return sent


def ignored_copies(deployment):
    """How often a fault made a record reach a topic twice."""
    path = next(deployment.folder.glob("data/mirrors/*/service-1/log.sqlite"))
    with closing(sqlite3.connect(path)) as db:
        return dict(db.execute("SELECT topic, count(repeat) FROM copies GROUP BY topic"))


def fault_run(kafka, folder, turns, faults, seed=1):
    variables = kafka.variables | {"REHEAR_KAFKA_SESSION_TIMEOUT": str(SESSION_SECONDS)}
    with Deployment(kafka.address, folder / "disturbed", partitions=6, **variables) as deployment:
        run = (ClusterRun if isinstance(kafka, Cluster) else Run)(kafka, deployment, seed)
        sent = disturb(run, list(conversation(turns, max(10, turns // 100), seed)), faults)
        for worker in run.workers:
            worker.joined()
        run.service.call("sync", timeout=300)
        spaces = sorted({turn["space"] for turn in sent})
        newcomer = deployment.service()
        state = state_of(run.service, spaces)
        newcomer.ready().call("sync", timeout=300)
        rebuilt = state_of(newcomer, spaces)
        letters = len(DeadLetters(deployment.broker, deployment.layout).standing())
        crashed = [process.said() for process in run.processes() if process.poll() is not None]
        copies = ignored_copies(deployment)
        calm = embedded_state(deployment, sent)
    kept = {(turn["space"], turn["id"]) for turn in state["turns"]}
    problems = {
        "lost turns": sum((turn["space"], turn["id"]) not in kept for turn in sent),
        "doubled turns": len(state["turns"]) - len(kept),
        "reads that missed an acknowledged turn": run.stale_reads,
        "differs from the calm run": [part for part in calm if state[part] != calm[part]],
        "differs on a new service": [part for part in calm if rebuilt[part] != calm[part]],
        "dead letters missing or extra": letters - run.malformed,
        "processes that exited unasked": crashed,
    }
    return {
        "acknowledged": len(sent),
        "decisions": Counter(row["outcome"] for row in state["decisions"]),
        "dead letters": letters,
        "ignored copies": copies,
        "problems": {name: found for name, found in problems.items() if found},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=20_000)
    parser.add_argument("--faults", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cluster", action="store_true")
    workplace = Path(tempfile.mkdtemp(prefix="rehear-faults-"))
    print(f"Data and logs are in {workplace}; they are kept if the run fails.", flush=True)
    arguments = vars(parser.parse_args())
    with (Cluster if arguments.pop("cluster") else Kafka)(workplace / "kafka") as broker:
        report = fault_run(broker, workplace, **arguments)
    print(json.dumps(report, indent=2))
    if report["problems"]:
        raise SystemExit(1)
    shutil.rmtree(workplace)
