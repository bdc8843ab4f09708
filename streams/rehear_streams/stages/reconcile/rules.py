"""Whether a claim is new, restates a memory or takes one's place."""

from rehear_streams.derived import Change, Decision, Outcome
from rehear_streams.memories import Saying, memory_id
from rehear_streams.policy.reconcile import Reconcile
from rehear_streams.stages.reconcile.index import ClaimIndex, Held


def reconcile(
    space: ClaimIndex,
    saying: Saying,
    vector: bytes | None,  # noqa: ARG001
    policy: Reconcile,  # noqa: ARG001
) -> Decision:
    claim = saying.claim
    if claim.key is not None:
        return _settle(space, saying, *space.values_around(claim.key, saying.origin.at))
    if twin := space.restatement_of(saying):
        return _merged(saying, twin.id)
    return Decision(
        outcome="accepted",
        reason="it was stated as a memory" if claim.stated else "it asserts something new",
        claim=claim,
        memory_id=memory_id(space.space, saying.origin.id, claim),
    )


def _settle(space: ClaimIndex, saying: Saying, before: Held | None, after: Held | None) -> Decision:
    """Fit a key's value in by when it was said, so that a late-arriving old one does not win."""
    origin, claim = saying
    if before and before.memory.claim.text == claim.text:
        return _merged(saying, before.memory.id)
    if before and before.memory.claim.trust == "user" and claim.trust != "user":
        return _rejected(saying, f"the key holds {before.memory.id}, which is more trusted")

    own = memory_id(space.space, origin.id, claim)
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
