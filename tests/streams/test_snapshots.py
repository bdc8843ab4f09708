"""A snapshot is only a cache: whatever becomes of it, the records are the same."""

import random
import shutil
import sqlite3
import time
import zlib
from contextlib import closing
from datetime import UTC, datetime, timedelta

import lancedb
import numpy as np
import pytest

from rehear_streams.deadline import Deadline
from rehear_streams.domain.candidates import Claim, EmbedderId, Extracted, Passage, Span, Suspect
from rehear_streams.domain.chains import START
from rehear_streams.domain.events import (
    Anchor,
    CommandIssued,
    HistoryRevised,
    Origin,
    Statement,
    TurnRecorded,
)
from rehear_streams.domain.judgements import Verdict
from rehear_streams.domain.vectors import LabelledVectors, pack
from rehear_streams.policy import Policy
from rehear_streams.ports import Models
from rehear_streams.runtime import extract_runner
from rehear_streams.runtime.embedded.log import SqliteLog
from rehear_streams.runtime.locks import FairLock
from rehear_streams.runtime.pipeline import Pipeline
from rehear_streams.runtime.store import snapshots
from rehear_streams.runtime.store.local_store import LocalStore
from rehear_streams.runtime.store.vector_archive import VectorArchive
from rehear_streams.stages import vector_index
from rehear_streams.stages.claim_index import ClaimIndex
from rehear_streams.stages.decide import decide
from rehear_streams.stages.match import match
from rehear_streams.stages.space import Space

FIRST_DAY = datetime(2026, 3, 2, tzinfo=UTC)
WORDS = ["bees", "goats", "hens", "carp", "geese", "mules", "doves"]
POLICY = Policy(trust={"deny_sources": ["spam"]})


class Dice:
    """Stands for every model. What it says is arbitrary, but follows from its input alone."""

    name = "dice"
    id = EmbedderId(name="dice", fingerprint="dice", dimensions=4)

    def judge(self, pairs):
        kinds = [Verdict(0.99, 0), Verdict(0, 0.99), Verdict(0.45, 0), *[Verdict(0, 0)] * 3]
        return [random.Random(repr(pair)).choice(kinds) for pair in pairs]


def extract(logged, _tagger, _embedder, generation):
    event = logged.event
    link = {"position": logged.position, "previous": logged.previous, "generation": generation}
    record = Extracted(space=event.space, event=event, extractor="dice", embedder=Dice.id, **link)
    if not event.text:
        return record
    chance, statement = random.Random(event.origin.id), event.statement
    span = {"start": 0, "end": len(event.text), "trust": event.origin.role}
    vector = np.random.default_rng(zlib.crc32(event.text.encode())).random(4)
    claim = Claim(
        **span,
        vector=0,
        text=event.text,
        score=0.99,
        about=chance.choice(["speaker", "thing"]),
        change=chance.choice([0, 0.1, 0.9]),
        forgets=not statement and chance.random() < 0.04,
        stated=bool(statement),
        key=statement and statement.key,
        leans_on=[turn.origin.id for turn in logged.before[-1:] if chance.random() < 0.3],
    )
    steers = event.origin.role == "tool" and chance.random() < 0.3
    return record.model_copy(
        update={
            "regions": (Span(**span),),
            "passages": (Passage(**span),),
            "suspects": (Suspect(**span, score=1, reason="it steers"),) * steers,
            "claims": (claim,),
            "vectors": (pack(vector / np.linalg.norm(vector)),),
        }
    )


def history(chance, length):
    said = []
    for number in range(length):
        now = FIRST_DAY + timedelta(hours=number)
        times = {"recorded_at": now, "at": now - timedelta(hours=chance.choice([0, 0, 0, 30]))}
        if said and chance.random() < 0.12:
            action = chance.choice(["forget", "approve", "reject", "pin", "unpin"])
            origin = Origin(id=f"c{number}", **times)
            yield CommandIssued(
                space="s", origin=origin, action=action, anchors=[chance.choice(said)]
            )
            continue
        role = chance.choice(["user", "user", "user", "assistant", "tool"])
        statements = [Statement(), Statement(key="pet"), Statement(corrects=said[-9:-8])]
        text = f"We keep {chance.choice(WORDS)} near {chance.choice(WORDS)}."
        origin = Origin(
            id=f"t{number}",
            role=role,
            session=chance.choice([None, "one", "two"]),
            speaker=chance.choice([None, "Ana", "Ben"]),
            source=chance.choice([None, None, None, "web", "mail", "spam"]),
            **times,
        )
        statement = chance.choice([None] * 5 + statements) if role == "user" else None
        yield TurnRecorded(space="s", origin=origin, text=text, statement=statement)
        said.append(Anchor(turn_id=origin.id, start=0, end=len(text)))


