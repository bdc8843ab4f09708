"""What writes cost as data grows: a first write, an erasure, disk, and reading one's own write."""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median
from unittest.mock import patch

from filling import fill, hear
from measuring import Row, apart, at_most, figure, peak_megabytes, seconds
from scale import add_clients_options, clients
from trials import GROWN, PATIENCE_SECONDS, Material, grown_copies, parser_for, print_disk, run

from rehear import Rehear
from rehear.runtime.folder import Folder
from rehear.runtime.generations import Generation
from rehear_projections.audit.projection import Audit
from rehear_projections.recall.projection import Recall
from rehear_streams.runtime.embedded.log import SqliteLog
from rehear_streams.runtime.store.revisions import Revisions

_PURGED_STORES = {"log": Revisions, "audit": Audit, "recall": Recall}


def first_write(folder: Path, material: Material, options: argparse.Namespace) -> None:
    """The sizes take turns, so that a drift in the machine's speed falls on each alike."""
    copies, runs = grown_copies(folder, material, options), defaultdict(list)
    for number in range(options.repeats):
        for size, copy in copies.items():
            text = f"I have moved to {number + 2} Mill Lane."
            runs[size].append(apart(_write_once, copy, text))
    typical = {size: _medians(each) for size, each in runs.items()}
    small = options.sizes[0]
    for size, took in typical.items():
        cpu, ratio = f"CPU {took['cpu']:.2f}", took["synced"] / typical[small]["synced"]
        figure(f"{size} turns: until it can be recalled, s", took["stages"], cpu)
        figure(f"{size} turns: with the audit too, s", took["synced"])
        at_most(f"{size} turns: peak memory, MB", took["peak"], 1000)
        if size != small:
            at_most(f"{size} against {small} turns", ratio, 1.25)


def _medians(runs: list[Row]) -> Row:
    return {name: median(each[name] for each in runs) for name in runs[0]}


def _write_once(folder: Path, text: str) -> Row:
    """The models' loading is on the clock, as it is for any new process."""
    began, cpu = time.perf_counter(), time.process_time()
    with Rehear(folder, timeout=PATIENCE_SECONDS) as memory:
        memory.record(GROWN, text)
        stages, project = {}, Generation.project

        def noting(*arguments: object) -> None:
            stages.update(stages=time.perf_counter() - began, cpu=time.process_time() - cpu)
            project(*arguments)

        with patch.object(Generation, "project", noting):
            memory.sync(timeout=PATIENCE_SECONDS)
    return stages | {"synced": time.perf_counter() - began, "peak": peak_megabytes()}


def erasure(folder: Path, material: Material, options: argparse.Namespace) -> None:
    heard, took = hear(material.sample[: options.turns]), {}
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
    with Rehear(folder, timeout=PATIENCE_SECONDS) as memory:
        for space in spaces:
            with closing(SqliteLog(Folder(folder).log)) as log:
                turns = log.store.turn_labels(space, None, None)
            spent.clear()
            began = time.perf_counter()
            if memory.erase(space, turn_id=turns[len(turns) // 2][0]).state != "erased":
                raise SystemExit("an erasure stayed pending")
            runs.append({"in all": time.perf_counter() - began, **spent})
    return _medians(runs[1:])


def disk(folder: Path, material: Material, options: argparse.Namespace) -> None:
    """Real turns only, since copies would compress too well."""
    turns = material.turns[: options.imported]
    with Rehear(folder) as memory:
        memory.record_many(turns)
        memory.sync()
    at_most("kB a turn", print_disk(f"{len(turns)} real turns", folder, len(turns)), 8)


def own_write(folder: Path, material: Material, options: argparse.Namespace) -> None:
    times = clients(folder, material, options)
    ratio = median(times["brief after its own write"]) / median(times["brief"])
    at_most("a brief after its own write / a plain one", ratio, 4)


def main() -> None:
    parser = parser_for(__doc__, first_write, erasure, disk, own_write)
    parser.set_defaults(sizes=[100, 100_000])
    add_clients_options(parser, imported=3000)
    add = parser.add_argument
    add("--repeats", type=int, default=5)
    add("--spaces", type=int, nargs="+", default=[10, 1000], help="erasure")
    add("--turns", type=int, default=200, help="erasure: in each space")
    run(parser)


if __name__ == "__main__":
    main()
