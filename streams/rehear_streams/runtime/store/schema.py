"""The log's tables that hold users' text, laid out so that deleting a row leaves no copy of it.

With `secure_delete`, SQLite zeroes what it frees. But when it moves a row between B-tree pages it
can leave the old bytes behind, and only a VACUUM of the whole file clears those. It never moves
overflow pages, so each row starts with enough zeros to push all its columns onto pages of its own.
No index may hold text for the same reason, so they hold hints: hashes too short to confirm a guess.

The sizes are those of https://sqlite.org/fileformat2.html#cell_payload_overflow_pages
"""

import zlib

PAGE_BYTES = 512
"""The smallest, since a row takes whole pages."""
ERASED_HINT = -1

_OVERFLOW_BYTES = PAGE_BYTES - 4
_LOCAL_BYTES = (PAGE_BYTES - 12) * 32 // 255 - 23
"""What stays in the B-tree of a row that would fill its last overflow page, or all but 69 bytes."""
_UNCOUNTED_BYTES = 48
"""At least a row's header and integers, and less than 69 bytes more."""


def _filler(*texts: str) -> str:
    size = " + ".join(f"coalesce(length(CAST({text} AS BLOB)), 0)" for text in texts)
    spare = f"{_OVERFLOW_BYTES - 1} - ({size} + {_UNCOUNTED_BYTES - 1}) % {_OVERFLOW_BYTES}"
    return f"filler BLOB AS (zeroblob({_LOCAL_BYTES} + {spare})) STORED"


_DERIVED = f"""(
    seq INTEGER PRIMARY KEY AUTOINCREMENT, {_filler("space", "body")},
    stamp INTEGER NOT NULL DEFAULT (random()),
    generation INTEGER NOT NULL, space TEXT NOT NULL, position INTEGER NOT NULL,
    body BLOB NOT NULL, UNIQUE (space, generation, position))"""
TEXT_TABLES = f"""
CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    {_filler("space", "id", "type", "session", "digest", "repeat", "body")},
    position INTEGER NOT NULL, space TEXT NOT NULL, id TEXT NOT NULL, type TEXT NOT NULL,
    session TEXT, digest BLOB NOT NULL, repeat TEXT, body TEXT NOT NULL,
    session_hint INTEGER NOT NULL DEFAULT {ERASED_HINT},
    digest_hint INTEGER NOT NULL DEFAULT {ERASED_HINT});
CREATE UNIQUE INDEX events_by_space ON events (space, position);
CREATE INDEX events_by_id ON events (space, id, digest_hint);
CREATE INDEX events_by_session ON events (space, session_hint, position)
    WHERE repeat IS NULL AND type = 'turn_recorded';
CREATE TABLE candidates {_DERIVED};
CREATE TABLE decisions {_DERIVED};
CREATE INDEX decisions_in_order ON decisions (generation);
CREATE TABLE briefs (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, {_filler("space", "body")},
    stamp INTEGER NOT NULL DEFAULT (random()), space TEXT NOT NULL, body TEXT NOT NULL);
CREATE INDEX briefs_by_space ON briefs (space);
CREATE TABLE failures (
    {_filler("space", "turn_id", "stage", "error", "at")},
    space TEXT PRIMARY KEY, position INTEGER NOT NULL, turn_id TEXT NOT NULL, stage TEXT NOT NULL,
    error TEXT NOT NULL, at TEXT NOT NULL, attempts INTEGER NOT NULL);
"""


def session_hint(session: str | None) -> int:
    return ERASED_HINT if session is None else zlib.crc32(session.encode()) % 4096


def digest_hint(digest: bytes) -> int:
    return digest[0] if digest else ERASED_HINT