@pytest.fixture(autouse=True)
def _small_limits(monkeypatch):
    monkeypatch.setattr(extract_runner, "extract", extract)
    monkeypatch.setattr(extract_runner, "EVERY_IN_A_BACKLOG", 20)
    for name, records in {"FIRST_AT": 5, "EVERY": 3, "EVERY_IN_A_BACKLOG": 20}.items():
        monkeypatch.setattr(snapshots, name, records)
    monkeypatch.setattr(vector_index, "_BLOCK_ROWS", 4)


@pytest.fixture
def log(tmp_path):
    with closing(SqliteLog(tmp_path / "log.sqlite")) as opened:
        yield opened


@pytest.fixture
def new_process(tmp_path, log):
    started = []

    def start():
        models = Models(Dice(), Dice(), Dice())
        started.append(Pipeline(log, FairLock(tmp_path / "stages"), models, POLICY, 1))
        return started[-1]

    yield start
    for pipeline in started:
        pipeline.close()


def write(log, pipeline, events):
    log.append(events)
    pipeline.drain(log.store.heads(), Deadline(60))


def assert_equals_the_fold(log):
    """The fold keeps plain dicts in memory, and never sees a snapshot."""
    index, space, expected = ClaimIndex(), Space("s"), []
    for logged in log.store.events("s", START, 10_000):
        matched = match(index, extract(logged, None, None, 1), Dice())
        expected.append((matched, decide(space, matched, POLICY, 1)))
    stored = log.store.settled_in("s", 1, START, 10_000)
    assert [(each.extracted, each.decided) for each in stored] == expected
    return {decision.outcome for _, decided in expected for decision in decided.decisions}


def files(tmp_path):
    return sorted(tmp_path.glob("snapshots/*/*"))


@pytest.fixture
def _archiving(monkeypatch):
    monkeypatch.setattr(vector_index, "_LEAST_IN_MEMORY", 8)
    monkeypatch.setattr(vector_index, "_ARCHIVED_AT_ONCE", 8)


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 10))]
)
def test_going_on_from_snapshots_equals_the_fold(tmp_path, log, new_process, seed):
    chance = random.Random(seed)
    events, processes = list(history(chance, 220)), [new_process(), new_process()]
    while events:
        count = chance.choice([1, 2, 5, 9, 25])
        if chance.random() < 0.5:
            processes[0] = new_process()
        write(log, chance.choice(processes), events[:count])
        del events[:count]

    outcomes = assert_equals_the_fold(log)
    assert outcomes >= {"accepted", "merged", "superseded", "quarantined", "rejected", "forgotten"}
    assert len(files(tmp_path)) == 2


def spoil_values(path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            "UPDATE entries SET value = CAST(substr(value, 1, length(value) - 1) || 'x' AS BLOB)"
        )


@pytest.mark.parametrize(
    "harm",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"garbage" * 1000),
        spoil_values,
    ],
)
def test_a_lost_or_damaged_snapshot_changes_nothing(tmp_path, log, new_process, harm):
    events, running = list(history(random.Random(0), 60)), new_process()
    write(log, running, events[:30])
    for pipeline, more in ((running, events[30:45]), (new_process(), events[45:])):
        assert len(files(tmp_path)) == 2
        for path in files(tmp_path):
            harm(path)
        write(log, pipeline, more)

    assert_equals_the_fold(log)


def test_the_snapshot_of_another_log_is_not_used(tmp_path, log, new_process):
    with closing(SqliteLog(tmp_path / "other" / "log.sqlite")) as other:
        models, lock = Models(Dice(), Dice(), Dice()), FairLock(tmp_path / "stages")
        with closing(Pipeline(other, lock, models, POLICY, 1)) as pipeline:
            write(other, pipeline, history(random.Random(1), 30))
    events = list(history(random.Random(0), 60))
    write(log, new_process(), events[:30])
    shutil.copytree(tmp_path / "other" / "snapshots", tmp_path / "snapshots", dirs_exist_ok=True)

    write(log, new_process(), events[30:])

    assert_equals_the_fold(log)


def test_a_new_process_reads_none_of_the_records_before_the_snapshot(log, new_process, monkeypatch):
    *earlier, last = history(random.Random(0), 100)
    write(log, new_process(), earlier)
    read = []

    def counted(method):
        def reading(*arguments):
            read.extend(records := method(*arguments))
            return records

        return reading

    for name in ("candidates", "settled_in"):
        monkeypatch.setattr(LocalStore, name, counted(getattr(LocalStore, name)))

    write(log, new_process(), [last])

    assert 1 <= len(read) <= 1 + 2 * snapshots.EVERY


