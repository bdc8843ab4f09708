"""The `changes` subcommand."""

import time
from contextlib import suppress
from typing import Any

import click

from rehear.cli import output
from rehear.cli.command import space, verb
from rehear.client import Rehear
from rehear_projections.feed.results import Changes
from rehear_streams.domain.errors import BehindError

_POLL_SECONDS = 0.5


def _listing(page: Changes) -> str:
    rows = [
        {
            "change": change.type,
            "memory_id": change.memory_id,
            "text": change.memory and change.memory.text,
        }
        for change in page.changes
    ]
    onward = "There are more" if page.more else "To go on"
    return f"{output.table(rows, 'No changes.')}\n{onward}: --after {page.token}"


@verb("changes", _listing)
@space
@click.option("--after", metavar="TOKEN", help="Go on from this token.  [default: the start]")
@click.option("--limit", default=1000, show_default=True, help="The most changes in a page.")
@click.option("--follow", is_flag=True, help="Keep printing changes, each as a line of JSON.")
def changes(memory: Rehear, space: str, after: str | None, limit: int, follow: bool) -> Any:
    """List the memories that were added, superseded and removed."""
    if not follow:
        return memory.changes(space, after=after, limit=limit)
    while True:
        with suppress(BehindError):
            page = memory.changes(space, after=after, limit=limit)
            for change in page.changes:
                click.echo(change.model_dump_json(ensure_ascii=True))
            after = page.token
            if page.more:
                continue
        time.sleep(_POLL_SECONDS)
