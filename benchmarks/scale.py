"""How Rehear's costs follow the size of a space, the number of spaces, clients and small writes."""

import argparse
import math
import re
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate, cycle, pairwise
from pathlib import Path
from statistics import median

from filling import fill, hear, in_one_space
from measuring import Row, apart, at_most, figure, milliseconds_each, p95, peak_megabytes, seconds
from trials import (
    GROWN,
    PATIENCE_SECONDS,
    Material,
    grown,
    grown_copies,
    parser_for,
    print_disk,
    run,
)

from rehear import Rehear, RehearError

_BRIEFS_PER_WRITE = 5
_CLIENT_PAUSE_SECONDS = 0.2
_REOPENINGS = 7
_FIRST_BRIEF = "a new process's first brief, s"
_FROM_OPENING = "with loading the models, s"
_READER_MEMORY = "peak memory after the briefs, MB"


def growth(folder: Path, material: Material, options: argparse.Namespace) -> None:
    if options.fill_only:
        grown(material, options)
        return
    steps, disk = {}, {}
    for size, copy in grown_copies(folder, material, options).items():
        disk[size] = print_disk(f"{size} turns", copy, size)
        steps[size] = apart(_at_one_size, copy, material)
        for name, value in steps[size].items():
            figure(f"{size} turns: {name}", value)
    for small, large in pairwise(options.sizes):
        for name, target in (("brief p95, ms", 2), ("ingest, ms a turn", 1.3)):
            ratio = steps[large][name] / steps[small][name]
            at_most(f"{small} to {large} turns: {name.partition(',')[0]}", ratio, target)
    smallest, *others = options.sizes
    for size in others:
        for name in (_FIRST_BRIEF, _FROM_OPENING):
            ratio = steps[size][name] / steps[smallest][name]
            at_most(f"{size} against {smallest} turns: {name.partition(',')[0]}", ratio, 1.25)
        at_most(f"{size} turns: memory of a reader, MB", steps[size][_READER_MEMORY], 1000)
        at_most(f"{size} turns: disk, kB a turn", disk[size], 8)


def _at_one_size(folder: Path, material: Material) -> Row:
    opened = time.perf_counter()
    with Rehear(folder, timeout=PATIENCE_SECONDS) as memory:
        _warm(memory)
        load = seconds(memory.brief, GROWN, "Is this space warm?")
        from_opening = time.perf_counter() - opened
        briefs = milliseconds_each(lambda query: memory.brief(GROWN, query), material.queries)
        reader_memory = peak_megabytes()
        fold = seconds(memory.record, GROWN, "I have just opened it.") + seconds(memory.sync)
        fresh = in_one_space(material.fresh, GROWN, "fresh")
        began = time.perf_counter()
        memory.record_many(fresh)
        memory.sync()
        ingest = 1000 * (time.perf_counter() - began) / len(fresh)
    return {
        "brief median, ms": median(briefs),
        "brief p95, ms": p95(briefs),
        "ingest, ms a turn": ingest,
        _FIRST_BRIEF: load,
        _FROM_OPENING: from_opening,
        _READER_MEMORY: reader_memory,
        "a new process's first write, s": fold,
        "peak memory, MB": peak_megabytes(),
    }


