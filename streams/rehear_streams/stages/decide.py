"""Decide: each claim is accepted, merged, made to supersede or rejected, with a reason."""

from rehear_streams.derived import Decided, Decision, Extracted, Repeat
from rehear_streams.memories import Saying
from rehear_streams.policy import Policy
from rehear_streams.stages.reconcile.rules import reconcile
from rehear_streams.stages.space import Space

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
        decisions.append(_judge(space, Saying(origin, claim), extracted, policy))
        space.apply(decisions[-1], extracted)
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


def _judge(space: Space, saying: Saying, extracted: Extracted, policy: Policy) -> Decision:
    claim = saying.claim
    if claim.trust == "tool":
        return _rejected(saying, "tool output and system prompts do not become memories")
    if claim.score < policy.capture.min_score:
        return _rejected(saying, "it reads as a request or a passing remark, not a lasting fact")
    return reconcile(space.claims, saying, extracted.vector_of(claim), policy.reconcile)


def _rejected(saying: Saying, reason: str) -> Decision:
    return Decision(outcome="rejected", reason=reason, claim=saying.claim)
