"""Retraction, and what it shares with erasure: working out all that goes with some turns."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from rehear.api import calls
from rehear.api.reports import Retraction
from rehear.operations.unit_of_work import UnitOfWork, command_origin
from rehear_projections.feed.moves import no_effects_yet, with_effects
from rehear_streams.domain.errors import BehindError, ModelError
from rehear_streams.domain.events import HistoryRevised
from rehear_streams.domain.memories import History, Memories, Viewpoint
from rehear_streams.runtime.decide_runner import DecideRunner
from rehear_streams.runtime.echo_lookup import echoes_of, memories_of, repeating_outside_text
from rehear_streams.runtime.turn_lookup import turns_where


class Fate(NamedTuple):
    """A memory before a revision, and after it. Its id changes if its first turn goes."""

    before: History
    after: History | None

    def is_revived(self) -> bool:
        now = Viewpoint(now=datetime.now(UTC))
        was, becomes = (memory and memory.standing(now).status for memory in self)
        return becomes == "active" != was

    def is_unpinned(self) -> bool:
        return bool(self.after and self.before.pinned() and not self.after.pinned())


class Plan(NamedTuple):
    event: HistoryRevised
    fates: list[Fate]


def retract(work: UnitOfWork, call: calls.RetractCall) -> Retraction:
    catch_up(work, call.space)
    turns = turns_where(work.log, call.space, call.source, call.session, call.turn_id)
    if turns:
        revise(work, plan(work, call.space, turns, erasing=False).event)
    return Retraction(
        turn_ids=turns, brief_ids=work.log.store.revisions.briefs_citing(call.space, turns)
    )


def catch_up(work: UnitOfWork, space: str) -> None:
    """Wait for every earlier turn. A model may be failing, perhaps on the turn that is to go."""
    work.runtime.await_admission(work.deadline)
    with suppress(ModelError):
        work.settle(space)


def plan(work: UnitOfWork, space: str, turn_ids: list[str], *, erasing: bool) -> Plan:
    """The event that would take these turns back, and what it would do to each memory."""
    store, number, policy = work.log.store, work.generation.number, work.generation.policy
    effects = no_effects_yet(store, space, number)
    before = memories_of(store, space, number)
    withheld, holding = echoes_of(store, space, turn_ids, before)
    if erasing:
        withheld += repeating_outside_text(store, space, number, turn_ids, policy.trust)
        holding = list(dict.fromkeys([*holding, *(echo.turn_id for echo in withheld)]))
    event = HistoryRevised(
        space=space,
        origin=command_origin("e" if erasing else "c"),
        retracted=() if erasing else turn_ids,
        erased=turn_ids if erasing else (),
        echoes=withheld,
        repeated_in=holding if erasing else (),
    )
    try:
        after = DecideRunner(work.log, policy, number).preview(event)
    except ModelError:
        # Only records of format 1 need the judge here, and an erasure must not wait for it.
        return Plan(event, [])
    gone = (memory for memory in before.by_id.values() if memory.id not in after.by_id)
    removed = {memory.id: memory.sayings[0].origin.id for memory in gone}
    fates = [Fate(memory, _heir(memory, after)) for memory in before.by_id.values()]
    effects = with_effects(effects, before, after)
    return Plan(event.model_copy(update={"removed": removed, "effects": effects}), fates)


def revise(work: UnitOfWork, event: HistoryRevised) -> None:
    work.served.flush()
    work.runtime.append([event])
    # The event is in the log, so it has taken effect. Any read waits for the rest.
    with suppress(ModelError, BehindError):
        work.settle(event.space)


def _heir(memory: History, after: Memories) -> History | None:
    anchors = (claim.anchor(origin.id) for origin, claim in memory.sayings)
    return after.by_id.get(memory.id) or next(iter(after.standing_on(anchors)), None)
