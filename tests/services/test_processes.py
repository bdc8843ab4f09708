"""Real processes on one folder: killed, and side by side."""

import random
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from rehear import Rehear

WRITER = """
import itertools, sys
from rehear import Rehear

folder, name, count = sys.argv[1:]
with Rehear(folder) as memory:
    for n in itertools.islice(itertools.count(), int(count) or None):
        text = f"I own a boat called {name}x{n}."
        receipt = memory.record("s", text, id=f"{name}-{n}")
        print(receipt.ids[0], flush=True)
        if n % 3 == 0:
            assert text in memory.brief("s", f"{name}x{n}").text
        if n % 7 == 0:
            memory.sync()
"""

# Dies at one point between two commits, as no kill from outside could be timed to.
DIES_AT = """
import os, sys
from importlib import import_module
from rehear import Rehear

folder, module, owner, method, calls = sys.argv[1:]
owner = getattr(import_module(module), owner)
real, left = getattr(owner, method), [int(calls)]

def dying(*arguments):
    result = real(*arguments)
    left[0] -= 1
    return result if left[0] else os.kill(os.getpid(), 9)

setattr(owner, method, dying)
Rehear(folder).sync()
"""


@pytest.fixture(autouse=True)
def _every_claim_stands(tmp_path, monkeypatch):
    """So that each turn has a memory of its own, whatever the judge makes of the boats."""
    (tmp_path / "policy.toml").write_text(
        "[reconcile]\nchange_at = 2\nconflict_at = 2\nrestate_at = 2"
    )
    monkeypatch.setenv("REHEAR_POLICY", str(tmp_path / "policy.toml"))


def start(program, *arguments):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def assert_each_took_effect_once(folder, acknowledged):
    with Rehear(folder) as memory:
        memory.sync()
        turns = Counter(row["id"] for row in memory.sql("SELECT id FROM turns"))
        decided = Counter(row["turn_id"] for row in memory.sql("SELECT turn_id FROM decisions"))
        cited = Counter(turn for kept in memory.memories("s") for turn in kept.turn_ids)
    assert set(acknowledged) <= set(turns)
    assert set(turns.values()) == {1}
    assert turns == decided == cited


def test_acknowledged_turns_survive_kills_at_random_moments(folder):
    chance, acknowledged = random.Random(7), []
    for life in range(4):
        with start(WRITER, folder, f"w{life}", 0) as writer:
            lines = [writer.stdout.readline() for _ in range(chance.randint(2, 12))]
            time.sleep(chance.random() / 10)
            writer.kill()
            acknowledged += "".join([*lines, writer.stdout.read()]).split()
            assert writer.wait() == -9, writer.stderr.read()

    assert len(acknowledged) >= 8
    assert_each_took_effect_once(folder, acknowledged)


@pytest.mark.parametrize(
    "point",
    [
        "rehear_streams.runtime.embedded.log SqliteLog append_derived 1",
        "rehear_streams.runtime.embedded.log SqliteLog append_derived 2",
        "rehear_projections.recall.table EntryTable _create 1",
        "rehear_projections.recall.table EntryTable append 1",
        "rehear_projections.audit.projection Audit _add_batch 1",
    ],
    ids=["extracted", "decided", "table made", "rows written", "audit open"],
)
def test_a_kill_between_two_commits_repeats_nothing(memory, folder, point):
    turns = [{"space": "s", "text": f"I own a boat called x{n}."} for n in range(3)]
    receipt = memory.record_many(turns)

    with start(DIES_AT, folder, *point.split()) as dying:
        assert dying.wait() == -9, dying.stderr.read()

    assert_each_took_effect_once(folder, receipt.ids)


def test_several_processes_share_a_new_folder(folder):
    writers = [start(WRITER, folder, f"w{n}", 15) for n in range(3)]

    outputs = [writer.communicate() for writer in writers]

    assert [errors for _, errors in outputs] == [""] * 3
    acknowledged = [turn for printed, _ in outputs for turn in printed.split()]
    assert len(acknowledged) == 45
    assert_each_took_effect_once(folder, acknowledged)


def test_threads_share_one_memory(memory, folder):
    def write_and_read(n):
        receipt = memory.record("s", f"I own a boat called x{n}.")
        assert receipt.ids == memory.search("s", f"x{n}")[0].turn_ids
        return receipt.ids[0]

    with ThreadPoolExecutor(6) as threads:
        assert_each_took_effect_once(folder, list(threads.map(write_and_read, range(30))))
