"""What people's commands do to the memories that stand on the words they name."""

from rehear_streams.derived import Change, Decision, Mark, Outcome, Status
from rehear_streams.events import Action, Anchor, CommandIssued
from rehear_streams.memories import Memories, Saying, memory_id

_OUTCOMES: dict[Action, Outcome] = {
    "forget": "forgotten",
    "approve": "approved",
    "reject": "rejected",
    "pin": "pinned",
    "unpin": "unpinned",
}
_NEW_STATUS: dict[Action, Status] = {
    "forget": "forgotten",
    "approve": "active",
    "reject": "rejected",
}


def obey(memories: Memories, command: CommandIssued) -> list[Decision]:
    action = command.action
    decisions = []
    for memory in memories.standing_on(command.anchors):
        status = _NEW_STATUS.get(action)
        if action == "approve" and memory.standing().status == "forgotten":
            continue
        decisions.append(
            Decision(
                outcome=_OUTCOMES[action],
                reason=f"a person asked to {action} it",
                memory_id=memory.id,
                changes=(Change(memory_id=memory.id, status=status),) if status else (),
                marks=(Mark(memory_id=memory.id, action=action),),
            )
        )
    return decisions or [Decision(outcome="rejected", reason=f"there is no memory to {action}")]


def correct(space: str, memories: Memories, saying: Saying, wrong: tuple[Anchor, ...]) -> Decision:
    """The correction takes the memory's place, with its kind, subject and pin."""
    origin, claim = saying
    targets = memories.standing_on(wrong)
    if targets:
        first = targets[0]
        claim = claim.model_copy(
            update={
                "kind": first.claim.kind,
                "subject": first.claim.subject,
                "pinned": first.pinned(),
            }
        )
    own = memory_id(space, origin.id, claim)
    return Decision(
        outcome="superseded" if targets else "accepted",
        reason=f"a person corrected {', '.join(t.id for t in targets) or 'an earlier turn'}",
        claim=claim,
        memory_id=own,
        changes=tuple(
            Change(memory_id=target.id, status="superseded", since=origin.at, by=own)
            for target in targets
        ),
    )
