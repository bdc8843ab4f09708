"""CPU seconds a turn for each stage on Kafka, and the sizing table that they give.

    PYTHONPATH=tests python benchmarks/stage_cpu.py [SUITE] [--turns 5000] [--rates 1000 50000]

Each stage has a process of its own, with the real models. What a process uses while it is idle is
measured first and subtracted, since that cost does not grow with the rate. The broker is left out:
at the rate that one machine can extract, its work is lost in its idle use. Without a suite the
turns are short synthetic ones, which cost the models less than real ones do. Linux only.
"""

import argparse
import math
import tempfile
import time
from pathlib import Path

from kafka_speed import cpu_seconds
from measuring import machine, read_suite, turns_of

from kafka_cluster import REAL, Deployment, Kafka, conversation

_STAGES = ("admit", "extract", "decide")
_BATCH = 500
_BRIEFS = 200
_IDLE_SECONDS = 5
_BUSY_SHARE = 0.7
"""The sizing table leaves the rest of each core free for peaks."""
_STRICTER = {"capture": {"min_score": 0.7}}


def used_by(processes, step, idle=None):
    """Each process's CPU seconds during the step, less its idle rate, and the step's seconds."""
    before, began = {name: cpu_seconds(pid) for name, pid in processes.items()}, time.perf_counter()
    step()
    took = time.perf_counter() - began
    return took, {
        name: max(0, cpu_seconds(pid) - before[name] - (idle[name] * took if idle else 0))
        for name, pid in processes.items()
    }


def measure(deployment, turns):
    """Each process's idle share of a core, and its CPU seconds for one of each kind of work."""
    workers = {stage: deployment.worker("--stage", stage) for stage in _STAGES}
    service = deployment.service().ready()
    processes = {stage: worker.joined().pid for stage, worker in workers.items()}
    processes["service"] = service.pid

    def ingest(some):
        for first in range(0, len(some), _BATCH):
            deployment.publish(some[first : first + _BATCH])
        service.call("sync")

    def briefs(some):
        for turn in some:
            service.call("brief", space=turn["space"], query=turn["text"])

    # Loading the models, and the first use of each code path, are no part of a turn's cost.
    warming = list(conversation(100, 5, name="warm"))
    ingest(warming)
    briefs(warming[:5])
    service.call("drop", generation=service.call("replay", policy=_STRICTER)["generation"])
    time.sleep(_IDLE_SECONDS)
    took, idle = used_by(processes, lambda: time.sleep(_IDLE_SECONDS))
    idle = {name: seconds / took for name, seconds in idle.items()}

    asked = turns[:: max(1, len(turns) // _BRIEFS)]
    kinds = {
        "a turn": (lambda: ingest(turns), len(turns)),
        "a brief": (lambda: briefs(asked), len(asked)),
        "a replayed turn": (
            lambda: service.call("replay", policy=_STRICTER),
            len(turns) + len(warming),
        ),
    }
    costs = {"idle, a second": idle}
    for kind, (step, count) in kinds.items():
        _, used = used_by(processes, step, idle)
        costs[kind] = {name: seconds / count for name, seconds in used.items()}
    return costs


def print_table(corner, rows):
    columns = list(next(iter(rows.values())))
    print(f"\n| {corner} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells.values())} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, nargs="?", help="take the turns from this suite")
    parser.add_argument("--turns", type=int, default=5000)
    parser.add_argument("--rates", type=int, nargs="+", default=[1000, 50_000], help="turns/s")
    options = parser.parse_args()
    if options.suite:
        turns = turns_of(read_suite(options.suite))[: options.turns]
    else:
        turns = list(conversation(options.turns, max(1, options.turns // 100)))
    characters = sum(len(turn["text"]) for turn in turns) / len(turns)
    spaces = len({turn["space"] for turn in turns})
    print(f"{machine()}\n{len(turns)} turns of {characters:.0f} characters, in {spaces} spaces")
    with (
        tempfile.TemporaryDirectory() as folder,
        Kafka(Path(folder, "kafka")) as broker,
        Deployment(broker.address, Path(folder, "log"), REAL, partitions=12) as deployment,
    ):
        costs = measure(deployment, turns)
    print_table(
        "CPU seconds, measured",
        {kind: {name: f"{s:.6f}" for name, s in each.items()} for kind, each in costs.items()},
    )
    print_table(
        f"Cores at {_BUSY_SHARE:.0%} load, calculated",
        {
            f"{rate:,} turns a second": {
                name: f"{max(1, math.ceil(rate * seconds / _BUSY_SHARE)):,}"
                for name, seconds in costs["a turn"].items()
            }
            for rate in options.rates
        },
    )
    print(f"\nExtract includes match. At the end: {machine()}")


if __name__ == "__main__":
    main()
