"""Ties each row to the memories whose fate it shares: those it touches, waits with or echoes."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

from rehear_projections.recall.entries import Entry
from rehear_streams.domain.decisions import Change, Decided, Decision
from rehear_streams.domain.events import Anchor, Origin
from rehear_streams.domain.memories import History
from rehear_streams.stages.echoes import RESTATING_SHARE, EchoTracer, Text, stands_alone
from rehear_streams.text.words import terms

MOST_RESTATEMENTS = 200
"""When a fact ends, so many of the latest rows with its words are checked for stating it."""
WATCHED_TURNS = 24
"""For this long after a memory has ended, an assistant may still have it in its prompt."""


class Ties(Protocol):
    def tie(self, memory_id: str, rows: Iterable[int]) -> None: ...

    def tie_late(self, memory_id: str, rows: list[int]) -> None: ...

    def withhold(self, rows: Iterable[int]) -> None: ...

    def release(self, rows: Iterable[int]) -> None: ...


class Table(ABC):
    """What is needed of a space, whether it is in memory or on disk."""

    states: Ties

    @abstractmethod
    def memory(self, memory_id: str) -> History: ...

    @abstractmethod
    def entry(self, row: int) -> Entry: ...

    @abstractmethod
    def origin(self, row: int) -> Origin: ...

    @abstractmethod
    def rows_of(self, turn_id: str) -> range: ...

    @abstractmethod
    def rows_after(self, row: int) -> range:
        """Those of the next turn in the row's session, if there is one."""

    @abstractmethod
    def sharing(
        self, terms: Collection[str], least: float, also: Collection[int]
    ) -> dict[int, set[str]]:
        """The rows that hold at least so many of the terms, or any if in `also`, and which."""

    def rows_saying(self, memory_id: str) -> list[int]:
        turns = (saying.origin.id for saying in self.memory(memory_id).sayings)
        rows = (row for turn_id in turns for row in self.rows_of(turn_id))
        return [row for row in rows if self.entry(row).memory_id == memory_id]

    def rows_at(self, anchor: Anchor) -> list[int]:
        spans = ((row, self.entry(row)) for row in self.rows_of(anchor.turn_id))
        return [row for row, entry in spans if anchor.overlaps(entry.start, entry.end)]


def withdraws(decided: Decided) -> bool:
    """Whether it ends or takes back words, so that the next turns are checked for them."""
    return any(
        (decision.holds and decision.outcome == "forgotten")
        or any(_is_withdrawal(c) or c.status == "superseded" for c in decision.changes)
        for decision in decided.decisions
    )


def _is_withdrawal(change: Change) -> bool:
    return change.wrong or change.status == "forgotten"


class _Watch(NamedTuple):
    memory_id: str | None
    tracer: EchoTracer
    until: int
    """In decided turns."""
    was_true: bool = False
    """Then only a reply shares its fate, since a user's words may make it true again."""


