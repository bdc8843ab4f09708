import pytest

from rehear import InvalidInputError, NotFoundError


def texts(memory, space):
    return [kept.text for kept in memory.memories(space)]


def test_a_retraction_brings_back_what_it_had_displaced(memory, space):
    memory.remember(space, "Oslo", key="city", id="a")
    memory.remember(space, "Lima", key="city", id="b", source="import:crm")
    reached = memory.brief(space, "Which city?")
    memory.brief(space, "What is my blood type?")

    done = memory.retract(space, source="import:*")

    assert (done.turn_ids, done.brief_ids) == (["b"], [reached.id])
    assert memory.fact(space, "city").text == "Oslo"
    assert "Lima" not in memory.brief(space, "Which city did we have before?").text
    assert memory.sql("SELECT id, retracted FROM turns ORDER BY id", space=space) == [
        {"id": "a", "retracted": False},
        {"id": "b", "retracted": True},
    ]
    assert memory.why(space, turn_id="b").steps[0].outcome == "retracted"


def test_retracting_a_source_takes_its_passages_and_their_echoes(memory, space):
    page = {"role": "tool", "source": "web:tides.example.com", "session": "s"}
    memory.record(space, "The Skerry causeway floods at noon.", **page)
    memory.record(space, "So the Skerry causeway floods at noon.", role="assistant", session="s")
    assert memory.brief(space, "Skerry causeway").found

    memory.retract(space, source=page["source"])

    assert not memory.brief(space, "Skerry causeway").found


def test_a_memory_outlives_one_of_its_turns_with_what_people_did_to_it(memory, space):
    memory.record(space, "I keep bees.", id="a", session="one")
    memory.record(space, "I keep bees.", id="b", session="two")
    memory.pin(space, memory.memories(space)[0].id)

    memory.retract(space, session="one")

    assert [(m.turn_ids, m.pinned) for m in memory.memories(space)] == [(["b"], True)]


def test_an_erased_turn_is_gone_and_cannot_come_back(memory, space):
    memory.record(space, "I keep bees.", id="a")
    memory.record(space, "My diagnosis is zorblaxia.", id="b", speaker="Quentin")
    carried = memory.brief(space, "my diagnosis")

    receipt = memory.erase(space, turn_id="b")
    memory.record(space, "My diagnosis is zorblaxia.", id="b")

    assert texts(memory, space) == ["I keep bees."]
    everything = "SELECT t::TEXT FROM turns t UNION ALL SELECT d::TEXT FROM decisions d"
    assert "zorblaxia" not in str(memory.sql(everything, space=space)) + receipt.model_dump_json()
    with pytest.raises(NotFoundError):
        memory.served(space, carried.id)
    assert {s.state for s in receipt.stores if s.store.startswith(("log", "recall", "audit"))} == {
        "erased"
    }
    assert memory.verify(space, receipt.id).id == memory.erase(space, turn_id="b").id == receipt.id


def test_erasing_a_memory_erases_each_turn_that_said_it(memory, space):
    memory.record_many({"space": space, "text": t} for t in ["I keep bees."] * 2 + ["I sell jam."])

    memory.erase(space, memory_id=memory.memories(space)[0].id)

    assert memory.sql("SELECT text FROM turns", space=space) == [{"text": "I sell jam."}]


def test_the_receipt_names_the_turns_that_repeat_the_erased_words(memory, space):
    memory.record(space, "My pet tortoise is called Marzipan.", id="a", session="s")
    memory.record(space, "Your pet tortoise: Marzipan.", id="b", session="s", role="assistant")
    memory.record(space, "notes.txt: My pet tortoise is called Marzipan.", id="c", role="tool")

    receipt = memory.erase(space, turn_id="a")

    assert receipt.repeated_in == ["b", "c"]
    assert [item.turn_ids for item in memory.search(space, "pet tortoise")] == [["c"]]


def test_an_erased_space_starts_afresh_and_no_other_is_touched(memory, space):
    for name in (space, space + "2"):
        memory.record(name, "I keep bees.", id="a")
        memory.brief(name, "bees")

    memory.erase(space, everything=True)

    assert memory.sql("FROM turns UNION ALL BY NAME FROM briefs", space=space) == []
    memory.record(space, "I keep goats.", id="a")
    assert (texts(memory, space), texts(memory, space + "2")) == (
        ["I keep goats."],
        ["I keep bees."],
    )


@pytest.mark.parametrize("which", [{}, {"turn_id": "a", "everything": True}, {"session": ""}])
def test_an_erasure_must_name_exactly_one_thing(memory, space, which):
    with pytest.raises(InvalidInputError):
        memory.erase(space, **which)


def test_erasing_what_is_not_there_is_an_error_and_not_a_receipt(memory, space):
    with pytest.raises(NotFoundError, match="turn_id"):
        memory.erase(space, turn_id="typo")
    with pytest.raises(NotFoundError, match="erasure_id"):
        memory.verify(space, "e_typo")
