"""The audit subcommands: `why`, `served`, `sql` and `export-parquet`."""

from pathlib import Path
from typing import Any

import click

from rehear.cli import output
from rehear.cli.command import after, space, verb
from rehear.client import Rehear
from rehear_projections.results import ServedBrief, Why

any_space = click.option("--space", "-s", help="Only this space's rows.  [default: all]")


@verb("why", output.why)
@click.argument("memory_id", required=False)
@click.option("--turn-id", help="Ask what was decided about a turn instead.")
@space
@after
def why(memory: Rehear, **question: Any) -> Why:
    """Show the turns and decisions behind a memory."""
    return memory.why(**question)


@verb("served", lambda brief: brief.text)
@click.argument("brief_id")
@space
def served(memory: Rehear, **question: Any) -> ServedBrief:
    """Print a brief again, as it was served."""
    return memory.served(**question)


@verb("sql", output.table)
@click.argument("query")
@any_space
@click.option(
    "--compare",
    type=int,
    metavar="GENERATION",
    help="Add its views as other.VIEW, and the table differences.",
)
@click.option("--csv", is_flag=True, help="Print CSV.")
@after
def sql(memory: Rehear, csv: bool, **question: Any) -> Any:
    """Query the audit views.

    They are turns, candidates, decisions, memories, provenance and briefs.
    """
    rows = memory.sql(**question)
    if csv:
        click.echo(output.as_csv(rows).encode(), nl=False)
    return output.SHOWN if csv else rows


@verb("export-parquet", lambda files: "\n".join(map(str, files)))
@click.argument("folder")
@any_space
def export_parquet(memory: Rehear, folder: str, space: str | None) -> list[Path]:
    """Write the audit views to FOLDER as Parquet files."""
    return memory.export_parquet(folder, space=space)
