"""How much faster a policy replay is than the first ingest, and how its memory follows the log."""

import argparse
import tempfile
from pathlib import Path

from filling import fill, hear
from measuring import (
    Row,
    apart,
    at_least,
    figure,
    machine,
    peak_megabytes,
    read_suite,
    seconds,
    turns_of,
)

from rehear import Policy, Rehear

STRICTER = Policy(capture={"min_score": 0.7})
NO_DIFFERENT = Policy(trust={"deny_sources": ["web:*"]})
"""For memory. The result lists each difference, so one that has many would itself grow."""


def warmed(folder: Path) -> Rehear:
    """Imports and the model's loading are no part of either rate."""
    memory = Rehear(folder)
    memory.remember("warm", "The stores are open.")
    memory.sync()
    return memory


def ingest(folder: Path, turns: list[Row]) -> float:
    with warmed(folder) as memory:
        return len(turns) / (seconds(memory.record_many, turns) + seconds(memory.sync))


def replay(folder: Path, policy: Policy) -> Row:
    with warmed(folder) as memory:
        turns, results = memory.status().turns, []
        took = seconds(lambda: results.append(memory.replay(policy)))
    [result] = results
    differences = len(result.added) + len(result.removed) + len(result.changed)
    return {"turns": turns, "rate": turns / took, "changed": differences, "peak": peak_megabytes()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--spaces", type=int, help="only the suite's first so many")
    parser.add_argument("--times", type=int, default=4, help="ingest the suite so many times over")
    parser.add_argument(
        "--copies",
        type=int,
        nargs="*",
        default=[10, 40, 160],
        help="for memory: logs of so many spaces, each a copy of the first",
    )
    options = parser.parse_args()
    suite = read_suite(options.suite, options.spaces)
    print(machine(), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        chats = (c | {"space": f"{c['space']}/{n}"} for n in range(options.times) for c in suite)
        first = apart(ingest, Path(folder), turns_of(chats))
        again = apart(replay, Path(folder), STRICTER)
    figure(f"ingest of {again['turns']} turns, turns/s", first)
    figure("replay, turns/s", again["rate"], f"{again['changed']} differences")
    at_least("replay / ingest", again["rate"] / first, 10)
    heard = hear(turns_of(suite[:1])) if options.copies else []
    for copies in options.copies:
        with tempfile.TemporaryDirectory() as folder:
            fill(Path(folder), heard, {f"copy-{number}": len(heard) for number in range(copies)})
            again = apart(replay, Path(folder), NO_DIFFERENT)
        note = f"{again['rate']:.0f} turns/s, {again['changed']} differences"
        figure(f"peak memory in a replay of {again['turns']} turns, MB", again["peak"], note)
    print(f"At the end: {machine()}")


if __name__ == "__main__":
    main()
