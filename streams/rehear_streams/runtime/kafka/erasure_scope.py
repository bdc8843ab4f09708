"""Finds the turns, briefs and dead letters that an erasure covers outside `events`."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress

from rehear_streams.domain.events import HistoryRevised
from rehear_streams.runtime.kafka.broker import Broker
from rehear_streams.runtime.kafka.dead_letters import DeadLetter, unescaped
from rehear_streams.runtime.kafka.mirror import Mirror
from rehear_streams.runtime.kafka.partition_reader import read
from rehear_streams.runtime.kafka.record_index import Scope, mark_letters_for_removal
from rehear_streams.runtime.kafka.records import Partition
from rehear_streams.runtime.kafka.topics import DEAD_LETTERS

_UNFINISHED = """SELECT space, position, scope FROM erasures
    WHERE (space, position) IN (SELECT space, erasure FROM raw_turns)"""


def scope_of(
    event: HistoryRevised,
    store: Mirror,
    broker: Broker,
    turns: Sequence[Partition],
    briefs_end: int,
) -> Scope:
    """Call after the mirror has the space's events and briefs, and before its turns are erased."""
    space, turn_ends = event.space, broker.ends(turns)
    quoting = store.db.rows(
        "SELECT at FROM copies WHERE space = ? AND topic = 'briefs'"
        " AND position IN (SELECT value FROM json_each(?))",
        (space, json.dumps(store.revisions.briefs_quoting(space, event.erased))),
    )
    texts = store.revisions.texts(space, event.erased)
    letters = [(at, dead.id) for at, dead in _letters(broker) if _holds(dead, event, texts)]
    offsets = [offset for (offset,) in quoting]
    return Scope([turn_ends[tp] for tp in turns], briefs_end, offsets, letters)


def mark_late_letters(store: Mirror, broker: Broker) -> None:
    """Mark for removal the letters made from turns that were still queued at an erasure."""
    unfinished = [
        (event, position, Scope(**json.loads(scope)))
        for space, position, scope in store.db.rows(_UNFINISHED)
        for _, event in store.bare_events(space, position - 1, 1)
        if isinstance(event, HistoryRevised)
    ]
    for offset, dead in _letters(broker) if unfinished else ():
        for event, position, scope in unfinished:
            if scope.covers(dead.partition, dead.offset) and _holds(dead, event, ()):
                with store.db.transaction() as db:
                    mark_letters_for_removal(db, [(offset, dead.id)], event.space, position)


def _letters(broker: Broker) -> Iterator[tuple[int, DeadLetter]]:
    """All letters with their offsets, including dropped ones that are not yet compacted away."""
    for _, record_range in read(broker, broker.starts([DEAD_LETTERS]), broker.ends([DEAD_LETTERS])):
        for record in record_range.records:
            if record.key and record.value and record.label is not None:
                yield record.offset, DeadLetter.model_validate_json(record.value)


def _holds(dead: DeadLetter, event: HistoryRevised, texts: Sequence[str]) -> bool:
    """Whether the erasure covers the letter: never another space's; by its text if malformed."""
    value, fields = dead.value or "", None
    with suppress(ValueError, RecursionError):
        fields = json.loads(value)
    named = fields if isinstance(fields, dict) else {}
    if isinstance(named.get("space"), str | int):
        if str(named["space"]) != event.space:
            return False
        if event.everything or str(named.get("id")) in event.erased:
            return True
    elif event.everything:
        return _quotes(value, f'"{event.space}"') or json.dumps(event.space) in value
    return any(_quotes(value, text) for text in texts)


def _quotes(value: str, text: str) -> bool:
    spellings = (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
    return any(spelling in value or unescaped(spelling) in value for spelling in spellings)
