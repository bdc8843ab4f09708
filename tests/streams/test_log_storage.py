"""How the log lies on disk: deleted rows leave no bytes, and old files are converted."""

import json
import random
import sqlite3
from base64 import urlsafe_b64encode
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehear import StoreError
from rehear_streams.domain.events import HistoryRevised, Origin, TurnRecorded
from rehear_streams.runtime.embedded.log import SqliteLog
from rehear_streams.runtime.store import migration
from rehear_streams.runtime.store.compression import packed, unpacked
from rehear_streams.runtime.store.database import Database
from rehear_streams.runtime.store.schema import PAGE_BYTES
from rehear_streams.runtime.store.writes import SCHEMA, digest_of

NOW = datetime(2026, 3, 2, tzinfo=UTC)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.sqlite"


def on_disk(path):
    return b"".join(file.read_bytes() for file in path.parent.glob("log.sqlite*"))


def origin(name, **fields):
    return Origin(id=name, at=NOW, recorded_at=NOW, **fields)


def test_erased_turns_leave_no_byte_however_the_rows_were_moved(path):
    chance, kept = random.Random(0), {}
    with closing(SqliteLog(path)) as log:
        for round_ in range(12):
            turns = [
                TurnRecorded(
                    space=f"s{chance.randrange(12)}",
                    origin=origin(f"t{round_}.{n}", session=f"<session {round_}.{n}>"),
                    text=f"<text {round_}.{n}>é" * chance.choice([1, 2, 5, 40]),
                )
                for n in range(100)
            ]
            log.append(turns)
            kept |= {turn.origin.id: turn for turn in turns}
            space, everything = f"s{round_}", round_ % 2 == 0
            of_space = [name for name, turn in kept.items() if turn.space == space]
            names = of_space if everything else of_space[::2]
            which = {"everything": True} if everything else {"erased": names}
            before = on_disk(path)

            log.append([HistoryRevised(space=space, origin=origin(f"e{round_}"), **which)])
            log.store.revisions.purge(log.store.revisions.unpurged())

            after = on_disk(path)
            traces = [
                trace
                for turn in map(kept.pop, names)
                for trace in (
                    turn.text[:11].encode(),
                    turn.origin.session.encode(),
                    digest_of(turn),
                )
            ]
            assert all(trace in before for trace in traces)
            assert [trace for trace in traces if trace in after] == []
        assert all(map(log.store.has, kept.values()))


@pytest.mark.parametrize("number", [0, 1 << 60])
def test_no_column_of_any_size_lies_in_a_btree_page(path, number):
    """Only those pages are moved about, and so copied."""
    with closing(Database(path, SCHEMA, "embedded log")) as log, log.transaction() as db:
        for size in range(1, 2 * PAGE_BYTES):
            text, at = "~" * size, number + size
            db.execute(
                "INSERT INTO events VALUES (NULL, ?, 's', 'i', 't', ?, x'7e7e', NULL, ?, ?, ?)",
                (at, text[: size % 90], text, number % 4093, number % 251),
            )
            for table in ("candidates", "decisions"):
                row = (number, number, at, text.encode())
                db.execute(f"INSERT INTO {table} VALUES (NULL, ?, ?, 's', ?, ?)", row)
            db.execute("INSERT INTO briefs VALUES (NULL, ?, 's', ?)", (number, text))
            row = (f"s{size}", at, text, number)
            db.execute("INSERT INTO failures VALUES (?, ?, 'i', 'extract', ?, 'now', ?)", row)

    content = path.read_bytes()
    pages = [content[start : start + PAGE_BYTES] for start in range(0, len(content), PAGE_BYTES)]
    # A B-tree page opens with its type, and an overflow page with the high byte of a page number.
    btree_pages = [page for page in pages if page[0]]
    assert len(btree_pages) > 100
    assert not any(b"~~~~" in page for page in btree_pages)
    assert content.count(b"~") > 5 * sum(range(2 * PAGE_BYTES))