def holds_the_secret(path):
    with closing(sqlite3.connect(path)) as db:
        values = db.execute("SELECT value FROM entries").fetchall()
    return any(b"zorblaxia" in zlib.decompress(value) for (value,) in values)


@pytest.mark.parametrize("which", [{"erased": ["secret"]}, {"everything": True}])
def test_an_erasure_removes_the_snapshots_and_none_is_written_back(
    tmp_path, log, new_process, which
):
    times = {"at": FIRST_DAY, "recorded_at": FIRST_DAY}
    secret = TurnRecorded(
        space="s", origin=Origin(id="secret", **times), text="zorblaxia", statement=Statement()
    )
    events, pipeline = list(history(random.Random(0), 40)), new_process()
    write(log, pipeline, [secret, *events[:30]])
    assert [holds_the_secret(path) for path in files(tmp_path)] == [True, True]
    revisions = log.store.revisions

    log.append([HistoryRevised(space="s", origin=Origin(id="e", **times), **which)])
    [erasure] = revisions.of_space("s")
    unpurged = revisions.residue(erasure)
    revisions.purge(erasure.number)

    assert (unpurged, revisions.residue(erasure), files(tmp_path)) == (3, 0, [])
    with pytest.raises(snapshots.SnapshotGoneError):
        log.store.snapshots.open("candidates", "s", 1, START).save(30, [("key", b"zorblaxia")])
    write(log, pipeline, events[30:])
    assert [holds_the_secret(path) for path in files(tmp_path)] == [False, False]


@pytest.mark.usefixtures("_archiving")
@pytest.mark.parametrize("harm", [lambda _: None, shutil.rmtree], ids=["kept", "lost"])
def test_archived_claims_are_matched_until_they_are_erased(tmp_path, log, new_process, harm):
    events = list(history(random.Random(0), 70))
    write(log, new_process(), events[:45])
    [archive] = tmp_path.glob("snapshots/*/*.lance")
    harm(archive)

    for more in (events[45:60], events[60:]):
        write(log, new_process(), more)

    assert_equals_the_fold(log)
    assert archive.exists()
    origin = Origin(id="e", at=FIRST_DAY, recorded_at=FIRST_DAY)
    log.append([HistoryRevised(space="s", origin=origin, erased=["t3"])])
    log.store.revisions.purge(log.store.revisions.last_erasure())
    assert files(tmp_path) == []


def test_the_archives_index_finds_a_claims_rivals(tmp_path):
    chance = np.random.default_rng(0)
    vectors = chance.standard_normal((1536, 60), np.float32) / np.sqrt(60, dtype=np.float32)
    labels = np.stack([np.arange(1536), np.arange(1536) % 3], axis=1).astype(np.int32)
    archive = VectorArchive(tmp_path / "claims.lance")
    for first in (0, 512, 512, 1024):
        rows = slice(first, first + 512)
        archive.add(first, LabelledVectors(vectors[rows], labels[rows]))

    assert len(archive) == 1536
    assert list((tmp_path / "claims.lance" / "_indices").iterdir())
    for row in (3, 700, 1501, 1502):
        near = vectors[row] + 0.05 * chance.standard_normal(60, np.float32)
        groups, owners = archive.near(near, owner=1, count=3, before=1502).labels.T
        assert (row in groups) == (row != 1502)
        assert set(owners) == {0, 1}


def test_the_archives_index_is_one_segment_again_once_it_has_grown(tmp_path):
    vectors = np.random.default_rng(0).standard_normal((1200, 8), np.float32)
    archive, segments = VectorArchive(tmp_path / "claims.lance"), []
    for end in (1030, 1040, 1200):
        archive.add(0, LabelledVectors(vectors[:end], np.zeros((end, 2), np.int32)))
        stats = lancedb.connect(tmp_path).open_table("claims").index_stats("vector_idx")
        segments.append(stats.num_indices)

    assert segments == [1, 2, 1]


def test_a_search_of_the_archive_outlasts_a_writers_clean_up(tmp_path, monkeypatch):
    rows = LabelledVectors(np.eye(8, dtype=np.float32), np.zeros((8, 2), np.int32))
    writer = VectorArchive(tmp_path / "a.lance")
    writer.add(0, rows)
    reader, delayed = VectorArchive(tmp_path / "a.lance"), []
    optimize, search = writer._table.optimize, reader._table.search
    monkeypatch.setattr(writer._table, "optimize", lambda **options: delayed.append(options))
    writer.add(8, rows)

    def search_after_the_clean_up(*arguments):
        if delayed:
            time.sleep(0.01)
            optimize(**delayed.pop())
        return search(*arguments)

    monkeypatch.setattr(reader._table, "search", search_after_the_clean_up)
    assert len(reader.near(rows.vectors[0], 0, 8, 8).vectors) == 8
