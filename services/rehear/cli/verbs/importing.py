"""`rehear import`."""

import os
import sys
import uuid
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from rehear.cli.command import verb
from rehear.cli.output import printable
from rehear.client import Rehear
from rehear.importers.loading import Summary, load
from rehear.importers.turn_lines import Line, read_turns
from rehear_streams.errors import BehindError, InvalidInputError

if TYPE_CHECKING:
    from rich.progress import Progress

_FAULTS_SHOWN = 100
_SECONDS_BETWEEN_UPDATES = 1.0


def _summary(summary: Summary) -> str:
    return (
        f"Turns added: {summary.added}. Already recorded: {summary.already_recorded}. "
        f"Conflicts (a known id with other text): {summary.conflicts}. "
        f"Lines refused: {summary.refused}."
    )


@verb("import", _summary)
@click.argument("file", metavar="PATH", type=click.File("rb"))
@click.option("--space", "-s", envvar="REHEAR_SPACE", help="For lines that name no space.")
def import_(memory: Rehear, file: IO[bytes], space: str | None) -> Summary:
    """Record a JSON Lines file of turns, and make them searchable.

    Good lines are kept even when others are refused. A PATH of - reads standard input.
    """
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, disable=not console.is_terminal) as progress:
        summary = _read(memory, file, space, progress)
        _make_searchable(memory, progress)
    return summary


def _read(memory: Rehear, file: IO[bytes], space: str | None, progress: "Progress") -> Summary:
    path = Path(str(getattr(file, "name", "")))
    size = os.fstat(file.fileno()).st_size if path.is_file() else None
    task = progress.add_task("Reading", total=size)
    faults = 0

    def on_line(line: Line) -> None:
        nonlocal faults
        progress.advance(task, line.size)
        if isinstance(line.content, InvalidInputError) and (faults := faults + 1) <= _FAULTS_SHOWN:
            print(printable(f"line {line.number}: {line.content}"), file=sys.stderr)

    name = str(path.resolve()) if size else uuid.uuid4().hex
    summary = load(memory, read_turns(file, space, name), on_line)
    progress.update(task, total=1, completed=1)
    if faults > _FAULTS_SHOWN:
        print(f"and {faults - _FAULTS_SHOWN} more refused lines", file=sys.stderr)
    return summary


def _make_searchable(memory: Rehear, progress: "Progress") -> None:
    if progress.disable:
        memory.sync()
        return
    total = memory.status().pending or 1
    task = progress.add_task("Indexing", total=total)
    while True:
        try:
            memory.sync(_SECONDS_BETWEEN_UPDATES * max(1, total / 10_000))
            break
        except BehindError:
            progress.update(task, completed=total - memory.status().pending)
    progress.update(task, completed=total)