@given(st.text(), st.lists(st.binary(max_size=40), max_size=4), st.booleans())
def test_a_record_comes_back_as_it_was_stored(text, vectors, has_vectors):
    record = {"text": text, "metadata": {"vectors": ["AAAA"]}}
    if has_vectors:
        record["vectors"] = [urlsafe_b64encode(vector).decode() for vector in vectors]
    written = json.dumps(record, separators=(",", ":"), ensure_ascii=False)

    assert unpacked(packed(written)) == written


def test_a_record_that_an_earlier_release_stored_is_still_read():
    assert (
        unpacked(bytes.fromhex("58a46d9bc0a9325130e042cfaf698945b94ac88a0063640600d1de0adf0002"))
        == '{"v":2,"space":"farm","vectors":["AAECAw==",""]}'
    )


def test_a_damaged_record_is_reported():
    body = bytearray(packed('{"text":"I keep bees."}'))
    body[-1] ^= 1

    with pytest.raises(StoreError, match="damaged"):
        unpacked(bytes(body))


@pytest.fixture
def format_1(path):
    with closing(sqlite3.connect(path)) as old:
        old.executescript((Path(__file__).parents[1] / "promises" / "format-1.sql").read_text())
        old.execute("PRAGMA journal_mode = WAL")
        tables = old.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        columns = {t: [c[1] for c in old.execute(f"PRAGMA table_info({t})")] for (t,) in tables}

    def contents():
        with closing(sqlite3.connect(path)) as db:
            return {
                table: sorted(
                    repr([unpacked(row[-1]) if isinstance(row[-1], bytes) else row[-1], row[:-1]])
                    for row in db.execute(f"SELECT {', '.join(names)} FROM {table}")
                )
                for table, names in columns.items()
            }

    return contents


class Crash(BaseException):
    pass


def test_a_migration_that_is_cut_short_again_and_again_ends_whole(
    path, format_1, monkeypatch, capfd
):
    before, reports, crashes = format_1(), [], 0
    say = migration.logger.warning

    class CrashingLogger:
        """Crashes at each step that it has not seen before."""

        def warning(self, message, **fields):
            say(message, **fields)
            if (message, fields) not in reports:
                reports.append((message, fields))
                raise Crash

    monkeypatch.setattr(migration, "logger", CrashingLogger())
    monkeypatch.setattr(migration, "_ROWS_PER_COMMIT", 4)
    monkeypatch.setattr(migration, "_COMMITS_PER_REPORT", 1)
    for _ in range(100):
        try:
            SqliteLog(path).close()
            break
        except Crash:
            crashes += 1

    assert 10 < crashes < 100
    assert format_1() == before
    assert "table=candidates rows_left=" in capfd.readouterr().err
    with closing(SqliteLog(path)) as log:
        turns = [each.event for each in log.store.events("farm", -1, 100) if each.event.text]
        assert all(map(log.store.has, turns))
        assert log.store.turn_labels("farm", "s1", None)
    assert capfd.readouterr().err == ""


def test_a_mirror_is_migrated_with_its_own_tables(path, format_1):
    with closing(sqlite3.connect(path)) as old:
        old.executescript(
            """PRAGMA application_id = 0x52484D52;
            CREATE TABLE offsets (next INTEGER PRIMARY KEY); INSERT INTO offsets VALUES (7);"""
        )
    before = format_1()

    with closing(Database(path, SCHEMA, "mirror of a Kafka log")) as mirror:
        assert mirror.rows("SELECT next FROM offsets") == [(7,)]
        assert mirror.rows("PRAGMA page_size") == [(PAGE_BYTES,)]
    assert format_1() == before


def test_a_log_that_another_program_has_open_is_not_migrated(path, format_1, monkeypatch):
    monkeypatch.setattr("rehear_streams.runtime.store.database._BUSY_SECONDS", 0.01)
    before = format_1()
    with closing(sqlite3.connect(path)) as other:
        other.execute("SELECT count(*) FROM events").fetchall()

        with pytest.raises(StoreError, match="stop every program"):
            SqliteLog(path)

    assert format_1() == before
