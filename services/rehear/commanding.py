"""A person's word on a memory, as an event that names turns and spans."""

from rehear_streams.errors import InvalidInputError
from rehear_streams.events import Action, Anchor, CommandIssued, Origin, Statement, Turn
from rehear_streams.memories import History
from rehear_streams.stages.admit import Arrival

_MAX_ANCHORS = 1000
_APPLIES_TO: dict[str, tuple[str, ...]] = {
    "approve": ("quarantined", "rejected", "active"),
    "reject": ("quarantined", "rejected"),
    "pin": ("active",),
    "correct": ("active",),
}


def command(space: str, action: Action, memory: History, arrival: Arrival) -> CommandIssued:
    _check(action, memory)
    origin = Origin(id=arrival.id, at=arrival.at, recorded_at=arrival.at)
    return CommandIssued(space=space, origin=origin, action=action, anchors=_anchors(memory))


def correction(space: str, text: str, memory: History, arrival: Arrival) -> tuple[Turn, Statement]:
    _check("correct", memory)
    # A clock that ran ahead must not leave the wrong words standing after their correction.
    at = max(arrival.at, *(saying.origin.at for saying in memory.sayings))
    turn = Turn(space=space, text=text, speaker=memory.sayings[0].origin.speaker, at=at)
    return turn, Statement(key=memory.claim.key, corrects=_anchors(memory))


def _check(verb: str, memory: History) -> None:
    standing = memory.standing()
    if standing.status not in _APPLIES_TO.get(verb, (standing.status,)):
        instead = f"; its place is taken by {standing.by}" if standing.by else ""
        raise InvalidInputError(f"memory_id: cannot {verb} a {standing.status} memory{instead}")
    if memory.claim.trust == "tool" and verb in ("pin", "correct"):
        raise InvalidInputError(f"memory_id: cannot {verb} outside text; `remember` it to adopt it")


def _anchors(memory: History) -> tuple[Anchor, ...]:
    return tuple(claim.anchor(origin.id) for origin, claim in memory.sayings[:_MAX_ANCHORS])
