"""An event in its place in the log."""

from collections.abc import Sequence
from typing import NamedTuple

from rehear_streams.derived import Repeat
from rehear_streams.events import Event, TurnRecorded

TURNS_BEFORE = 3


class Logged(NamedTuple):
    """An event, with all that extract may know of the log around it."""

    event: Event
    position: int
    previous: int
    repeat: Repeat | None = None
    before: Sequence[TurnRecorded] = ()
