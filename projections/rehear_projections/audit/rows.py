"""Inserts log records into the audit tables.

DuckDB reads the stored JSON itself, which costs a tenth of parsing it in Python first.
"""

import json
from collections.abc import Sequence

import pyarrow as pa
from duckdb import DuckDBPyConnection as Connection

from rehear_streams.domain.candidates import QUOTE_MARK
from rehear_streams.domain.log_entries import Settled


def _fields(**names_by_type: str) -> dict[str, object]:
    return {name: type_ for type_, names in names_by_type.items() for name in names.split()}


# Times are read as text: a cast that fails is an error, where `from_json` would give NULL.
_ORIGIN = _fields(TEXT="id session role speaker source at recorded_at")
_EXTRACTED = _fields(TEXT="repeat extractor") | {
    "embedder": _fields(TEXT="name"),
    "event": _fields(TEXT="type text", JSON="metadata") | {"origin": _ORIGIN},
}
_CLAIM = _fields(
    INTEGER="start end",
    TEXT="text kind subject trust key expires holds_from",
    DOUBLE="score importance",
    BOOLEAN="stated pinned",
) | {"leans_on": ["TEXT"]}
_DECISION = _fields(TEXT="outcome reason memory_id") | {
    "claim": _CLAIM,
    "conflicts_with": ["TEXT"],
    "changes": [_fields(TEXT="memory_id status since by")],
}
_DECIDED = _fields(TEXT="space policy", BIGINT="position generation") | {"decisions": [_DECISION]}
_BRIEF = _fields(
    TEXT="space id served_at query speaker as_of known_at text",
    BIGINT="budget generation",
    BOOLEAN="found behind",
) | {"memory_ids": ["TEXT"], "turn_ids": ["TEXT"]}

_TURNS = f"SELECT *, unnest(from_json(decisions_json, '{json.dumps(_DECIDED)}')) FROM batch"
_DECISIONS = f"""
SELECT space, position, seq, generate_subscripts(decisions, 1) - 1 AS number, unnest(decisions) AS d
FROM ({_TURNS})"""
_ADD_SETTLED = f"""
INSERT INTO recent.events BY NAME
SELECT space, position, seq, policy, generation, unnest(e.event.origin), e.repeat, e.extractor,
       e.embedder.name AS embedder, e.event.type, coalesce(e.event.text, '') AS text,
       coalesce(e.event.metadata, '{{}}') AS metadata,
       'retracted' IN [d.outcome FOR d IN decisions] AS retracted
FROM (SELECT *, from_json(candidates_json, '{json.dumps(_EXTRACTED)}') AS e FROM ({_TURNS}));

INSERT INTO recent.decisions BY NAME
SELECT * EXCLUDE (d, leans_on) RENAME (start AS span_start, "end" AS span_end),
       d.outcome, d.reason, d.memory_id, d.conflicts_with,
       if(contains(text, '?{QUOTE_MARK}'), [], leans_on) AS adopts
FROM (SELECT *, unnest(d.claim) FROM ({_DECISIONS}));

INSERT INTO recent.changes BY NAME
SELECT * EXCLUDE (change), change.memory_id, change.status, change.since, change.by AS by_memory
FROM (SELECT * EXCLUDE (d), generate_subscripts(d.changes, 1) - 1 AS step,
             unnest(d.changes) AS change
      FROM ({_DECISIONS}))"""
_ADD_BRIEFS = f"""
INSERT INTO recent.briefs BY NAME
SELECT unnest(from_json(body, '{json.dumps(_BRIEF)}')) FROM batch"""


def add_settled(db: Connection, batch: Sequence[Settled]) -> None:
    checkpoints, candidates, decisions = zip(*batch, strict=True)
    seqs = [checkpoint.seq for checkpoint in checkpoints]
    _add(db, _ADD_SETTLED, seq=seqs, candidates_json=candidates, decisions_json=decisions)


def add_briefs(db: Connection, bodies: Sequence[str]) -> None:
    _add(db, _ADD_BRIEFS, body=bodies)


def _add(db: Connection, statements: str, **columns: Sequence[object]) -> None:
    db.register("batch", pa.table({name: pa.array(values) for name, values in columns.items()}))
    db.execute(statements)
    db.unregister("batch")
