"""The feed's tokens. Each says what its consumer has seen, so any instance can go on from it."""

import hashlib
import json
import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from rehear_streams.domain.chains import START
from rehear_streams.domain.errors import InvalidInputError

_DAWN = datetime.min.replace(tzinfo=UTC)
_TICK = timedelta(microseconds=1)
_LAST_TICK = (datetime.max.replace(tzinfo=UTC) - _DAWN) // _TICK
_NUMBER = r"\.-?[0-9a-f]{1,15}"
_TOKEN = re.compile(rf"([0-9a-f]{{12}})((?:{_NUMBER}){{5}}(?:(?:{_NUMBER}){{6}})?)")


class Place(NamedTuple):
    """A state of a space's memories: a generation's decisions, up to a position."""

    generation: int
    epoch: int
    """The last retraction or erasure that the decisions knew of."""
    position: int = START
    checksum: int = 0
    """Of the id of the event at that position. It tells this log from a restored copy."""
    clock: int = 0
    """In `ticks`. What was due to expire by then has expired."""


class Cursor(NamedTuple):
    """A consumer holds the state `at`, and has the first `done` memories of the one `toward`."""

    at: Place
    toward: Place | None = None
    done: int = 0


class Tokens:
    """Writes and reads the tokens of one space of one log."""

    def __init__(self, log_id: str, space: str) -> None:
        self._scope = json.dumps([log_id, space])

    def write(self, cursor: Cursor) -> str:
        numbers = (*cursor.at, *cursor.toward, cursor.done) if cursor.toward else cursor.at
        body = "".join(f".{number:x}" for number in numbers)
        return self._digest(body) + body

    def read(self, token: str) -> Cursor:
        parts = _TOKEN.fullmatch(token)
        if not parts or parts[1] != self._digest(parts[2]):
            raise InvalidInputError(
                "after: must be a token that `changes` gave for this space of this memory; "
                "leave it out to begin again"
            )
        numbers = [int(number, 16) for number in parts[2].split(".")[1:]]
        at, rest = Place(*numbers[:5]), numbers[5:]
        return Cursor(at, Place(*rest[:5]), max(0, rest[5])) if rest else Cursor(at)

    def _digest(self, body: str) -> str:
        return hashlib.blake2b((self._scope + body).encode(), digest_size=6).hexdigest()


def ticks(moment: datetime) -> int:
    return (moment - _DAWN) // _TICK


def moment_of(clock: int) -> datetime:
    return _DAWN + min(max(0, clock), _LAST_TICK) * _TICK
