"""`rehear demo`: a short story, told through the real pipeline."""

import tempfile
from importlib.resources import files

import click

from rehear.cli import output
from rehear.cli.command import main, model
from rehear.client import Rehear
from rehear.importers.loading import load
from rehear.importers.turn_lines import Line, read_turns
from rehear_streams.events import Turn

_SPACE = "tide-tables"
_QUESTIONS = (
    "Which database do we keep the readings in?",
    "What should I do before I commit?",
    "When is the launch?",
    "What is the team's favourite colour?",
)
_PROVENANCE = """SELECT memory_id, turn_id, session, outcome, quote FROM provenance
WHERE quote ILIKE '%make check%' ORDER BY "at\""""


@main.command()
@click.option("--data", metavar="DIR", help="Keep the story here.  [default: a temporary folder]")
@model
def demo(data: str | None, model: str | None) -> None:
    """Run a short story through the whole pipeline."""
    with tempfile.TemporaryDirectory() as scratch:
        with Rehear(data or scratch, model=model) as memory:
            _tell(memory)
        with Rehear(data or scratch, model=model) as memory:
            _ask(memory)


def _tell(memory: Rehear) -> None:
    _heading("Three sessions are recorded")

    def narrate(line: Line) -> None:
        if isinstance(turn := line.content, Turn) and turn.at:
            click.echo(f"{turn.at.date()} {turn.source or turn.role:>9}: {turn.text}")

    with files("rehear").joinpath("story.jsonl").open("rb") as story:
        load(memory, read_turns(story, _SPACE, "story"), narrate)
    memory.remember(_SPACE, "12 May 2026", key="launch date", id="launch", at="2026-03-20T17:00Z")


def _ask(memory: Rehear) -> None:
    for question in _QUESTIONS:
        _heading(f"Brief: {question}")
        click.echo(memory.brief(_SPACE, question, budget=120).text)
    _heading("Provenance: where did the rule about commits come from?")
    click.echo(_PROVENANCE + "\n")
    click.echo(output.table(memory.sql(_PROVENANCE, space=_SPACE)))


def _heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)
