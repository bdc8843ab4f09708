"""Subcommands that replay history, and compare, evaluate and promote generations."""

from concurrent.futures import Future, wait
from threading import Thread

import click

from rehear.api.checks import Evaluation
from rehear.api.reports import Generation
from rehear.cli import output
from rehear.cli.command import verb
from rehear.client import Rehear
from rehear_projections.results import Replay

_SECONDS_BETWEEN_UPDATES = 0.5
_LONGEST_QUOTE = 120

generation = click.argument("generation", type=int)
expected = click.option("--expected", type=int, help="Refuse unless this generation is live.")


def differences(replay: Replay) -> str:
    lines = []
    for sign, found in (("+", replay.added), ("-", replay.removed), ("~", replay.changed)):
        for each in found:
            change = " -> ".join(filter(None, (each.before, each.after)))
            quote = " ".join(each.text[:_LONGEST_QUOTE].split())
            name = each.memory_id or each.turn_ids[0]
            lines += [f"{sign} {each.space!r} {name} ({change}): {quote}", f"    {each.reason}"]
    counts = (
        f"{len(replay.added)} added, {len(replay.removed)} removed, {len(replay.changed)} changed"
    )
    return "\n".join([*lines, f"Generation {replay.generation}: {counts}."])


def _proposal(replay: Replay) -> str:
    return f"{differences(replay)} To make it live: rehear promote {replay.generation}"


def _now_live(live: Generation) -> str:
    return f"Generation {live.number} is live."


def _listing(found: list[Generation]) -> str:
    return output.table(
        [
            {
                "generation": each.number,
                "state": "live" if each.live else "kept" if each.complete else "incomplete",
                "created": each.created_at,
                "pending": each.pending,
                "policy": each.policy_id,
                "extractor": each.extractor,
                "model": each.model,
            }
            for each in found
        ]
    )


def _verdicts(evaluation: Evaluation) -> str:
    lines = [
        f"FAIL {verdict.check.space!r} {verdict.check.query!r}: {'; '.join(verdict.faults)}"
        for verdict in evaluation.verdicts
        if verdict.faults
    ]
    passed = len(evaluation.verdicts) - evaluation.failed
    total = (
        f"Generation {evaluation.generation}: {passed} of {len(evaluation.verdicts)} checks hold."
    )
    return "\n".join([*lines, total])


@verb("replay", _proposal, takes_policy=True)
@click.option("--policy", metavar="FILE", help="A TOML policy.  [default: the live one's]")
@click.option("--new-model", metavar="NAME|DIR", help="Embed everything again with this model.")
def replay(memory: Rehear, policy: str | None, new_model: str | None) -> Replay:
    """Replay history under --policy, and show what would change."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    if not console.is_terminal:
        return memory.replay(policy, model=new_model)
    outcome: Future[Replay] = Future()

    def run() -> None:
        try:
            outcome.set_result(memory.replay(policy, model=new_model))
        except Exception as error:
            outcome.set_exception(error)

    # A daemon, so that Ctrl-C ends it at once; the next replay goes on from there.
    Thread(target=run, daemon=True).start()
    with Progress(console=console, transient=True) as progress:
        task, total = progress.add_task("Replaying", total=None), 1
        while not wait([outcome], _SECONDS_BETWEEN_UPDATES).done:
            if building := [each for each in memory.generations() if not each.complete]:
                total = max(total, pending := building[-1].pending)
                words = _stage_of(building[-1])
                progress.update(task, description=words, total=total, completed=total - pending)
    return outcome.result()


def _stage_of(building: Generation) -> str:
    if not (left := list(building.pending_by_partition.values())):
        return "Replaying"
    return f"Replaying, {left.count(0)} of {len(left)} partitions done"


@verb("diff", differences)
@generation
def diff(memory: Rehear, generation: int) -> Replay:
    """Show how a generation differs from the live one."""
    return memory.diff(generation)


@verb("promote", _now_live)
@generation
@expected
def promote(memory: Rehear, generation: int, expected: int | None) -> Generation:
    """Catch a generation up and make it live."""
    return memory.promote(generation, expected=expected)


@verb("rollback", _now_live)
@expected
def rollback(memory: Rehear, expected: int | None) -> Generation:
    """Return to the generation that was live before."""
    return memory.rollback(expected=expected)


@verb("generations", _listing)
def generations(memory: Rehear) -> list[Generation]:
    """List the generations."""
    return memory.generations()


@verb("drop", lambda _: "Dropped.")
@generation
def drop(memory: Rehear, generation: int) -> None:
    """Delete a generation that is not live."""
    memory.drop(generation)


@verb("eval", _verdicts)
@click.argument("file")
@click.option("--generation", type=int, help="[default: the live one]")
def evaluate(memory: Rehear, file: str, generation: int | None) -> Evaluation:
    """Run a TOML file of checks. Exits with 1 if one fails."""
    return memory.evaluate(file, generation=generation)
