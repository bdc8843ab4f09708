"""Operations on the audit projection: `why`, `served`, `sql` and Parquet export."""

from collections.abc import Iterator
from typing import Any

from rehear.api import calls
from rehear.operations.commands import review_state
from rehear.operations.unit_of_work import UnitOfWork
from rehear_projections.audit import gathered, questions
from rehear_projections.audit.sandbox import File
from rehear_projections.audit.views import VIEWS, View, named_in
from rehear_projections.differences import as_parquet, differences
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
    if call.compare is not None:
        return gathered.run(call.query, lambda: files_for(work, call))
    spaces = [call.space] if call.space else call.within
    _catch_up(work, spaces, call.after)
    return work.generation.audit.sql(call.query, spaces, work.deadline)


def files_for(work: UnitOfWork, call: calls.SqlCall) -> Iterator[File]:
    """The tables that the query names, for it to run on beside those of other databases."""
    spaces = [call.space] if call.space else call.within
    named = named_in(call.query, VIEWS if call.compare is None else (*VIEWS, "differences"))
    views = [view for view in VIEWS if view in named]
    _catch_up(work, spaces, call.after)
    yield from map(File, views, _exported(work, views, spaces))
    if call.compare is not None:
        _catch_up(other := work.under(call.compare), spaces, None)
        yield from map(File, (f"other.{view}" for view in views), _exported(other, views, spaces))
        if "differences" in named:
            # The reasons name no setting: only an admin may read a policy, which all spaces share.
            found = differences(work.log.store, work.generation.number, call.compare, spaces, {})
            yield File("differences", as_parquet(found))


def parquet(work: UnitOfWork, call: calls.ParquetCall) -> calls.Parquet:
    spaces = [call.space] if call.space else call.within
    _catch_up(work, spaces, None)
    return calls.Parquet(content=_exported(work, [call.view], spaces)[0])


def _exported(work: UnitOfWork, views: list[View], spaces: list[str] | None) -> list[bytes]:
    """The views as Parquet, as they stand at one moment."""
    return work.generation.audit.ask(
        lambda db: [questions.parquet(db, view, spaces) for view in views], work.deadline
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
