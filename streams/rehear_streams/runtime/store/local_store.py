"""Reads the streams `events`, `candidates`, `decisions` and `briefs` from one SQLite file."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

from rehear_streams.domain.candidates import EmbedderId, Extracted
from rehear_streams.domain.chains import FIRST_GENERATION, START
from rehear_streams.domain.decisions import Decided
from rehear_streams.domain.events import EVENT, Event, TurnRecorded
from rehear_streams.domain.failures import Failure
from rehear_streams.domain.log_entries import (
    TURNS_BEFORE,
    Checkpoint,
    Logged,
    Projected,
    Settled,
    Stream,
)
from rehear_streams.runtime.store.compression import unpacked
from rehear_streams.runtime.store.database import Database
from rehear_streams.runtime.store.revisions import Revisions
from rehear_streams.runtime.store.schema import digest_hint, session_hint
from rehear_streams.runtime.store.snapshots import Snapshots
from rehear_streams.runtime.store.writes import HEAD, NO_GENERATION, RULES, SOURCE, digest_of


class LocalStore:
    """The read side of both logs. `LogReader` in ports.py says what each method returns."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.snapshots = Snapshots(db)
        self.revisions = Revisions(db, self.snapshots)

    def end(self) -> int:
        return int(self._db.rows("SELECT coalesce(max(seq), 0) FROM events")[0][0])

    def has(self, event: Event) -> bool:
        query = """SELECT 1 FROM events INDEXED BY events_by_id
            WHERE space = ? AND id = ? AND digest_hint = ? AND digest = ?"""
        turn, digest = (event.space, event.origin.id), digest_of(event)
        return bool(self._db.rows(query, (*turn, digest_hint(digest), digest)))

    def head(self, stream: Stream, space: str, generation: int = NO_GENERATION) -> int:
        rows = self._db.rows(HEAD, (stream, self._owner(stream, generation), space))
        return int(rows[0][0]) if rows else START

    def heads(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT space, position FROM heads WHERE stream = 'events'"))

    def source(self, generation: int) -> int:
        rows = self._db.rows(SOURCE, (f"{RULES}{generation}",))
        return int(rows[0][0]) if rows and rows[0][0] else generation

    def pending(self, generation: int, until: int, stream: Stream = "decisions") -> dict[str, int]:
        rows = self._db.rows(
            """SELECT recorded.space, (
                   SELECT count(*) FROM events WHERE space = recorded.space
                   AND position > coalesce(done.position, ?) AND seq <= ?)
               FROM heads recorded LEFT JOIN heads done
                   ON (done.stream, done.generation, done.space) = (?, ?, recorded.space)
               WHERE recorded.stream = 'events' AND recorded.position IS NOT done.position""",
            (START, until, stream, self._owner(stream, generation)),
        )
        return {space: count for space, count in rows if count}

    def events(self, space: str, after: int, limit: int) -> Iterator[Logged]:
        rows = self._db.batch(
            "SELECT position, repeat, body FROM events"
            " WHERE space = ? AND position > ? ORDER BY position LIMIT ?",
            (space, after, limit),
        )
        previous = after
        for position, repeat, body in rows:
            event = EVENT.validate_json(body)
            yield Logged(event, position, previous, repeat, self._before(event, position))
            previous = position

    def bare_events(self, space: str, after: int, limit: int = 1000) -> list[tuple[int, Event]]:
        rows = self._db.batch(
            "SELECT position, body FROM events"
            " WHERE space = ? AND position > ? ORDER BY position LIMIT ?",
            (space, after, limit),
        )
        return [(position, EVENT.validate_json(body)) for position, body in rows]

    def position_of(self, space: str, turn_id: str) -> int:
        query = (
            "SELECT min(position) FROM events INDEXED BY events_by_id WHERE space = ? AND id = ?"
        )
        return int(self._db.rows(query, (space, turn_id))[0][0])

    def recorded_at(self, space: str, back: int) -> datetime | None:
        rows = self._db.rows(
            """SELECT json_extract(body, '$.origin.recorded_at') FROM events WHERE seq =
               (SELECT seq FROM events WHERE space = ? ORDER BY position DESC LIMIT 1 OFFSET ?)""",
            (space, back),
        )
        return datetime.fromisoformat(rows[0][0]) if rows else None

    def turn_labels(
        self, space: str, session: str | None, turn_id: str | None
    ) -> list[tuple[str, str | None]]:
        return self._db.rows(
            f"""SELECT id, json_extract(body, '$.origin.source') FROM events
                WHERE space = ?1 AND type = 'turn_recorded' AND repeat IS NULL
                AND {"session = ?2 AND session_hint = ?4" if session else "?4 NOTNULL"}
                AND {"id = ?3" if turn_id else "?3 IS NULL"} ORDER BY +position""",
            (space, session, turn_id, session_hint(session)),
        )

    def turns_before(self, space: str, at: datetime, roles: Collection[str]) -> list[str]:
        rows = self._db.rows(
            """SELECT id, json_extract(body, '$.origin.role'),
                   json_extract(body, '$.origin.at') AS said_at FROM events
               WHERE space = ? AND type = 'turn_recorded' AND repeat IS NULL
               AND (julianday(said_at) > julianday(?)) IS NOT TRUE
               ORDER BY +position""",
            (space, at.isoformat()),
        )
        # SQLite cannot read every offset that a time may have, such as +15:00.
        earlier = (row for row in rows if datetime.fromisoformat(row[2]) < at)
        return [turn_id for turn_id, role, _ in earlier if not roles or role in roles]

    def candidates(self, space: str, generation: int, after: int, limit: int) -> list[Extracted]:
        rows = self._db.batch(
            "SELECT body FROM candidates"
            " WHERE generation = ? AND space = ? AND position > ? ORDER BY position LIMIT ?",
            (self.source(generation), space, after, limit),
        )
        return [Extracted.model_validate_json(unpacked(body)) for (body,) in rows]

    def settled_in(self, space: str, generation: int, after: int, limit: int) -> list[Settled]:
        where = "d.generation = ? AND d.space = ? AND d.position > ? ORDER BY d.position"
        return self._settled(where, (generation, space, after, limit))

    def decisions(self, space: str, generation: int, until: int) -> Iterator[Decided]:
        query = """SELECT position, body FROM decisions
            WHERE generation = ? AND space = ? AND position > ? AND position <= ?
            ORDER BY position LIMIT 1000"""
        after = START
        while rows := self._db.batch(query, (generation, space, after, until)):
            records = (Decided.model_validate_json(unpacked(body)) for _, body in rows)
            yield from (record for record in records if record.decisions)
            after = rows[-1][0]

    def first_settled(self, space: str, turn_id: str, generation: int) -> Settled:
        where = """d.generation = ? AND d.space = ? AND d.position =
            (SELECT position FROM events INDEXED BY events_by_id
             WHERE space = ? AND id = ? AND repeat IS NULL)"""
        return self._settled(where, (generation, space, space, turn_id, 1))[0]

    def settled(self, generation: int, after: Checkpoint, limit: int) -> list[Settled]:
        where = "d.generation = ? AND d.seq > ? ORDER BY d.seq"
        return self._settled(where, (generation, after.seq, limit))

    def briefs(self, after: Checkpoint, limit: int) -> list[tuple[Checkpoint, str]]:
        rows = self._db.batch(
            "SELECT seq, stamp, body FROM briefs WHERE seq > ? ORDER BY seq LIMIT ?",
            (after.seq, limit),
        )
        return [(Checkpoint(seq, stamp), body) for seq, stamp, body in rows]

    def holds(self, stream: Projected, checkpoint: Checkpoint) -> bool:
        query = f"SELECT 1 FROM {stream} WHERE seq = ? AND stamp = ?"
        if checkpoint == Checkpoint() or self._db.rows(query, checkpoint):
            return True
        # The record itself may have gone in a revision.
        reach = "last_decision" if stream == "decisions" else "last_brief"
        revised = f"""SELECT 1 FROM revisions WHERE {reach} >= ?1
            AND NOT EXISTS (SELECT 1 FROM {stream} WHERE seq = ?1) LIMIT 1"""
        return bool(self._db.rows(revised, (checkpoint.seq,)))

    def spaces_that_differ(self, one: int, other: int) -> list[str]:
        bare = "json_remove(unpacked({}.body), '$.generation', '$.policy', '$.epoch')"
        query = f"""SELECT 1 FROM decisions a CROSS JOIN decisions b USING (space, position)
            WHERE a.space = ? AND a.generation = ? AND b.generation = ?
            AND {bare.format("a")} <> {bare.format("b")} LIMIT 1"""
        return [space for space in self.heads() if self._db.rows(query, (space, one, other))]

    def last(self, stream: Projected, generation: int | None = None) -> int:
        query = f"SELECT coalesce(max(seq), 0) FROM {stream}"
        if stream == "decisions" and generation:
            return int(self._db.rows(query + " WHERE generation = ?", (generation,))[0][0])
        return int(self._db.rows(query)[0][0])

    def decided_after(self, generation: int, seq: int) -> int:
        query = "SELECT count(*) FROM decisions WHERE generation = ? AND seq > ?"
        return int(self._db.rows(query, (generation, seq))[0][0])

    def turn_counts(self) -> list[tuple[str, int, int]]:
        return self._db.rows(
            "SELECT space, count(*) FILTER (WHERE repeat IS NULL),"
            " count(*) FILTER (WHERE repeat = 'conflict')"
            " FROM events WHERE type = 'turn_recorded' GROUP BY space"
        )

    def note(self, name: str) -> str | None:
        rows = self._db.rows("SELECT value FROM notes WHERE name = ?", (name,))
        return str(rows[0][0]) if rows else None

    def notes(self, prefix: str) -> dict[str, str]:
        query = "SELECT name, value FROM notes WHERE name >= ? AND name < ?"
        rows = self._db.rows(query, (prefix, prefix + "\x7f"))
        return {name.removeprefix(prefix): value for name, value in rows}

    def embedder(self, generation: int = FIRST_GENERATION) -> EmbedderId | None:
        noted = self.notes("embedder/").get(str(self.source(generation)))
        return EmbedderId.model_validate_json(noted) if noted else None

    def failures(self, generation: int, space: str | None = None) -> list[Failure]:
        rows = self._db.rows(
            f"""SELECT {", ".join(Failure.model_fields)} FROM failures f
                WHERE {"f.space = ?2" if space else "?2 IS NULL"} AND NOT EXISTS (
                    SELECT 1 FROM decisions
                    WHERE generation = ?1 AND space = f.space AND position = f.position)
                AND NOT (stage = 'extract' AND EXISTS (
                    SELECT 1 FROM candidates
                    WHERE generation = ?3 AND space = f.space AND position = f.position))""",
            (generation, space, self.source(generation)),
        )
        return [Failure.parse(dict(zip(Failure.model_fields, row, strict=True))) for row in rows]

    def _owner(self, stream: Stream, generation: int) -> int:
        return self.source(generation) if stream == "candidates" else generation

    def with_attempts(self, failure: Failure, position: int) -> Failure:
        """The failure, counting the earlier ones at this position."""
        query = "SELECT attempts FROM failures WHERE space = ? AND position = ?"
        earlier = self._db.rows(query, (failure.space, position))
        return failure.model_copy(update={"attempts": earlier[0][0] + 1 if earlier else 1})

    def _before(self, event: Event, position: int) -> list[TurnRecorded]:
        session = event.origin.session
        rows = self._db.rows(
            """SELECT body FROM events INDEXED BY events_by_session
               WHERE space = ? AND session_hint = ? AND session IS ? AND position < ?
               AND repeat IS NULL AND type = 'turn_recorded' ORDER BY position DESC LIMIT ?""",
            (event.space, session_hint(session), session, position, TURNS_BEFORE),
        )
        return [TurnRecorded.model_validate_json(body) for (body,) in reversed(rows)]

    def _settled(self, where: str, parameters: Sequence[Any]) -> list[Settled]:
        """The first parameter is the generation."""
        rows = self._db.batch(
            "SELECT d.seq, d.stamp, c.body, d.body FROM decisions d"
            " CROSS JOIN candidates c"
            " ON c.space = d.space AND c.generation = ? AND c.position = d.position"
            f" WHERE {where} LIMIT ?",
            (self.source(parameters[0]), *parameters),
        )
        return [
            Settled(Checkpoint(seq, stamp), *map(unpacked, bodies)) for seq, stamp, *bodies in rows
        ]
