"""What the scale benchmarks share: their options, their turns, and the large fills.

With `--folder`, a space of each size is filled once and kept, whichever benchmark asks first.
"""

import argparse
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from filling import Varied, fill, hear
from measuring import Row, apart, figure, machine, questions_of, read_suite, seconds, turns_of

from rehear import Rehear

GROWN = "grown"
"""The one space of a fill."""
PATIENCE_SECONDS = 3600
_TURNS_IN_A_ROW = 200
_STORES = {
    "log": "log.sqlite*",
    "snapshots": "snapshots/**/*",
    "recall": "projections/*/recall/**/*",
    "audit": "projections/*/audit/**/*",
}


class Material:
    """The opening of each chat fills the stores, and what follows it is written while timed."""

    def __init__(self, options: argparse.Namespace) -> None:
        suite = read_suite(options.suite)
        old, new = options.sample // len(suite), options.fresh // len(suite)
        self.turns = turns_of(suite)
        self.sample = [
            turn
            for start in range(0, old, _TURNS_IN_A_ROW)
            for turn in _between(suite, start, min(start + _TURNS_IN_A_ROW, old))
        ]
        """The chats take turns, so that a fill that is smaller than this has some of each."""
        self.fresh = _between(suite, old, old + new)
        self.queries = [asked["query"] for asked in questions_of(suite, options.questions)]


Trial = Callable[[Path, Material, argparse.Namespace], object]
"""It is given an empty folder of its own."""


def parser_for(description: str | None, *trials: Trial) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.set_defaults(trials={each.__name__: each for each in trials}, trial=trials[0].__name__)
    add = parser.add_argument
    if len(trials) > 1:
        add("trial", choices=parser.get_default("trials"))
    add("suite", type=Path)
    add("--sample", type=int, default=2000, help="real turns that a fill repeats")
    add("--fresh", type=int, default=500, help="other real turns, written while timed")
    add("--questions", type=int, default=200)
    add("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000], help="turns in a space")
    add("--folder", type=Path, help="keep the fills here, or use the ones there")
    return parser


def run(parser: argparse.ArgumentParser) -> None:
    options = parser.parse_args()
    print(machine(), flush=True)
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as fills:
        options.folder = options.folder or Path(fills)
        options.trials[options.trial](Path(scratch), Material(options), options)
    print(f"At the end: {machine()}")


def grown(material: Material, options: argparse.Namespace) -> dict[int, Path]:
    """A data folder for each of the sizes, with its snapshots. They are only to be read."""
    folders = {size: options.folder / str(size) for size in options.sizes}
    if missing := [size for size, folder in folders.items() if not folder.exists()]:
        heard = Varied(hear(material.sample[: max(missing)]))
        for size in missing:
            draft = folders[size].with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            figure(f"{size} turns: filling, s", seconds(fill, draft, heard, {GROWN: size}))
            figure(f"{size} turns: the write that makes the snapshots, s", apart(_write, draft))
            draft.rename(folders[size])
    return folders


def grown_copies(folder: Path, material: Material, options: argparse.Namespace) -> dict[int, Path]:
    """For a trial that writes."""
    fills = grown(material, options)
    copies = {size: shutil.copytree(kept, folder / kept.name) for size, kept in fills.items()}
    os.sync()  # Or the first timed commit would wait for the copies to reach the disk.
    return copies


def print_disk(title: str, folder: Path, turns: int) -> float:
    """Store by store. Returns the whole folder's kB a turn."""

    def per_turn(files: str) -> float:
        return sum(p.stat().st_size for p in folder.glob(files) if p.is_file()) / 1000 / turns

    for store, files in _STORES.items():
        figure(f"{title}: disk of {store}, kB a turn", per_turn(files))
    return per_turn("**/*")


def _between(suite: list[Row], start: int, end: int) -> list[Row]:
    return turns_of(chat | {"turns": chat["turns"][start:end]} for chat in suite)


def _write(folder: Path) -> float:
    with Rehear(folder, timeout=PATIENCE_SECONDS) as memory:
        memory.record(GROWN, "I have just filled it.")
        return seconds(memory.sync, timeout=PATIENCE_SECONDS)
