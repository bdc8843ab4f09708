import pytest

from following import Follower
from rehear import InvalidInputError


@pytest.fixture
def follower(space):
    return Follower(space)


def test_the_feed_tells_what_happened_in_order_and_resumes_from_any_change(memory, space, follower):
    assert follower.catch_up(memory) == []
    memory.remember(space, "Oslo", key="city")
    lima = memory.remember(space, "Lima", key="city")
    memory.pin(space, lima.id)
    memory.forget(space, lima.id)

    assert follower.catch_up(memory) == [
        ("added", "Oslo"),
        ("superseded", "Oslo"),
        ("added", "Lima"),
        ("updated", "Lima"),
        ("removed", lima.id),
    ]
    assert follower.seen[1].memory.superseded_by == lima.id
    for number, change in enumerate(follower.seen, 1):
        page = memory.changes(space, after=change.token, limit=2)
        assert (page.changes, page.more) == (follower.seen[number : number + 2], number < 3)
    assert memory.changes(space, after=follower.token).token == follower.token


@pytest.mark.parametrize("verb", ["retract", "erase"])
def test_taking_a_turn_back_removes_its_memory_and_revives_the_last(memory, space, follower, verb):
    memory.remember(space, "Rex", key="dog")
    memory.remember(space, "Oslo", key="city")
    lima = memory.remember(space, "Lima", key="city")
    follower.catch_up(memory)

    getattr(memory, verb)(space, turn_id=lima.turn_ids[0])

    assert sorted(follower.catch_up(memory)) == [("added", "Oslo"), ("removed", lima.id)]
    for token in (None, *(change.token for change in follower.seen)):
        assert "Lima" not in memory.changes(space, after=token).model_dump_json()


def test_erasing_a_whole_space_resets_the_consumer(memory, space, follower):
    memory.remember(space, "Oslo", key="city", id="t1")
    follower.catch_up(memory)

    memory.erase(space, everything=True)
    memory.remember(space, "Lima", key="city", id="t1")

    assert follower.catch_up(memory) == [("reset", None), ("added", "Lima")]


def test_a_token_holds_only_for_the_feed_that_gave_it(memory, space):
    receipt = memory.record(space, "Thanks.")
    token = memory.changes(space).token

    for name, after in [(f"{space}2", token), (space, receipt.token), (space, token[:-2])]:
        with pytest.raises(InvalidInputError, match="after: must be a token that `changes` gave"):
            memory.changes(name, after=after)
