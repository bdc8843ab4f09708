"""Whether a claim is new, restates a memory, takes one's place or asks to forget one."""

from collections.abc import Iterator, Sequence

from rehear_streams.domain.decisions import Change, Decision, Outcome
from rehear_streams.domain.judgements import Judgement
from rehear_streams.domain.memories import Saying, memory_id
from rehear_streams.policy.reconcile import Reconcile
from rehear_streams.stages.reconcile.keyed import settle_key
from rehear_streams.stages.reconcile.memory_index import MemoryIndex
from rehear_streams.stages.reconcile.relations import Relations, Rival


def reconcile(
    index: MemoryIndex, saying: Saying, judgements: Sequence[Judgement], policy: Reconcile
) -> Decision:
    origin, claim = saying
    if claim.key is not None:
        return settle_key(index, saying, claim.key)
    if claim.forgets:
        return _forget(index, saying, judgements, policy)
    related = Relations(index, saying, judgements, policy)
    if echoed := next((twin for twin in related.twins if related.outranks(twin) < 0), None):
        reason = f"it repeats {echoed.id}, which is more trusted, so it is no new evidence"
        return Decision(outcome="rejected", reason=reason, claim=claim)

    own = related.twin.id if related.twin else memory_id(index.space, origin.id, claim)
    novelty = "it was stated as a memory" if claim.stated else "it asserts something new"
    linked = {rival.entry.id: rival.is_unlikely for rival in _doubts(related)}
    return Decision(
        outcome=_outcome(related),
        reason="; ".join(_reasons(related)) or novelty,
        claim=claim,
        memory_id=own,
        changes=tuple(_changes(related, own)),
        conflicts_with=tuple(name for name, is_unlikely in linked.items() if not is_unlikely),
        doubts=tuple(name for name, is_unlikely in linked.items() if is_unlikely),
    )


def _forget(
    index: MemoryIndex, saying: Saying, judgements: Sequence[Judgement], policy: Reconcile
) -> Decision:
    """The user has asked for a change, so a likely match is enough. The request is no memory."""
    origin, claim = saying
    if claim.trust != "user":
        return Decision(outcome="rejected", reason="only the user can ask to forget", claim=claim)
    named: dict[str, float] = {}
    for judgement in judgements:
        said = index.standing_on(judgement.other)
        if not said or said.at > origin.at or judgement.ends < policy.conflict_at:
            continue
        if not (said.entry.is_keyed or said.entry.memory.pinned()):
            named[said.entry.id] = max(judgement.ends, named.get(said.entry.id, 0))
    if not named:
        reason = "it asks to forget, and names no memory but those that are pinned or keyed"
        return Decision(outcome="rejected", reason=reason, claim=claim)
    listed = ", ".join(f"{name}: probability {ends:.2f}" for name, ends in named.items())
    return Decision(
        outcome="forgotten",
        reason=f"the user asked to forget {listed}",
        claim=claim,
        changes=tuple(Change(memory_id=name, status="forgotten") for name in named),
    )


def _outcome(related: Relations) -> Outcome:
    if related.twin:
        return "merged"
    return "superseded" if _ended(related) else "accepted"


def _ended(related: Relations) -> list[Rival]:
    return [rival for rival in related.predecessors if rival.is_change]


def _doubts(related: Relations) -> list[Rival]:
    return [rival for rival in (*related.predecessors, *related.followers) if not rival.is_change]


def _changes(related: Relations, own: str) -> Iterator[Change]:
    at, twin, successor = related.at, related.twin, related.successor
    if twin and twin.standing(at).status == "superseded":
        yield Change(memory_id=own, status="active", since=at)
    for rival in _ended(related):
        yield Change(memory_id=rival.entry.id, status="superseded", since=at, by=own)
        # It was said again after this claim, so it holds again from then.
        if again := rival.entry.around(at)[1]:
            yield Change(memory_id=rival.entry.id, status="active", since=again.origin.settled_at)
    # The memory that the claim joins may already know of the later change.
    if successor and not (twin and twin.standing(successor.at).status == "superseded"):
        yield Change(memory_id=own, status="superseded", since=successor.at, by=successor.entry.id)


def _reasons(related: Relations) -> Iterator[str]:
    if twin := related.twin:
        yield f"it restates {twin.id}: {related.twins[twin]}"
    for rival in _ended(related):
        yield f"it replaces {rival.entry.id}: {rival.reason}"
    if successor := related.successor:
        yield f"it arrived late, and {successor.entry.id} replaces it: {successor.reason}"
    for rival in _doubts(related):
        yield f"it is kept beside {rival.entry.id}, which it may contradict: {rival.reason}"
