"""Mirrors agree with each other, whatever reaches the topics and in whichever order."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from kafka_cheap import cheap_models
from kafka_cluster import Deployment
from kafka_processes import until
from rehear import Rehear
from rehear.runtime.kafka.mirrors import instance_name, mirror_folder
from rehear_streams.domain.chains import START
from rehear_streams.domain.errors import StoreError
from rehear_streams.domain.events import HistoryRevised, Origin, Turn
from rehear_streams.domain.log_entries import Checkpoint
from rehear_streams.policy import Policy
from rehear_streams.runtime.embedded.log import SqliteLog
from rehear_streams.runtime.kafka import log as log_module
from rehear_streams.runtime.kafka.dead_letters import letter
from rehear_streams.runtime.kafka.derived_stage import DerivedStage
from rehear_streams.runtime.kafka.erasure_scope import scope_of
from rehear_streams.runtime.kafka.log import KafkaLog, OvertakenError
from rehear_streams.runtime.kafka.maintenance import Maintenance
from rehear_streams.runtime.kafka.mirror import Mirror
from rehear_streams.runtime.kafka.partition_reader import RecordRange, read
from rehear_streams.runtime.kafka.records import Partition, Record, partition_of
from rehear_streams.runtime.kafka.topics import BY_SPACE, DEAD_LETTERS, NOTES
from rehear_streams.runtime.locks import FairLock
from rehear_streams.runtime.pipeline import Pipeline
from rehear_streams.runtime.store.compression import packed
from rehear_streams.stages.admit import Arrival, admit
from rehear_streams.stages.decide import decide
from rehear_streams.stages.extract import extract
from rehear_streams.stages.space import Space
from stand_ins import BareAnswers

MODELS = cheap_models(Policy(), None)


def events(count, space="s", text="I keep bees."):
    now = datetime(2026, 3, 2, tzinfo=UTC)
    turn = Turn(space=space, text=text)
    return [admit(turn, Arrival(f"t{n}", now), Policy().redact) for n in range(count)]


def extracted(log, space="s", after=START):
    entries = log.store.events(space, after, 100)
    return [extract(logged, MODELS.tagger, MODELS.embedder, 1) for logged in entries]


def level(log):
    log.reach(log.broker.ends(log.layout.partitions_of(*BY_SPACE)))
    return log


def stretches(log, topic):
    place = log.partition_for(topic, "s")
    return list(read(log.broker, {place: 0}, log.broker.ends([place])))


def test_a_spaces_partition_never_changes():
    assert [partition_of(space, 12) for space in ("alice", "bob", "チーム")] == [11, 0, 7]


def decided(records):
    space = Space("s")
    return [decide(space, record, Policy(), 1) for record in records]


def test_nothing_is_built_on_a_decision_that_lost_the_race(open_log):
    owner = open_log()
    owner.append(events(2))
    owner.append_derived("candidates", extracted(owner))
    stale = level(open_log())
    one, two = decided(extracted(owner))
    owner.append_derived("decisions", [one])
    theirs = [record.model_copy(update={"policy": "another"}) for record in (one, two)]
    with pytest.raises(OvertakenError):
        stale.append_derived("decisions", theirs)
    owner.append_derived("decisions", [two])
    for log in (owner, stale, open_log()):
        assert [each.decided for each in level(log).store.settled_in("s", 1, START, 9)] == [
            one,
            two,
        ]


def test_a_record_that_outruns_its_source_waits_for_it(open_log):
    writer, reader = open_log(), open_log()
    writer.append(events(1))
    writer.append_derived("candidates", extracted(writer))
    writer.append_derived("decisions", decided(extracted(writer)))
    [said], [found], [judged] = (stretches(writer, topic) for topic in BY_SPACE[:3])
    reader.reach(reader.broker.ends([NOTES]))

    assert (reader.store.absorb(*judged), reader.store.absorb(*found)) == (judged[1], found[1])
    assert (reader.store.last("decisions"), reader.store.offset(judged[0])) == (0, 0)
    assert [reader.store.absorb(*each) for each in (said, found, judged)] == [None] * 3
    assert len(reader.store.settled(1, Checkpoint(), 9)) == 1


def test_what_a_delivery_skips_is_fetched(open_log):
    writer, reader = open_log(), open_log()
    writer.append(events(5))
    [(place, (records, _))] = stretches(writer, "events")
    reader.take({place: [records[0], records[0], records[3], records[2]]})
    assert [each.event for each in reader.store.events("s", START, 4)] == events(4)


def test_every_copy_of_a_turn_has_its_own_key_which_the_mirror_can_find(open_log, tmp_path):
    log = open_log()
    log.append(events(1) * 3)
    [(_, (records, _))] = stretches(log, "events")
    [path] = tmp_path.glob("*.sqlite")
    with closing(sqlite3.connect(path)) as db:
        found = db.execute("SELECT key FROM copies WHERE space = 's' AND position = 0").fetchall()
    assert sorted(key.encode() for (key,) in found) == sorted({record.key for record in records})
    assert len(found) == 3


def question_answered_and_erased(log):
    """The records of `events` and `candidates`. The claim of the answer quotes the question."""
    now = datetime(2026, 3, 2, tzinfo=UTC)
    said = {"q": ("assistant", "Do you like zorblaxia?"), "a": ("user", "Yes.")}
    log.append(
        [
            admit(Turn(space="s", role=role, text=text), Arrival(name, now), Policy().redact)
            for name, (role, text) in said.items()
        ]
    )
    entries = log.store.events("s", START, 2)
    log.append_derived(
        "candidates", [extract(e, BareAnswers(), MODELS.embedder, 1) for e in entries]
    )
    log.append(
        [HistoryRevised(space="s", origin=Origin(id="e", at=now, recorded_at=now), erased=["q"])]
    )
    return [stretches(log, topic)[0][1].records for topic in ("events", "candidates")]


def test_an_erasure_marks_for_removal_the_candidates_that_quote_its_turn(open_log):
    log = open_log()
    _, (question, answer) = question_answered_and_erased(log)
    assert b"zorblaxia" in answer.value
    doomed = log.store.db.rows("SELECT at FROM doomed WHERE topic = 'candidates' ORDER BY 1")
    assert doomed == [(question.offset,), (answer.offset,)]


def test_a_mirror_scrubs_a_quotation_of_a_turn_that_was_compacted_before_it_read_it(open_log):
    reader = open_log()
    (_, answer, erasure), (_, quoting) = question_answered_and_erased(open_log())
    reader.reach(reader.broker.ends([NOTES]))
    held = []
    for topic, record in (("events", answer), ("candidates", quoting), ("events", erasure)):
        reader.store.absorb(
            reader.partition_for(topic, "s"), RecordRange([record], record.offset + 1)
        )
        held.append(
            "zorblaxia" in repr(reader.store.db.rows("SELECT unpacked(body) FROM candidates"))
        )
    assert held == [False, True, False]


def test_a_receipt_counts_a_quotation_that_was_left_behind(open_log):
    log = open_log()
    _, (_, quoting) = question_answered_and_erased(log)
    [erasure] = log.store.revisions.of_space("s")
    before = log.store.revisions.residue(erasure)
    with log.store.db.transaction() as db:
        db.execute(
            "UPDATE candidates SET body = ? WHERE position = 1", [packed(quoting.value.decode())]
        )
    assert log.store.revisions.residue(erasure) == before + 1


def test_a_strangers_record_is_ignored_but_an_unreadable_one_of_ours_stops_the_mirror(open_log):
    log = open_log()
    place = log.partition_for("events", "s")
    forged = events(1, text="I am forged.")[0].model_dump_json().encode()
    log.broker.publish({place: [Record(b"k", forged), Record(b"k", None)]})
    assert log.append(events(1)) == [None]
    log.broker.publish({place: [Record(b"newer", b'{"v": 2}', b"")]})
    with pytest.raises(StoreError, match=r"record 3 of events.*upgrade"):
        level(log)
    assert log.store.offset(place) == 3


def test_a_record_too_large_for_kafka_holds_up_its_own_space_alone(open_log, monkeypatch, tmp_path):
    monkeypatch.setattr(log_module, "MAX_RECORD_BYTES", 30_000)
    log = open_log()
    log.append(events(1, "wordy", "bees " * 5000) + events(1, "terse"))

    pipeline = Pipeline(log, FairLock(tmp_path / "stages"), MODELS, Policy(), 1)
    live = SimpleNamespace(number=1, pipeline=pipeline)
    stage = DerivedStage("extract", Maintenance(log, lambda: live, "test"))
    stage.adopt(log.layout.partitions_of("events"))
    until(lambda: stage.work() is False and log.store.failures(1))
    assert log.store.pending(1, log.store.end(), "candidates") == {"wordy": 1}
    assert [(f.space, "limit" in f.error) for f in log.store.failures(1)] == [("wordy", True)]


def test_a_mirror_of_another_log_is_refused(tmp_path):
    Mirror(tmp_path / "log.sqlite", "first").close()
    with pytest.raises(StoreError, match="another cluster or prefix"):
        Mirror(tmp_path / "log.sqlite", "second")


def test_a_mirror_and_an_embedded_log_cannot_be_mistaken_for_each_other(tmp_path):
    with mirror_folder(tmp_path, "id", "service") as folder:
        Mirror(folder.log, "id").close()
    with pytest.raises(StoreError, match="is no embedded log, but some mirror"):
        Rehear(folder.path)
    SqliteLog(tmp_path / "log.sqlite").close()
    with pytest.raises(StoreError, match="is no mirror"):
        Mirror(tmp_path / "log.sqlite", "id")


def test_a_mirror_of_format_1_is_emptied_and_keeps_its_name(tmp_path):
    with mirror_folder(tmp_path, "id", "service") as old:
        name = instance_name(old.path)
        Mirror(old.log, "id").close()
    with mirror_folder(tmp_path, "id", "service") as current:
        assert current.log.exists()
    (old.path / "rehear.json").write_text('{"format": 1}')

    with mirror_folder(tmp_path, "id", "service") as upgraded:
        assert not upgraded.log.exists()
        assert (upgraded.path / "instance").read_text() == name
        assert (upgraded.path / "rehear.json").read_text() == '{"format":2}'


@pytest.mark.parametrize("text", ["I see Dr Müller.\nBye", "It is in C:\\new", 'A "b"'])
def test_an_erasure_covers_a_malformed_dead_letter_that_holds_its_text(open_log, text):
    log, now = open_log(), datetime(2026, 3, 2, tzinfo=UTC)
    log.append(events(1, text=text))
    cut_short = [json.dumps({"space": "s", "text": said}).encode()[:-1] for said in (text, "Hi.")]
    letters = [
        letter(
            Partition("turns", 0), Record(b"s", value), Arrival(f"d{n}", now), "", Policy().redact
        )
        for n, value in enumerate(cut_short)
    ]
    log.broker.publish({DEAD_LETTERS: [each.record() for each in letters]})
    erasure = HistoryRevised(
        space="s", origin=Origin(id="e", at=now, recorded_at=now), erased=["t0"]
    )

    assert scope_of(erasure, log.store, log.broker, [], 0).letters == [(0, "d0")]


def test_processes_that_share_a_data_folder_each_get_a_mirror(tmp_path, capsys):
    with (
        mirror_folder(tmp_path, "a", "worker") as one,
        mirror_folder(tmp_path, "a", "worker") as two,
    ):
        assert one.path != two.path
    with mirror_folder(tmp_path, "a", "worker") as again:
        assert again.path == one.path
    assert not capsys.readouterr().err
    with mirror_folder(tmp_path, "b", "worker"):
        assert "another cluster or prefix" in capsys.readouterr().err


def test_a_mirror_that_holds_more_than_kafka_is_refused(kafka, deployment, tmp_path):
    with closing(KafkaLog(tmp_path / "log.sqlite", deployment.broker, deployment.layout)) as log:
        log.append(events(2))
    # As after a restore from an older backup: the same log, with its topics shorter.
    with (
        Deployment(kafka.address, tmp_path, partitions=2) as restored,
        pytest.raises(StoreError, match="events has lost"),
    ):
        KafkaLog(tmp_path / "log.sqlite", restored.broker, deployment.layout)
