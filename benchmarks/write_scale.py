"""What writes cost as data grows: a first write, an erasure, disk, and reading one's own write."""

import argparse
import json
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median
from unittest.mock import patch

from filling import Heard, fill, hear
from measuring import Row, apart, at_most, figure, machine, peak_megabytes, seconds
from scale import Material, clients

from rehear import Rehear
from rehear.runtime.folder import Folder
from rehear.runtime.generations import Generation
from rehear_projections.audit.projection import Audit
from rehear_projections.recall.projection import Recall
from rehear_streams.runtime.embedded.log import SqliteLog
from rehear_streams.runtime.store.revisions import Revisions

_PATIENCE_SECONDS = 3600
_PURGED_STORES = {"log": Revisions, "audit": Audit, "recall": Recall}


def first_write(folder: Path, material: Material, options: argparse.Namespace) -> None:
    """The sizes take turns, so that a drift in the machine's speed falls on each alike."""
    heard = [_distinct_in_each_copy(turn) for turn in hear(material.sample)]
    for size in options.sizes:
        fill(folder / str(size), heard, {"grown": size})
        built = apart(_write_once, folder / str(size), "I have just opened it.")
        figure(f"{size} turns: the write that makes the snapshots, s", built["stages"])
        _print_disk(f"{size} turns", folder / str(size), size)
    runs = defaultdict(list)
    for number in range(options.repeats):
        for size in options.sizes:
            text = f"I have moved to {number + 2} Mill Lane."
            runs[size].append(apart(_write_once, folder / str(size), text))
    typical = {s: {k: median(run[k] for run in runs[s]) for k in runs[s][0]} for s in runs}
    small = options.sizes[0]
    for size, run in typical.items():
        figure(f"{size} turns: until it can be recalled, s", run["stages"], f"CPU {run['cpu']:.2f}")
        figure(f"{size} turns: with the audit too, s", run["synced"])
        at_most(f"{size} turns: peak memory, MB", run["peak"], 1000)
        if size != small:
            at_most(f"{size} against {small} turns", run["synced"] / typical[small]["synced"], 1.25)


def _distinct_in_each_copy(turn: Heard) -> Heard:
    """Identical claims share a row of the index, which would then stay as small as the sample."""

    def marked(record: str, claims: Callable[[Row], list[Row]]) -> str:
        fields = json.loads("{" + record)
        for claim in claims(fields):
            claim["text"] += " <copy>"
        return json.dumps(fields, separators=(",", ":"), ensure_ascii=False)[1:]

    return turn._replace(
        candidates=marked(turn.candidates, lambda r: r["claims"]),
        decisions=marked(
            turn.decisions, lambda r: [d["claim"] for d in r["decisions"] if d["claim"]]
        ),
    )


def _write_once(folder: Path, text: str) -> Row:
    """The models' loading is on the clock, as it is for any new process."""
    began, cpu = time.perf_counter(), time.process_time()
    with Rehear(folder, timeout=_PATIENCE_SECONDS) as memory:
        memory.record("grown", text)
        stages, project = {}, Generation.project

        def noting(*arguments: object) -> None:
            stages.update(stages=time.perf_counter() - began, cpu=time.process_time() - cpu)
            project(*arguments)

        with patch.object(Generation, "project", noting):
            memory.sync(timeout=_PATIENCE_SECONDS)
    return stages | {"synced": time.perf_counter() - began, "peak": peak_megabytes()}


def erasure(folder: Path, material: Material, options: argparse.Namespace) -> None:
    heard, took = hear(material.sample), {}
    for count in options.spaces:
        names = [f"space-{number}" for number in range(count)]
        fill(folder / str(count), heard, dict.fromkeys(names, options.turns))
        parts = apart(_erase_some, folder / str(count), names[: options.repeats + 1])
        for name, value in parts.items():
            figure(f"one turn among {count} spaces: {name}, ms", 1000 * value)
        took[count] = parts["in all"]
    few, *more = options.spaces
    for count in more:
        at_most(f"{count} against {few} spaces", took[count] / took[few], 3)


def _erase_some(folder: Path, spaces: list[str]) -> Row:
    """Medians, without the first erasure, which loads the code."""
    spent: Counter[str] = Counter()

    def timed(name: str, purge: Callable[..., None]) -> Callable[..., None]:
        return lambda *arguments: spent.update({f"purging {name}": seconds(purge, *arguments)})

    for name, store in _PURGED_STORES.items():
        store.purge = timed(name, store.purge)
    runs = []
    with Rehear(folder, timeout=_PATIENCE_SECONDS) as memory:
        for space in spaces:
            with closing(SqliteLog(Folder(folder).log)) as log:
                turns = log.store.turn_labels(space, None, None)
            spent.clear()
            began = time.perf_counter()
            if memory.erase(space, turn_id=turns[len(turns) // 2][0]).state != "erased":
                raise SystemExit("an erasure stayed pending")
            runs.append({"in all": time.perf_counter() - began, **spent})
    return {name: median(run[name] for run in runs[1:]) for name in runs[0]}


def disk(folder: Path, material: Material, options: argparse.Namespace) -> None:
    """Real turns only, since copies would compress too well."""
    turns = material.turns[: options.imported]
    with Rehear(folder) as memory:
        memory.record_many(turns)
        memory.sync()
    at_most("kB a turn", _print_disk(f"{len(turns)} real turns", folder, len(turns)), 8)


def _print_disk(title: str, folder: Path, turns: int) -> float:
    total = 0.0
    for part in ("log.sqlite*", "snapshots/**/*", "**/recall/**/*", "**/audit/**/*"):
        size = sum(path.stat().st_size for path in folder.glob(part) if path.is_file())
        figure(f"{title}: {part.strip('*/')}, kB a turn", size / 1000 / turns)
        total += size / 1000 / turns
    return total


def own_write(folder: Path, material: Material, options: argparse.Namespace) -> None:
    times = clients(folder, material, options)
    ratio = median(times["brief after its own write"]) / median(times["brief"])
    at_most("a brief after its own write / a plain one", ratio, 4)


def main() -> None:
    trials = {trial.__name__: trial for trial in (first_write, erasure, disk, own_write)}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("trial", choices=trials)
    add("suite", type=Path)
    add("--sample", type=int, default=1000, help="real turns that a fill repeats")
    add("--fresh", type=int, default=500, help="own_write: other real turns, which clients write")
    add("--questions", type=int, default=200)
    add("--repeats", type=int, default=5)
    add("--sizes", type=int, nargs="+", default=[100, 100_000], help="first_write: turns")
    add("--spaces", type=int, nargs="+", default=[10, 1000], help="erasure")
    add("--turns", type=int, default=200, help="erasure: in each space")
    add("--clients", type=int, default=16, help="own_write")
    add("--imported", type=int, default=3000, help="disk, own_write: turns")
    options = parser.parse_args()
    print(machine(), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        trials[options.trial](Path(folder), Material(options), options)
    print(f"At the end: {machine()}")


if __name__ == "__main__":
    main()
