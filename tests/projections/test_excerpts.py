"""A few turns of a space's records, read without the rest, say what the whole space says."""

import sqlite3
from contextlib import closing

import lancedb
import numpy as np
import pytest

from asking import index_of
from conversations import Conversation, default_models
from rehear_projections.filters import Where
from rehear_projections.recall.column import Column
from rehear_projections.recall.hits import Hit, HitBuilder, memory_quote
from rehear_projections.recall.large import records, writing
from rehear_projections.recall.large.excerpt import Excerpt
from rehear_projections.recall.large.records import SCHEMA, Records
from rehear_projections.recall.large.search_table import SearchTable
from rehear_projections.recall.merging import placed
from rehear_projections.recall.selection import Selection
from rehear_projections.recall.view import View
from rehear_projections.recall.visibility import State
from rehear_streams.domain.judgements import Verdict
from rehear_streams.domain.log_entries import Checkpoint, Settled
from rehear_streams.domain.memories import LATEST
from rehear_streams.text.brief_frame import Section
from stand_ins import LastWordJudge, WholeTurns

BICYCLE, EBIKE = "My bicycle is a Brompton.", "My electric bike came last week."
STOLEN = "My electric bike was stolen from outside the station."


@pytest.fixture
def judge():
    return LastWordJudge()


@pytest.fixture
def chat(judge):
    return Conversation(models=default_models()._replace(tagger=WholeTurns(), judge=judge))


@pytest.fixture
def stored(chat, tmp_path):
    """Writes what the conversation has decided, and gives its records with nothing parsed."""

    def store():
        batch = [
            Settled(Checkpoint(), extracted.model_dump_json(), decided.model_dump_json())
            for extracted, decided in chat.records
        ]
        writing.add(db, batch, SearchTable(tmp_path, lancedb.Session()), None)
        return Records(db)

    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(SCHEMA)
        yield store


def test_an_excerpt_of_every_turn_has_the_numbers_and_the_text_of_a_small_space(chat, stored):
    chat.say("I bought 3 hens from Mr Okafor yesterday.", session="2026-03-03", speaker="Ada")
    chat.say("Do the hens need a coop?", role="assistant")
    chat.say("Frost is due.", role="tool", source="web:weather", metadata={"bed": 1})
    chat.say("My van is red.", session="2026-03-03")
    chat.say("My van is blue.", session="2026-03-03")
    whole, excerpt = index_of(chat), Excerpt("s", stored(), range(5))

    columns = [name for name, held in vars(whole).items() if isinstance(held, Column)]
    for name in columns:
        assert getattr(excerpt, name).values.tolist() == getattr(whole, name).values.tolist(), name
    assert excerpt.turn_before.values.tolist() == [-1, -1, -1, 0, 3]
    assert [excerpt.entries[row] for row in range(len(excerpt.entries))] == whole.entries
    assert [excerpt.origins[turn] for turn in range(5)] == whole.origins
    assert excerpt.turns_with_metadata == whole.turns_with_metadata != {}


def test_a_turn_has_no_neighbour_in_place_of_one_that_was_left_out(chat, stored):
    for text in ("I keep bees.", "Frost is due.", "The gate sticks.", "Ada has a van."):
        chat.say(text, session="s")

    excerpt = Excerpt("s", stored(), [0, 2, 3])

    assert excerpt.turn_before.values.tolist() == [-1, -1, 1]
    assert excerpt.turn_after.values.tolist() == [-1, 2, -1]
    assert excerpt.turn_opens.values.tolist() == [True, False, False]


def test_a_view_parses_only_the_records_of_memories_that_may_have_ended(chat, stored, monkeypatch):
    for text in ("I keep bees.", "My van is red.", "The gate sticks.", "My van is blue."):
        chat.say(text)
    found, parsed, unpacked = stored(), [], records.unpacked
    monkeypatch.setattr(records, "unpacked", lambda body: parsed.append(body) or unpacked(body))

    view = View(Excerpt("s", found, range(3)), LATEST, chat.policy, None)

    assert view.states.tolist() == [State.CURRENT, State.OUTDATED, State.CURRENT]
    assert ["My van is" in unpacked(body) for body in parsed] == [True, True]


@pytest.mark.parametrize(
    ("sessions", "shown"),
    [(["a", "b"], [BICYCLE, EBIKE, STOLEN]), (["a"], [BICYCLE, EBIKE])],
)
def test_a_filter_is_applied_to_newer_memories_outside_the_excerpt(
    chat, judge, stored, sessions, shown
):
    judge.verdicts[BICYCLE, EBIKE] = judge.verdicts[EBIKE, STOLEN] = Verdict(0.1, restates=0)
    for text, session in ((BICYCLE, "a"), (EBIKE, "a"), (STOLEN, "b")):
        chat.say(text, session=session)

    selection = Selection(Where(session=sessions))
    view = View(Excerpt("s", stored(), [0]), LATEST, chat.policy, None, selection)

    assert [hit.quote.text for hit in HitBuilder(view).memory(0)] == shown


def test_a_memory_outside_the_excerpt_is_merged_with_other_spaces_by_its_vector(chat, stored):
    chat.say(BICYCLE)
    chat.say("I keep bees.")
    whole = index_of(chat)
    view = View(Excerpt("s", stored(), [0]), LATEST, chat.policy, None)
    bees = Hit(memory_quote(view, whole.memory(whole.entries[1].memory_id)), Section.MEMORIES)

    assert np.array_equal(placed(view, bees, 0).vector, whole.vectors.of(1))


@pytest.mark.parametrize(("ends", "links"), [(0.1, "doubts"), (0.6, "conflicts_with")])
def test_a_memory_folded_alone_names_one_that_was_said_again_with_a_link_to_it(
    chat, judge, stored, ends, links
):
    judge.verdicts[BICYCLE, EBIKE] = judge.verdicts[EBIKE, BICYCLE] = Verdict(ends, restates=0)
    for text in (BICYCLE, EBIKE, BICYCLE):
        chat.say(text)
    bicycle, ebike = chat.space.memories.by_id.values()

    folded = stored().by_id[ebike.id]

    assert getattr(folded, links) == (bicycle.id, bicycle.id)
    assert folded == ebike
