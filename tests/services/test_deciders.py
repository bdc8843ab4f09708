import os

import pytest

from rehear import Policy
from rehear_projections.audit import projection
from rehear_streams.runtime.decide_runner import DecideRunner
from rehear_streams.runtime.embedded import decide_processes

TURNS = ["Our vet is Dr Ash.", "I keep bees.", "Our vet is Dr Roe.", "I keep bees."]


@pytest.fixture
def decided_here(memory, monkeypatch):
    """The spaces that this process goes on to decide, in a backlog that counts as long."""
    memory.record_many({"space": f"s{n}", "text": text} for n in range(6) for text in TURNS)
    memory.sync()
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(decide_processes, "_EVENTS_PER_CHILD", 1)
    monkeypatch.setattr(decide_processes, "_EVENTS_PER_SHARE", 1)
    spaces, real = set(), DecideRunner.batch

    def batch(self, names):
        made = real(self, names)
        spaces.update(record.space for record in made.records)
        return made

    monkeypatch.setattr(DecideRunner, "batch", batch)
    return spaces


@pytest.mark.slow
def test_a_child_decides_part_of_a_replay_as_the_parent_would(memory, decided_here):
    same = memory.replay()
    assert 0 < len(decided_here) < 6
    assert (same.added, same.removed, same.changed) == ([], [], [])

    other = memory.replay(Policy(reconcile={"supersede": False}))
    assert sorted(each.space for each in other.changed) == [f"s{n}" for n in range(6)]


def test_the_parent_does_what_a_dead_child_left(memory, decided_here, monkeypatch):
    monkeypatch.setattr(decide_processes, "_PROGRAM", "input(); raise SystemExit(1)")

    result = memory.replay()

    assert len(decided_here) == 6
    assert (result.changed, memory.generations()[-1].pending) == ([], 0)


@pytest.mark.slow
def test_the_audit_takes_a_backlog_in_parts_and_loses_nothing(memory, decided_here, monkeypatch):
    monkeypatch.setattr(projection, "_BATCH", 2)

    memory.promote(memory.replay().generation)

    assert memory.status().lag["audit"] == 0
    assert memory.sql("SELECT count(*) AS n FROM turns") == [{"n": 24}]
