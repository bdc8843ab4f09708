"""Finding what an erasure reaches beyond `events`, while its turns can still be read."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from rehear_streams.events import HistoryRevised
from rehear_streams.kafka.copies import Scope
from rehear_streams.kafka.dead_letters import DeadLetter
from rehear_streams.kafka.feed import read
from rehear_streams.kafka.topics import DEAD_LETTERS

if TYPE_CHECKING:
    from rehear_streams.kafka.log import KafkaLog


def scope_of(log: "KafkaLog", event: HistoryRevised) -> Scope:
    broker, space = log.broker, event.space
    briefs, turns = log.place_of("briefs", space), log.layout.places("turns")
    ends = broker.ends([briefs, log.place_of("events", space)])
    log.reach(ends)
    turn_ends = broker.ends(turns)
    quoting = log.db.rows(
        "SELECT at FROM copies WHERE space = ? AND topic = 'briefs'"
        " AND position IN (SELECT value FROM json_each(?))",
        (space, json.dumps(log.revisions.briefs_quoting(space, event.erased))),
    )
    texts = log.revisions.texts(space, event.erased)
    letters = [
        (record.offset, record.key.decode())
        for _, stretch in read(broker, broker.starts([DEAD_LETTERS]), broker.ends([DEAD_LETTERS]))
        for record in stretch.records
        if record.key and record.value and record.label is not None
        if _holds(DeadLetter.model_validate_json(record.value).value or "", event, texts)
    ]
    offsets = [offset for (offset,) in quoting]
    return Scope([turn_ends[place] for place in turns], ends[briefs], offsets, letters)


def _holds(value: str, event: HistoryRevised, texts: Sequence[str]) -> bool:
    """A letter that names another space is left alone. A broken one is judged by its words."""
    fields = None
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
    return any(spelling in value for spelling in spellings)
