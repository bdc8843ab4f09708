"""Random histories of a key: the fold, recall and the SQL view tell one story."""

import uuid
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations import Conversation
from rehear import Rehear
from rehear_streams.domain.memories import Viewpoint

histories = st.lists(st.tuples(st.integers(1, 9), st.sampled_from("xyz")), min_size=1, max_size=9)


def day(number):
    return datetime(2024, 1, number, tzinfo=UTC)


@given(histories)
@settings(max_examples=150)
@pytest.mark.slow
def test_a_key_holds_the_value_last_said_whatever_the_order_of_arrival(history):
    chat = Conversation()
    for number, value in history:
        chat.state(value, key="k", at=day(number))

    for asked in range(1, 10):
        said = sorted((entry for entry in history if entry[0] <= asked), key=lambda e: e[0])
        assert chat.texts(viewpoint=Viewpoint(as_of=day(asked))) == [v for _, v in said[-1:]]


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    with Rehear(tmp_path_factory.mktemp("histories")) as opened:
        yield opened


@given(history=histories, expiring=st.sampled_from("xyz"))
@settings(max_examples=8)
@pytest.mark.slow
def test_the_sql_view_agrees_with_recall(memory, history, expiring):
    space = uuid.uuid4().hex
    for number, value in history:
        expires = day(20) if value == expiring else None
        memory.remember(space, value, key="k", at=day(number), expires=expires)

    recalled = sorted(memory.memories(space, status=None), key=lambda kept: kept.id)

    assert memory.sql("FROM memories ORDER BY id", space=space) == [dict(m) for m in recalled]
