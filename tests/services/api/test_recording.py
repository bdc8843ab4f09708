from datetime import UTC, datetime

import pytest

from rehear import InvalidInputError, Turn


def turns_of(memory, space):
    return memory.sql('SELECT id, text FROM turns ORDER BY "at", id', space=space)


def test_a_turn_keeps_every_field(memory, space):
    fields = {
        "id": "t17",
        "session": "s2",
        "role": "tool",
        "speaker": "Crawler",
        "source": "web:docs.example.com",
    }
    receipt = memory.record(
        space, "Line one.\nLine two.", at="2026-03-02T10:00:00+01:00", metadata={"n": 1}, **fields
    )

    [row] = memory.sql("SELECT * FROM turns", space=space, after=receipt.token)
    assert receipt.ids == ["t17"]
    assert row["text"] == "Line one.\nLine two."
    assert row["at"] == datetime(2026, 3, 2, 9, tzinfo=UTC)
    assert row["metadata"] == '{"n":1}'
    assert {name: row[name] for name in fields} == fields


def test_record_many_takes_any_iterable_of_dicts_and_turns(memory, space):
    given = [{"space": space, "text": "First.", "id": "a"}, Turn(space=space, text="Second.")]

    receipt = memory.record_many(turn for turn in given)

    assert len(receipt.ids) == 2
    assert {row["id"] for row in turns_of(memory, space)} == set(receipt.ids)
    assert memory.record_many([]).ids == []


def test_an_id_sent_again_changes_nothing(memory, space):
    for _ in range(2):
        memory.record(space, "I keep bees.", id="a")

    assert turns_of(memory, space) == [{"id": "a", "text": "I keep bees."}]
    assert [m.turn_ids for m in memory.memories(space)] == [["a"]]


def test_an_id_sent_again_with_other_text_is_a_conflict(memory, space):
    memory.record(space, "I keep bees.", id="a")
    memory.record(space, "I keep goats.", id="a")

    assert turns_of(memory, space) == [{"id": "a", "text": "I keep bees."}]
    assert "goats" not in memory.brief(space, "Do I keep goats?").text
    conflicts = memory.sql("SELECT turn_id FROM decisions WHERE outcome = 'conflict'", space=space)
    assert conflicts == [{"turn_id": "a"}]
    assert memory.status().spaces[space].conflicts == 1


def test_a_turn_off_the_record_is_not_kept(memory, space):
    memory.record(space, "I keep bees.", id="a")
    receipt = memory.record(space, "I am leaving my job.", id="b", off_record=True)

    assert receipt.ids == ["b"]
    assert [row["id"] for row in turns_of(memory, space)] == ["a"]


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("text", ""),
        ("text", " \n"),
        ("text", 7),
        ("text", "\ud800"),
        ("text", "é" * (1 << 19) + "x"),
        ("space", ""),
        ("space", "s" * 513),
        ("role", "robot"),
        ("at", "last Tuesday"),
        ("at", "03/02/2026"),
        ("at", 2026),
        ("at", "0001-01-01T00:00:00+05:00"),
        ("metadata", ["a"]),
        ("metadata", {"a": float("nan")}),
        ("metadata", {"a": object()}),
        ("metadata", {"a": "x" * 70_000}),
        ("metadata", nested(40)),
        ("sesion", "s1"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_bad_input_names_its_field(memory, space, field, value):
    with pytest.raises(InvalidInputError, match=rf"^{field}: "):
        memory.record(**{"space": space, "text": "Fine.", field: value})


def test_one_bad_turn_among_many_is_named_and_none_is_recorded(memory, space):
    turns = [{"space": space, "text": "Fine."}, {"space": space, "text": "Private.", "role": "x"}]

    with pytest.raises(InvalidInputError, match=r"turns\[1\]\.role") as refusal:
        memory.record_many(turns)

    assert "Private" not in str(refusal.value)
    assert turns_of(memory, space) == []


def test_a_turn_of_exactly_one_mebibyte_is_findable_to_its_end(memory, space):
    ending = "The spare key is under the zinc bucket."
    text = ("Nothing to report here. " * 50_000)[: (1 << 20) - len(ending) - 1] + "\n" + ending
    memory.record(space, text)

    assert ending in memory.brief(space, "zinc bucket").text


def test_a_token_from_elsewhere_is_refused(memory, space):
    with pytest.raises(InvalidInputError, match=r"^after: "):
        memory.brief(space, "anything", after="not-a-token")


def test_status_counts_a_spaces_turns_and_memories(memory, space):
    memory.record_many({"space": space, "text": text} for text in ["I keep bees.", "Thanks!"])
    memory.sync()

    counts = memory.status().spaces[space]
    assert (counts.turns, counts.pending, counts.memories) == (2, 0, {"active": 1})
