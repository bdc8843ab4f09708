"""Lists of memories, a page at a time, and the value of a key."""

from bisect import bisect_left
from collections.abc import Mapping
from itertools import islice

from rehear.api import calls
from rehear.operations.recall import viewpoint
from rehear.operations.unit_of_work import UnitOfWork
from rehear_projections.recall import queries
from rehear_projections.recall.projection import read_again_if_replaced
from rehear_projections.results import Memory
from rehear_streams.domain.errors import NotFoundError
from rehear_streams.domain.memories import History
from rehear_streams.ports import LogReader
from rehear_streams.stages.extract import searchable


@read_again_if_replaced
def memories(work: UnitOfWork, call: calls.MemoriesCall) -> list[Memory]:
    with work.index(call.space, call.after) as index:
        start = _start(work.log.store, call.space, index.memories.by_id, call.cursor)
        histories = queries.listed(index, start, call.where, call.status)
        if call.contains:
            words = _folded(call.contains)
            histories = (each for each in histories if _holds(each, words))
        every = queries.memories(call.space, histories, viewpoint(call))
        return list(islice((m for m in every if call.status in (None, m.status)), call.limit))


@read_again_if_replaced
def fact(work: UnitOfWork, call: calls.FactCall) -> Memory | None:
    with work.index(call.space, call.after) as index:
        held = queries.memories(call.space, reversed(index.values_of(call.key)), viewpoint(call))
        return next((memory for memory in held if memory.status == "active"), None)


def _start(log: LogReader, space: str, known: Mapping[str, History], cursor: str | None) -> int:
    """How many memories come up to the cursor's, which may have been retracted or erased since."""
    if cursor is None:
        return 0
    if cursor in known:
        return list(known).index(cursor) + 1
    for revision in log.revisions.events(space):
        if turn_id := revision.removed.get(cursor):
            return bisect_left(
                list(known),
                log.position_of(space, turn_id),
                key=lambda memory_id: log.position_of(space, known[memory_id].sayings[0].origin.id),
            )
    raise NotFoundError(f"cursor: the space has no memory {cursor}; list again from the start")


def _holds(memory: History, words: str) -> bool:
    return any(words in _folded(searchable(saying.claim)) for saying in memory.sayings)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
