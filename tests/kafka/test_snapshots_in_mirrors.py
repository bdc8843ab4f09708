"""A worker keeps its snapshots beside its mirror, and an erasure from elsewhere removes them."""

from contextlib import closing
from datetime import UTC, datetime

from kafka_cheap import cheap_models
from rehear_streams.deadline import NEVER
from rehear_streams.domain.chains import START
from rehear_streams.domain.events import HistoryRevised, Origin, Statement, Turn
from rehear_streams.policy import Policy
from rehear_streams.runtime.locks import FairLock
from rehear_streams.runtime.pipeline import Pipeline
from rehear_streams.runtime.store import snapshots
from rehear_streams.stages.admit import Arrival, admit

NOW = datetime(2026, 3, 2, tzinfo=UTC)


def test_a_worker_goes_on_from_its_snapshots_until_an_erasure(open_log, tmp_path, monkeypatch):
    monkeypatch.setattr(snapshots, "FIRST_AT", 1)
    monkeypatch.setattr(snapshots, "EVERY", 1)
    log, models, policy = open_log(), cheap_models(Policy(), None), Policy()
    for name in ("bees", "goats"):
        turn = Turn(space="s", text=name)
        log.append([admit(turn, Arrival(name, NOW), policy.redact, Statement(key="stock"))])
        with closing(Pipeline(log, FairLock(tmp_path / "stages"), models, policy, 1)) as restarted:
            restarted.drain(log.store.heads(), NEVER)
        for stream in ("candidates", "decisions"):
            saved = log.store.snapshots.open(stream, "s", 1, START)
            assert saved.position == log.store.head("events", "s")
    decided = [each.decided for each in log.store.settled_in("s", 1, START, 9)]
    assert [each.decisions[0].outcome for each in decided] == ["accepted", "superseded"]

    origin = Origin(id="e", at=NOW, recorded_at=NOW)
    open_log().append([HistoryRevised(space="s", origin=origin, erased=["bees"])])
    log.reach(log.broker.ends(log.layout.partitions_of("events")))
    log.store.revisions.purge(log.store.revisions.unpurged())

    assert list(tmp_path.glob("snapshots/*/*")) == []
