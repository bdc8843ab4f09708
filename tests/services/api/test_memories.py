from datetime import UTC, datetime

import pytest

from rehear import InvalidInputError, NotFoundError


def test_a_restatement_joins_its_memory(memory, space):
    memory.record(space, "Hello! I keep bees.", id="a", at="2024-05-06")
    memory.record(space, "i keep bees!", id="b", at="2024-06-06")

    [kept] = memory.memories(space)

    assert (kept.text, kept.turn_ids) == ("I keep bees.", ["a", "b"])
    assert (kept.status, kept.trust) == ("active", "user")


def test_a_key_holds_one_value(memory, space):
    old = memory.remember(space, "eu-west-1", key="region", at="2024-01-01")
    new = memory.remember(space, "us-east-2", key="region", at="2024-03-01")

    [superseded] = memory.memories(space, status="superseded")
    assert memory.fact(space, "region") == new
    assert memory.fact(space, "region", as_of="2024-02-01").id == old.id
    assert (superseded.id, superseded.superseded_by) == (old.id, new.id)
    assert superseded.valid_to == datetime(2024, 3, 1, tzinfo=UTC)
    brief = memory.brief(space, "Which region?").text
    assert "region: us-east-2" in brief
    assert "eu-west-1" not in brief


def test_a_question_about_the_past_gets_the_old_value_marked(memory, space):
    memory.remember(space, "eu-west-1", key="region", at="2024-01-01")
    memory.remember(space, "us-east-2", key="region", at="2024-03-01")

    brief = memory.brief(space, "Which region did we have before?")

    assert {(i.text, i.outdated) for i in brief.items} == {
        ("region: eu-west-1", True),
        ("region: us-east-2", False),
    }
    assert "(outdated): region: eu-west-1" in brief.text


def test_a_key_is_looked_up_exactly(memory, space):
    memory.remember(space, "one", key="a_b")

    assert [memory.fact(space, key) for key in ("a-b", "A_B", "a%", "a_b ")] == [None] * 4


def test_known_at_shows_what_had_been_told(memory, space):
    first = memory.remember(space, "Oslo", key="city", at="2024-01-01")
    memory.remember(space, "Lima", key="city", at="2024-02-01")

    assert memory.fact(space, "city", known_at=first.learned_at).text == "Oslo"


def test_a_memory_expires(memory, space):
    memory.remember(space, "The lift is broken.", at="2024-01-01", expires="2024-01-08")

    assert memory.brief(space, "Is the lift broken?", as_of="2024-01-07").found
    assert not memory.brief(space, "Is the lift broken?").found
    assert [m.text for m in memory.memories(space, status="expired")] == ["The lift is broken."]


def test_a_pin_leads_a_brief_without_a_query(memory, space):
    memory.remember(space, "Never deploy on a Friday.", pin=True, at="2020-01-01")
    memory.record(space, "I keep bees.")

    assert memory.brief(space).items[0].text == "Never deploy on a Friday."


def test_remembering_under_a_taken_id_says_so(memory, space):
    first = memory.remember(space, "Oslo", key="city", id="a")

    assert memory.remember(space, "Oslo", key="city", id="a") == first
    with pytest.raises(InvalidInputError, match=r"^id: "):
        memory.remember(space, "Lima", key="city", id="a")


def test_why_gives_the_turns_and_decisions(memory, space):
    memory.record(space, "Hello! I keep bees.", id="a", speaker="Ada", at="2024-05-06")
    memory.record(space, "I keep bees.", id="b", speaker="Ada", at="2024-06-06")
    [kept] = memory.memories(space)

    why = memory.why(space, kept.id)

    assert why.memory == kept
    assert [(s.turn_id, s.start, s.end, s.outcome) for s in why.steps] == [
        ("a", 7, 19, "accepted"),
        ("b", 0, 12, "merged"),
    ]
    assert kept.id in why.steps[1].reason


def test_why_names_what_a_memory_replaced(memory, space):
    old = memory.remember(space, "Oslo", key="city")
    new = memory.remember(space, "Lima", key="city")

    assert memory.why(space, new.id).replaced == [old.id]
    with pytest.raises(NotFoundError):
        memory.why(space + "-other", new.id)
