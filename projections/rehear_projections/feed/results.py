"""What the change feed gives back."""

from typing import Literal

from rehear_projections.results import Memory
from rehear_streams.domain.fields import Frozen

ChangeType = Literal["added", "updated", "superseded", "removed", "reset"]


class Change(Frozen):
    """One step that brings a copy of a space's memories up to date."""

    type: ChangeType
    """`reset` says to empty the copy; the changes after it fill it again."""
    memory_id: str | None
    """None for a `reset`."""
    memory: Memory | None
    """As it stood after this change. None for `removed` and `reset`."""
    token: str
    """Give it as `after` to go on from this change."""


class Changes(Frozen):
    """A page of the change feed, oldest first."""

    changes: list[Change]
    token: str
    """Give it as `after` for the next page, even if this one is empty."""
    more: bool
    """Whether further changes are already waiting."""
