import threading
import zlib
from contextlib import closing
from datetime import UTC, datetime

import numpy as np
import pytest

from conversations import default_models
from rehear import Turn
from rehear_streams.deadline import Deadline
from rehear_streams.domain.candidates import EmbedderId
from rehear_streams.domain.chains import FIRST_GENERATION, START
from rehear_streams.domain.errors import ModelError
from rehear_streams.policy import Policy
from rehear_streams.runtime.embedded.log import SqliteLog
from rehear_streams.runtime.locks import FairLock
from rehear_streams.runtime.pipeline import Pipeline
from rehear_streams.stages.admit import Arrival, admit
from rehear_streams.stages.claim_index import ClaimIndex
from rehear_streams.stages.extract import extract
from rehear_streams.stages.match import match

TURNS = 30
LATE = "crate 20 "


class Checksums:
    """Gives each text a vector of its own, and lets a test step in at one late turn."""

    id = EmbedderId(name="checksums", fingerprint="0", dimensions=8)

    def __init__(self):
        self.at_late_turn = lambda: None

    def embed(self, text):
        if LATE in text:
            self.at_late_turn()
        vector = np.random.default_rng(zlib.crc32(text.encode())).normal(size=8)
        return (vector / np.linalg.norm(vector)).astype(np.float32)


@pytest.fixture
def models():
    return default_models()._replace(embedder=Checksums())


@pytest.fixture
def log(tmp_path):
    now = datetime(2026, 3, 2, tzinfo=UTC)
    turns = [
        Turn(
            space=space,
            text=f"I now keep my tools in crate {first + n} at home. Was lorry {n} late?",
        )
        for space, first in (("orchard", 0), ("depot", 100))
        for n in range(TURNS)
    ]
    with closing(SqliteLog(tmp_path / "log.sqlite")) as log:
        log.append(admit(t, Arrival(f"t{n}", now), Policy().redact) for n, t in enumerate(turns))
        yield log


@pytest.fixture
def pipeline(tmp_path, log, models):
    lock = FairLock(tmp_path / "stages")
    with closing(Pipeline(log, lock, models, Policy(), FIRST_GENERATION)) as pipeline:
        yield pipeline


def candidates(log, space):
    return log.store.candidates(space, FIRST_GENERATION, START, TURNS)


@pytest.mark.slow
def test_working_ahead_gives_the_records_of_one_turn_at_a_time(log, pipeline, models):
    pipeline.drain(log.store.heads(), Deadline(60))

    for space in ("orchard", "depot"):
        index = ClaimIndex()
        plainly = [
            match(index, extract(e, models.tagger, models.embedder, FIRST_GENERATION), models.judge)
            for e in log.store.events(space, START, TURNS)
        ]
        assert any(record.judgements for record in plainly)
        assert all(len(record.vectors) >= 2 for record in plainly)
        assert candidates(log, space) == plainly


@pytest.mark.slow
def test_a_turn_that_fails_while_worked_ahead_holds_up_only_what_follows_it(log, pipeline, models):
    models.embedder.at_late_turn = lambda: 1 / 0
    with pytest.raises(ModelError, match="turn t20 "):
        pipeline.drain(log.store.heads(), Deadline(60))
    assert [len(candidates(log, space)) for space in ("orchard", "depot")] == [20, TURNS]

    models.embedder.at_late_turn = lambda: None
    pipeline.drain(log.store.heads(), Deadline(60))
    assert len(candidates(log, "orchard")) == TURNS


@pytest.mark.slow
def test_a_turn_that_hangs_while_worked_ahead_holds_up_no_other_space(log, pipeline, models):
    reached, released = threading.Event(), threading.Event()
    models.embedder.at_late_turn = lambda: (reached.set(), released.wait(60))
    try:
        while not reached.is_set():
            pipeline.extract(["orchard"], {})
        pipeline.drain({"depot": log.store.heads()["depot"]}, Deadline(30))
        assert len(candidates(log, "depot")) == TURNS
        assert len(candidates(log, "orchard")) <= 20
    finally:
        released.set()
