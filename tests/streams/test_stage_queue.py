"""Readers that wait for their own few turns share a batch, and go before a backlog."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest

from rehear import BehindError, ModelError
from rehear_streams.deadline import Deadline
from rehear_streams.domain.candidates import EmbedderId, Extracted
from rehear_streams.domain.events import Origin, TurnRecorded
from rehear_streams.policy import Policy
from rehear_streams.ports import Models
from rehear_streams.runtime import extract_runner, stage_queue
from rehear_streams.runtime.embedded.log import SqliteLog
from rehear_streams.runtime.locks import FairLock
from rehear_streams.runtime.pipeline import Pipeline
from rehear_streams.runtime.stage_queue import StageQueue

NOW = datetime(2026, 3, 2, tzinfo=UTC)
READERS = ["ana", "ben", "broken"]


class NoModel:
    name = "none"
    id = EmbedderId(name="none", fingerprint="none", dimensions=1)


def extract(logged, _tagger, _embedder, generation):
    event = logged.event
    if event.space == "broken":
        raise RuntimeError("the model is down")
    link = {"position": logged.position, "previous": logged.previous, "generation": generation}
    return Extracted(space=event.space, event=event, extractor="none", embedder=NoModel.id, **link)


@pytest.fixture
def log(tmp_path):
    sizes = {"import": 20} | dict.fromkeys(READERS, 1)
    with closing(SqliteLog(tmp_path / "log.sqlite")) as opened:
        opened.append(
            TurnRecorded(space=space, origin=Origin(id=str(n), at=NOW, recorded_at=NOW), text="Hi")
            for space, size in sizes.items()
            for n in range(size)
        )
        yield opened


@pytest.fixture
def lock(tmp_path):
    return FairLock(tmp_path / "stages")


@pytest.fixture
def drain(log, lock, monkeypatch):
    monkeypatch.setattr(extract_runner, "extract", extract)
    with closing(Pipeline(log, lock, Models(*[NoModel()] * 3), Policy(), 1)) as pipeline:
        yield lambda space, seconds=60: pipeline.drain(
            {space: log.store.head("events", space)}, Deadline(seconds)
        )


@pytest.fixture
def arrivals(monkeypatch):
    """Released each time that a thread queues, or begins to give way."""
    arrived = threading.Semaphore(0)

    def announced(method):
        return lambda *arguments: (arrived.release(), method(*arguments))[1]

    for name in ("turn", "give_way"):
        monkeypatch.setattr(StageQueue, name, announced(getattr(StageQueue, name)))
    return arrived


def test_readers_share_a_batch_before_an_earlier_backlog_and_each_has_its_own_result(
    lock, drain, arrivals, monkeypatch
):
    monkeypatch.setattr(stage_queue, "_GIVE_WAY_SECONDS", 60)
    batches, batch = [], extract_runner.ExtractRunner.batch

    def noted(runner, spaces, cut_short):
        batches.append(sorted(spaces))
        return batch(runner, spaces, cut_short)

    monkeypatch.setattr(extract_runner.ExtractRunner, "batch", noted)
    with ThreadPoolExecutor(4) as threads, lock.held():
        results = {}
        for space in ("ana", "import", "ben", "broken"):
            results[space] = threads.submit(drain, space)
            assert arrivals.acquire(timeout=60)

    assert batches[0] == READERS
    assert batches[-1] == ["import"]
    faults = {space: type(each.exception()) for space, each in results.items() if each.exception()}
    assert faults == {"broken": ModelError}


def test_a_reader_in_the_queue_keeps_its_own_deadline(log, lock, drain, arrivals):
    with ThreadPoolExecutor(1) as threads, lock.held():
        patient = threads.submit(drain, "ana")
        assert arrivals.acquire(timeout=60)
        with pytest.raises(BehindError):
            drain("ben", 0.01)

    patient.result()
    assert log.store.head("decisions", "ana", 1) == log.store.head("events", "ana")


def test_a_backlog_goes_on_beside_a_reader_that_is_never_served(monkeypatch):
    monkeypatch.setattr(stage_queue, "_GIVE_WAY_SECONDS", 0.01)
    queue = StageQueue()

    with queue.as_urgent(stage_queue.Waiter({"ana": 1})):
        assert not queue.give_way(Deadline())
    assert queue.give_way(Deadline())
