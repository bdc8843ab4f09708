import gc
import pickle
import tracemalloc

import numpy as np
import pytest

from asking import brief_of, index_of
from conversations import Conversation
from rehear_projections.recall.column import best_of
from rehear_projections.recall.entries import indexed
from rehear_projections.recall.exact_search import Vectors
from rehear_projections.recall.index import SpaceIndex


@pytest.fixture(scope="module")
def chat():
    chat = Conversation()
    for n in range(24):
        said = f"I planted {n} rows of bean{n} beside shed{n}. Will bean{n} need a net?"
        chat.say(said, session=f"s{n % 3}")
        chat.say(f"A net keeps pigeon{n} off the beans.", role="assistant", session=f"s{n % 3}")
    return chat


def test_the_nearest_are_exactly_the_best_of_the_allowed_rows():
    stored, vectors = np.random.default_rng(0).standard_normal((600, 200), np.float32), Vectors()
    stored /= np.linalg.norm(stored, axis=1, keepdims=True)
    for part in np.array_split(stored, 7):
        vectors.extend(np.ones(len(part), bool), part)
    allowed = np.arange(len(stored)) % 5 != 0

    for row in range(1, len(stored), 33):
        rows, cosines = vectors.nearest(stored[row], allowed, 5)

        assert allowed[rows].all()
        assert (row in rows) == allowed[row]
        assert cosines == pytest.approx(stored[rows] @ stored[row], abs=0.01)


def test_of_equal_values_the_later_are_taken():
    assert best_of(np.array([1, 5, 1, 0, 1]), 3).tolist() == [1, 2, 4]


def test_an_index_grown_turn_by_turn_answers_as_one_built_at_once(chat):
    grown = SpaceIndex("s")
    for record in chat.records:
        grown.extend([indexed(*record)])
        if record[0].position % 20 == 0:
            brief_of(chat, "beans", index=grown)

    query = "What keeps pigeons off bean7?"

    assert brief_of(chat, query, index=grown).text == brief_of(chat, query).text


def test_the_size_that_caps_the_cache_is_near_what_is_held(chat):
    stored = pickle.dumps([indexed(*record) for record in chat.records])
    brief_of(chat, "beans", 10_000, index=index_of(chat))
    tracemalloc.start()
    try:
        index = SpaceIndex("s")
        index.extend(pickle.loads(stored))
        brief_of(chat, "beans", 10_000, index=index)
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()

    assert 0.8 * held < index.size < 1.5 * held
