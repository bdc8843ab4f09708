import pyarrow.parquet as pq
import pytest

from rehear import NotFoundError


def test_why_tells_what_replaced_a_memory_and_in_whose_words(memory, space):
    old = memory.remember(space, "Oslo", key="city")
    new = memory.remember(space, "Lima", key="city")

    why = memory.why(space, old.id)

    assert why.memory.superseded_by == new.id
    assert [(s.quote, s.outcome, s.memory_id) for s in why.steps] == [
        ("Oslo", "accepted", old.id),
        ("Lima", "superseded", new.id),
    ]
    assert {step.policy for step in why.steps} == {memory.generations()[0].policy_id}


@pytest.mark.parametrize(
    ("role", "text", "reason"),
    [("user", "Hello!", "greeting"), ("tool", "The bridge is shut.", "tool output")],
)
def test_why_tells_why_a_turn_was_not_remembered(memory, space, role, text, reason):
    memory.record(space, text, id="a", role=role)

    why = memory.why(space, turn_id="a")

    assert why.memory is None
    assert [(step.outcome, reason in step.reason) for step in why.steps] == [("rejected", True)]
    assert memory.why(space, "a") == why


def test_a_brief_is_printed_again_byte_for_byte_after_the_memory_has_changed(memory, space):
    kept = memory.remember(space, "J'élève des abeilles 🐝.")
    brief = memory.brief(space, "abeilles")
    memory.forget(space, kept.id)

    served = memory.served(space, brief.id)

    assert (served.text, served.memory_ids) == (brief.text, [kept.id])
    with pytest.raises(NotFoundError):
        memory.served(space + "2", brief.id)


def test_the_views_are_exported_as_parquet(memory, space, tmp_path):
    for name in (space, space + "2"):
        memory.remember(name, "I keep bees.")

    files = memory.export_parquet(tmp_path / "out", space=space)

    counts = {file.stem: pq.read_table(file).num_rows for file in files}
    assert counts == dict.fromkeys(
        ["turns", "candidates", "decisions", "memories", "provenance"], 1
    ) | {"briefs": 0}
    assert pq.read_table(files[0]).to_pylist() == memory.sql("FROM turns", space=space)