class Fates:
    def __init__(self) -> None:
        self._watches: list[_Watch] = []
        self._turns = 0

    def tie(self, table: Table, decided: Decided, rows_by_then: int) -> None:
        """Call for each decided turn in order, once the table has its rows."""
        rows = table.rows_of(decided.origin.id)
        # What a memory leaves of its sentence touches it, and would mislead without it.
        for first, second in pairwise(rows):
            one, other = table.entry(first), table.entry(second)
            if one.end == other.start and bool(one.memory_id) != bool(other.memory_id):
                table.states.tie(one.memory_id or other.memory_id or "", [first, second])
        self._turns += bool(rows)
        self._watches = [watch for watch in self._watches if watch.until >= self._turns]
        is_reply = decided.origin.role == "assistant"
        if watches := [watch for watch in self._watches if is_reply or not watch.was_true]:
            said = {row: set(terms(table.entry(row).text)) for row in rows}
            passages = {row: said[row] for row in rows if not table.entry(row).memory_id}
            for memory_id, tracer, _, was_true in watches:
                texts = passages if was_true else said
                _hide(table, memory_id, _echoes(table, tracer, texts, (), ()))
        for decision in decided.decisions:
            if decision.holds:
                self._hold(table, decision, rows_by_then)
            for change in decision.changes:
                if _is_withdrawal(change):
                    memory = table.memory(change.memory_id)
                    correction = decision.claim.text if change.wrong and decision.claim else ""
                    tracer = EchoTracer.of_memory(memory, correction)
                    self._withdraw(
                        table, memory.id, tracer, table.rows_saying(memory.id), rows_by_then
                    )
                elif change.status == "superseded":
                    _outdate(table, change, rows.start if rows else rows_by_then)
                    self._watch_for_stale_replies(table, change)

    def _watch_for_stale_replies(self, table: Table, change: Change) -> None:
        successor = table.memory(change.by).claim.text if change.by else ""
        tracer = EchoTracer.of_memory(table.memory(change.memory_id), successor)
        until = self._turns + WATCHED_TURNS
        self._watches.append(_Watch(change.memory_id, tracer, until, was_true=True))

    def _hold(self, table: Table, decision: Decision, rows_by_then: int) -> None:
        rows = [row for anchor in decision.holds for row in table.rows_at(anchor)]
        passages = [row for row in rows if not table.entry(row).memory_id]
        if decision.outcome == "approved":
            table.states.release(passages)
        elif decision.memory_id:
            table.states.tie(decision.memory_id, rows if decision.claim else passages)
        else:
            table.states.withhold(passages)
            if decision.outcome == "forgotten":
                tracer = EchoTracer((), (table.entry(row).text for row in passages))
                self._withdraw(table, None, tracer, passages, rows_by_then)

    def _withdraw(
        self, table: Table, memory_id: str | None, tracer: EchoTracer, source: list[int], end: int
    ) -> None:
        said = _before(end, table.sharing(tracer.terms, 1, ()))
        _hide(table, memory_id, _echoes(table, tracer, said, source, _replies(table, source)))
        self._watches.append(_Watch(memory_id, tracer, self._turns + WATCHED_TURNS))


def _outdate(table: Table, change: Change, end: int) -> None:
    """It was true once, so only what states it goes with it, and not all that mentions it."""
    tracer = EchoTracer.of_memory(table.memory(change.memory_id))
    source = table.rows_saying(change.memory_id)
    replies = _replies(table, source)
    said = _before(end, table.sharing(tracer.terms, RESTATING_SHARE * len(tracer.terms), replies))
    checked = {*sorted(said)[-MOST_RESTATEMENTS:], *source, *replies}.intersection(said)
    echoes = _echoes(table, tracer, {row: said[row] for row in checked}, source, replies)
    table.states.tie(change.memory_id, [row for row in echoes if not table.entry(row).memory_id])


def _hide(table: Table, memory_id: str | None, echoes: Iterable[int]) -> None:
    if rows := list(echoes):
        if memory_id:
            table.states.tie_late(memory_id, rows)
        else:
            table.states.withhold(rows)


def _before(end: int, said: dict[int, set[str]]) -> dict[int, set[str]]:
    return {row: shared for row, shared in said.items() if row < end}


def _replies(table: Table, rows: Sequence[int]) -> set[int]:
    """The rows of the turns that follow these rows' turns, until the user speaks again."""
    replies: set[int] = set()
    for row in rows:
        following = table.rows_after(row)
        while following and table.origin(following[0]).role != "user":
            replies.update(following)
            following = table.rows_after(following[0])
    return replies


def _echoes(
    table: Table,
    tracer: EchoTracer,
    said: dict[int, set[str]],
    source: Collection[int],
    replies: Collection[int],
) -> Iterator[int]:
    source, replies = set(source), set(replies)
    for row in sorted(said):
        origin, memory_id = table.origin(row), table.entry(row).memory_id
        if row in source:
            tracer.note_source(origin, said[row])
        elif memory_id and stands_alone(table.memory(memory_id)):
            tracer.note_standing(origin, said[row])
        elif tracer.trace(Text(origin, said[row], bool(memory_id), row in replies)):
            yield row
