"""Decide: each claim is accepted, merged, made to supersede or rejected, with a reason."""

from rehear_streams.derived import Change, Decided, Decision, Extracted, Outcome, Repeat
from rehear_streams.memories import Saying, memory_id
from rehear_streams.policy import Policy
from rehear_streams.stages.space import Held, Space

_REPEATS: dict[Repeat, str] = {
    "duplicate": "this id was already recorded with the same text",
    "conflict": "this id was already recorded with different text, and the first one stands",
}


def decide(space: Space, extracted: Extracted, policy: Policy, generation: int) -> Decided:
    """Decide on one record's claims in order, advancing `space` past each."""
    origin = extracted.event.origin
    decisions = []
    if extracted.repeat:
        decisions.append(Decision(outcome=extracted.repeat, reason=_REPEATS[extracted.repeat]))
    for claim in extracted.claims:
        decisions.append(_judge(space, Saying(origin, claim), policy))
        space.apply(decisions[-1], origin)
    space.position = extracted.position
    # A system prompt configures one conversation; quoted in a later one, it would steer that too.
    withheld = range(len(extracted.passages)) if origin.role == "system" else ()
    return Decided(
        space=extracted.space,
        generation=generation,
        position=extracted.position,
        previous=extracted.previous,
        origin=origin,
        policy=policy.id,
        decisions=tuple(decisions),
        withheld=tuple(withheld),
    )


def _judge(space: Space, saying: Saying, policy: Policy) -> Decision:
    claim = saying.claim
    if claim.trust == "tool":
        return _rejected(saying, "tool output and system prompts do not become memories")
    if claim.score < policy.capture.min_score:
        return _rejected(saying, "it reads as a request or a passing remark, not a lasting fact")
    if claim.key is not None:
        return _settle(space, saying, *space.values_around(claim.key, saying.origin.at))
    if twin := space.restatement_of(saying):
        return _merged(saying, twin.id)
    return Decision(
        outcome="accepted",
        reason="it was stated as a memory" if claim.stated else "it asserts something new",
        claim=claim,
        memory_id=memory_id(space.name, saying.origin.id, claim),
    )


def _settle(space: Space, saying: Saying, before: Held | None, after: Held | None) -> Decision:
    """Fit a key's value in by when it was said, so that a late-arriving old one does not win."""
    origin, claim = saying
    if before and before.memory.claim.text == claim.text:
        return _merged(saying, before.memory.id)
    if before and before.memory.claim.trust == "user" and claim.trust != "user":
        return _rejected(saying, f"the key holds {before.memory.id}, which is more trusted")

    own = memory_id(space.name, origin.id, claim)
    outcome: Outcome = "accepted"
    reason = "it is the first value of its key"
    changes = []
    if before:
        outcome, reason = "superseded", f"it replaces {before.memory.id} as the value of its key"
        changes.append(
            Change(memory_id=before.memory.id, status="superseded", since=origin.at, by=own)
        )
    if after:
        reason = f"it arrived late: its key took the value {after.memory.id} after it was said"
        changes.append(
            Change(memory_id=own, status="superseded", since=after.at, by=after.memory.id)
        )
        if before and before.memory is after.memory:
            changes.append(Change(memory_id=after.memory.id, status="active", since=after.at))
    return Decision(
        outcome=outcome, reason=reason, claim=claim, memory_id=own, changes=tuple(changes)
    )


def _merged(saying: Saying, into: str) -> Decision:
    return Decision(
        outcome="merged", reason=f"it restates {into}", claim=saying.claim, memory_id=into
    )


def _rejected(saying: Saying, reason: str) -> Decision:
    return Decision(outcome="rejected", reason=reason, claim=saying.claim)
