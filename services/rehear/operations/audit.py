"""Operations on the audit projection: `why`, `served`, `sql` and Parquet export."""

from functools import partial
from typing import Any

from rehear.api import calls
from rehear.operations.commands import review_state
from rehear.operations.unit_of_work import UnitOfWork
from rehear_projections.audit import comparing, questions
from rehear_projections.audit.views import View
from rehear_projections.differences import as_table, differences
from rehear_projections.results import Held, ServedBrief, Why
from rehear_streams.domain.events import Anchor


def why(work: UnitOfWork, call: calls.WhyCall) -> Why:
    work.settle(call.space, call.after)
    chain = work.generation.audit.ask(
        lambda db: questions.why(db, call.space, call.memory_id, call.turn_id), work.deadline
    )
    if not chain.memory or chain.memory.trust != "tool":
        return chain
    with work.history(call.space, chain.memory.id) as memory:
        holds, state = memory.holds, review_state(memory)
    held = [_held(work, call.space, anchor) for anchor in holds]
    return chain.model_copy(update={"held": held, "state": state})


def served(work: UnitOfWork, call: calls.ServedCall) -> ServedBrief:
    _catch_up(work, [call.space], call.after)
    return work.generation.audit.ask(
        lambda db: questions.served(db, call.space, call.brief_id), work.deadline
    )


def sql(work: UnitOfWork, call: calls.SqlCall) -> list[dict[str, Any]]:
    spaces = [call.space] if call.space else call.within
    _catch_up(work, spaces, call.after)
    if call.compare is not None:
        return _comparing(work, work.under(call.compare), call.query, spaces)
    return work.generation.audit.sql(call.query, spaces, work.deadline)


def parquet(work: UnitOfWork, call: calls.ParquetCall) -> calls.Parquet:
    spaces = [call.space] if call.space else call.within
    _catch_up(work, spaces, None)
    return calls.Parquet(content=_export(work, spaces, call.view))


def _export(work: UnitOfWork, spaces: list[str] | None, view: View) -> bytes:
    return work.generation.audit.ask(lambda db: questions.parquet(db, view, spaces), work.deadline)


def _comparing(
    live: UnitOfWork, other: UnitOfWork, query: str, spaces: list[str] | None
) -> list[dict[str, Any]]:
    _catch_up(other, spaces, None)
    numbers = live.generation.number, other.generation.number
    return comparing.run(
        query,
        partial(_export, live, spaces),
        partial(_export, other, spaces),
        # The reasons name no setting: only an admin may read a policy, which all spaces share.
        lambda: as_table(differences(live.log.store, *numbers, spaces, settings={})),
    )


def _held(work: UnitOfWork, space: str, anchor: Anchor) -> Held:
    store = work.log.store
    [(_, turn)] = store.bare_events(space, store.position_of(space, anchor.turn_id) - 1, 1)
    return Held(
        turn_id=anchor.turn_id,
        text=turn.text[anchor.start : anchor.end],
        **turn.origin.model_dump(include={"role", "source", "at"}),
    )


def _catch_up(work: UnitOfWork, spaces: list[str] | None, after: str | None) -> None:
    work.served.flush()
    for space in [None] if spaces is None else spaces:
        work.settle(space, after)