def spaces(_: Path, material: Material, options: argparse.Namespace) -> None:
    names = [f"space-{number}" for number in range(options.spaces)]
    if not (folder := options.folder / "spaces").exists():
        heard = hear(material.sample[: math.ceil(options.passages / len(names))])
        totals = enumerate(accumulate(turn.passages for turn in cycle(heard)), 1)
        turns, passages = next(t for t in totals if t[1] * len(names) >= options.passages)
        fill(folder, heard, dict.fromkeys(names, turns))
        figure("passages", passages * len(names), f"in {turns * len(names)} turns")
    if options.fill_only:
        return
    cold, warm, queries = [], [], cycle(material.queries)
    with _service(folder) as (url, process), Rehear(url) as memory:
        for name in names[:: max(1, len(names) // options.visits)]:
            for times in (cold, warm, warm):
                times.append(1000 * seconds(memory.brief, name, next(queries)))
        peak = peak_megabytes(process)
    figure(f"cold brief over HTTP, median of {len(cold)} spaces, ms", median(cold))
    figure("warm brief over HTTP, median, ms", median(warm))
    at_most("cold brief / warm brief", median(cold) / median(warm), 25)
    at_most("the service's peak memory, MB", peak, 1000)


def clients(folder: Path, material: Material, options: argparse.Namespace) -> Row:
    names = [f"client-{number}" for number in range(options.clients)]
    fill(folder, hear(material.sample[:200]), dict.fromkeys(names, 200))
    times: dict[str, list[float]] = defaultdict(list)
    errors: list[str] = []
    imported = threading.Event()

    def converse(space: str) -> None:
        turns = cycle(material.fresh)
        with Rehear(url) as memory:
            for number, query in enumerate(cycle(material.queries), names.index(space)):
                if imported.wait(_CLIENT_PAUSE_SECONDS):
                    return
                kind = "brief" if number % _BRIEFS_PER_WRITE else "brief after its own write"
                try:
                    if kind != "brief":
                        text = next(turns)["text"]
                        times["record"].append(1000 * seconds(memory.record, space, text))
                    began = time.perf_counter()
                    errors.extend(["behind"] * memory.brief(space, query).behind)
                    times[kind].append(1000 * (time.perf_counter() - began))
                except RehearError as error:
                    errors.append(type(error).__name__)

    turns = material.turns[: options.imported]
    with (
        _service(folder) as (url, _),
        Rehear(url) as memory,
        ThreadPoolExecutor(len(names)) as all_,
    ):
        conversations = all_.map(converse, names)
        try:
            took = seconds(memory.record_many, turns) + seconds(memory.sync)
        finally:
            imported.set()
        list(conversations)
    figure(f"import beside {len(names)} clients, turns/s", len(turns) / took)
    for kind, each in sorted(times.items()):
        figure(f"{kind}, median of {len(each)}, ms", median(each), f"p95 {p95(each):.0f}")
    at_most(" ".join(["errors, and briefs behind", *sorted(set(errors))]), len(errors), 0)
    return times


def month(folder: Path, material: Material, options: argparse.Namespace) -> None:
    """Each turn is searched for before the next is written, so LanceDB gets small commits."""
    turns = in_one_space(material.turns[: options.writes], "month", "0")
    with Rehear(folder / "bulk") as memory:
        _warm(memory)
        memory.record_many(turns)
        memory.sync()
    with Rehear(folder / "single") as memory:
        _warm(memory)
        writes = milliseconds_each(
            lambda turn: (memory.record(**turn), memory.brief("month", turn["text"])), turns
        )
    tenth = max(1, len(writes) // 10)
    figure("a write and a brief, median of the first tenth, ms", median(writes[:tenth]))
    figure("a write and a brief, median of the last tenth, ms", median(writes[-tenth:]))
    bulk, single = _searches([folder / "bulk", folder / "single"], material.queries)
    for kind in bulk:
        note = f"{single[kind]:.1f} ms against {bulk[kind]:.1f}"
        figure(f"{kind} search, {len(turns)} writes / one import", single[kind] / bulk[kind], note)


def _searches(folders: list[Path], queries: list[str]) -> list[Row]:
    """The folders take turns, so that a drift in the machine's speed falls on each alike."""
    times: dict[Path, dict[str, list[float]]] = {f: defaultdict(list) for f in folders}
    for number in range(_REOPENINGS):
        for folder in folders:
            with Rehear(folder) as memory:
                memory.search("warm", "Are the stores open?")
                search = partial(memory.search, "month")
                times[folder]["cold"] += milliseconds_each(search, queries[:1])
                times[folder]["warm"] += milliseconds_each(search, queries[number::_REOPENINGS])
    return [{kind: median(each) for kind, each in times[f].items()} for f in folders]


def _warm(memory: Rehear) -> None:
    """Imports and the model's loading are no part of any figure."""
    memory.record("warm", "The stores are open.")
    memory.sync()
    memory.brief("warm", "Are the stores open?")


@contextmanager
def _service(folder: Path) -> Iterator[tuple[str, int]]:
    """The address and process id of a service that is ready."""
    command = [sys.executable, "-m", "rehear", "serve", "--port", "0", "--data", str(folder)]
    with tempfile.NamedTemporaryFile() as said, subprocess.Popen(command, stderr=said) as service:
        try:
            while not (url := _ready_at(output := Path(said.name).read_text())):
                if service.poll() is not None:
                    raise SystemExit(f"the service ended: {output}")
                time.sleep(0.2)
            yield url, service.pid
        finally:
            service.terminate()


def _ready_at(output: str) -> str | None:
    if found := re.search(r"Serving (\S+) ", output):
        with suppress(urllib.error.URLError), urllib.request.urlopen(f"{found[1]}/readyz"):
            return found[1]
    return None


def add_clients_options(parser: argparse.ArgumentParser, *, imported: int) -> None:
    parser.add_argument("--clients", type=int, default=16, help="that converse during an import")
    parser.add_argument("--imported", type=int, default=imported, help="real turns in an import")


def main() -> None:
    parser = parser_for(__doc__, growth, spaces, clients, month)
    add_clients_options(parser, imported=1500)
    add = parser.add_argument
    add("--passages", type=int, default=1_000_000, help="spaces: in all")
    add("--spaces", type=int, default=1000)
    add("--visits", type=int, default=1000, help="spaces: how many are asked for a brief")
    add("--writes", type=int, default=1500, help="month: 50 a day")
    add("--fill-only", action="store_true", help="growth, spaces: measure later, from --folder")
    run(parser)


if __name__ == "__main__":
    main()
