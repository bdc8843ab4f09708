"""What each member of a group stores and follows, beside a service that holds everything.

    PYTHONPATH=tests python benchmarks/group_shares.py [--turns 20000] [--members 4] [--real-model]

All of them read the same log at the same time. Exits with 1 if one of four or more members stores
or follows over a third of what the whole service does.
"""

import argparse
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from kafka_speed import cpu_seconds

from kafka_cluster import CHEAP, REAL, Deployment, Kafka, balanced, conversation

_PARTITIONS = 12
_BATCH = 500


def stored_bytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def followed_records(folder):
    """Every record that its mirrors have read from Kafka, the shared topics' included."""
    total = 0
    for path in folder.glob("mirrors/*/*/log.sqlite"):
        with closing(sqlite3.connect(path)) as db:
            total += db.execute("SELECT coalesce(sum(next), 0) FROM offsets").fetchone()[0]
    return total


def write(deployment, turns, readers):
    for first in range(0, len(turns), _BATCH):
        deployment.publish(turns[first : first + _BATCH])
    for service in readers:
        service.call("sync")


def measure(deployment, turns, size):
    """Each service's bytes and records, and its CPU milliseconds a turn."""
    worker = deployment.worker()
    whole = deployment.service("--data", deployment.folder / "whole")
    members = balanced([deployment.member(f"member {n + 1}") for n in range(size)], _PARTITIONS)
    services = {"whole": whole.ready()} | {member.name: member for member in members}
    pids = {name: service.pid for name, service in services.items()}
    worker.joined()
    write(deployment, list(conversation(200, 100, name="warm")), [whole, members[0]])
    before = {name: cpu_seconds(pid) for name, pid in pids.items()}
    write(deployment, turns, [whole, members[0]])
    cpu = {
        name: 1000 * (cpu_seconds(pid) - before[name]) / len(turns) for name, pid in pids.items()
    }
    for service in services.values():
        service.end()
    folders = {name: deployment.folder / name for name in services}
    return {name: (stored_bytes(f), followed_records(f)) for name, f in folders.items()}, cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=20_000)
    parser.add_argument("--members", type=int, default=4, choices=range(1, _PARTITIONS + 1))
    parser.add_argument("--real-model", action="store_true")
    options = parser.parse_args()
    turns = list(conversation(options.turns, max(100, options.turns // 20)))
    command = REAL if options.real_model else CHEAP
    with (
        tempfile.TemporaryDirectory() as folder,
        Kafka(Path(folder, "kafka")) as kafka,
        Deployment(kafka.address, Path(folder, "run"), command, _PARTITIONS) as deployment,
    ):
        figures, cpu = measure(deployment, turns, options.members)

    all_bytes, all_records = figures["whole"]
    print(
        "| Service | MB stored | Share | Records followed | Share | CPU ms a turn |\n"
        + "|---" * 6
        + "|"
    )
    for name, (size, records) in figures.items():
        print(
            f"| {name} | {size / 1e6:.1f} | {size / all_bytes:.2f} | {records:,} "
            f"| {records / all_records:.2f} | {cpu[name]:.2f} |"
        )
    del figures["whole"]
    largest = max(max(size / all_bytes, n / all_records) for size, n in figures.values())
    print(f"\nThe largest share is {largest:.2f}.")
    raise SystemExit(options.members >= 4 and largest > 1 / 3)


if __name__ == "__main__":
    main()
