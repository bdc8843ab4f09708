"""A stage's state for each space: in memory for the busy ones, in a snapshot for the large ones.

Both are only caches, since the log can always be folded again.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from cachetools import LRUCache

from rehear_streams.ports import Snapshot
from rehear_streams.stages.tables import Changes

_EMPTY_STATE = 10
"""What a state with nothing in it counts for."""


class State(Protocol):
    epoch: int
    position: int
    unsaved: int

    def changes(self) -> Changes: ...

    def mark_saved(self) -> None: ...


_S = TypeVar("_S", bound=State)


@dataclass
class Folded(Generic[_S]):
    """A state, and the snapshot to which it is saved, if it may be."""

    state: _S
    snapshot: Snapshot | None

    def save_if_due(self, *, in_backlog: bool) -> None:
        """Call only when the log has every record that the state has taken."""
        state = self.state
        if self.snapshot and self.snapshot.is_due(state.unsaved, in_backlog=in_backlog):
            self.snapshot.save(state.position, state.changes())
            state.mark_saved()


def state_cache(capacity: int, size: Callable[[_S], int]) -> LRUCache[str, Folded[_S]]:
    """A state larger than the cache counts as half of it, so that it is not loaded each time."""
    return LRUCache(capacity, lambda kept: min(size(kept.state) + _EMPTY_STATE, capacity // 2))
