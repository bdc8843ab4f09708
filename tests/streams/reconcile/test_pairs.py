"""What a second claim does to a first, over the pairs in the files beside this one."""

from datetime import timedelta
from pathlib import Path

import pytest

from hearing import FIRST_DAY


def pairs(name):
    lines = (Path(__file__).parent / "pairs" / f"{name}.txt").read_text("utf-8").splitlines()
    return [tuple(line.split(" | ")) for line in lines if not line.startswith("#")]


@pytest.mark.parametrize(("first", "second"), pairs("changes"))
def test_a_change_supersedes_whichever_arrives_first(listen, first, second):
    in_order, late = listen(first, second), listen(second)
    late.say(first, at=FIRST_DAY - timedelta(days=1))

    for hearing in (in_order, late):
        assert (hearing.texts("superseded"), hearing.texts()) == ([first], [second])


@pytest.mark.parametrize(("first", "second"), pairs("corrections"))
def test_a_correction_supersedes_what_was_just_said(listen, first, second):
    assert listen(first, second, session="one").texts() == [second]


@pytest.mark.parametrize(("first", "second"), pairs("look_alikes"))
def test_look_alikes_coexist(listen, first, second):
    assert listen(first, second).texts() == [first, second]


@pytest.mark.parametrize(("first", "second"), pairs("restatements"))
def test_a_restatement_adds_its_source(listen, first, second):
    (memory,) = listen(first, second).space.memories.by_id.values()

    assert [saying.claim.text for saying in memory.sayings] == [first, second]


def test_anothers_switch_corrects_nothing_that_was_just_said(listen):
    hearing = listen()
    said = ["We bank with Monzo.", "Acme switched from Monzo to Starling."]
    for text in said:
        hearing.say(text, session="s")

    assert hearing.texts() == said
