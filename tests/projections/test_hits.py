import re

import pytest

from asking import brief_of, index_of
from conversations import FIRST_DAY, Conversation, default_models
from rehear_projections.recall import fates
from rehear_projections.recall.query import read_query
from rehear_projections.recall.visibility import State
from rehear_streams.domain.candidates import Claim
from rehear_streams.domain.judgements import Verdict
from rehear_streams.domain.memories import LATEST
from rehear_streams.domain.tags import Tags
from stand_ins import LastWordJudge


class Marked:
    """Its claims are the given phrases, wherever they occur."""

    name = "marked"

    def __init__(self, *phrases):
        self._phrases = re.compile("|".join(map(re.escape, phrases)))

    def tag(self, turn, before):
        return Tags(
            [
                Claim(start=m.start(), end=m.end(), text=m[0], trust="user", score=1, change=1)
                for m in self._phrases.finditer(turn.text)
            ]
        )


def told(*turns, phrases, verdicts=()):
    judge = LastWordJudge()
    judge.verdicts.update(verdicts)
    chat = Conversation(models=default_models()._replace(tagger=Marked(*phrases), judge=judge))
    for turn in turns:
        chat.say(turn)
    return chat


@pytest.mark.parametrize(
    "sentence",
    [
        "Oh and I keep bees, but I sell no honey, lol.",
        "I keep bees, which scares the postman half to death.",
        "Against all sensible advice I keep bees and I sell no honey.",
    ],
)
def test_a_question_gets_the_sentence_just_as_it_was_said(sentence):
    chat = told(sentence, phrases=["I keep bees", "I sell no honey"])

    [heading, line] = brief_of(chat, "Which bees do I keep?").text.splitlines()

    assert heading == "Memories:"
    assert line.endswith(f"user: {sentence}")


def test_no_joining_word_is_left_hanging_beside_a_fact_that_has_ended():
    turns = "I keep bees and I drive a Panda.", "I drive a Golf."
    chat = told(*turns, phrases=["I keep bees", "I drive a Panda.", "I drive a Golf."])

    assert brief_of(chat, "Which bees do I keep?").hits[0].quote.text == "I keep bees"


def test_a_shorter_restatement_with_a_reason_does_not_displace_the_first_wording():
    first, again = "I am allergic to cockroaches and to mice", "since I am allergic"
    turns = f"{first}.", f"No pets, {again}."
    chat = told(*turns, phrases=[first, again], verdicts={(first, again): Verdict(0, 0.9)})

    assert len(chat.texts("active")) == 1
    assert first in brief_of(chat, "What am I allergic to?").text


@pytest.mark.parametrize(
    ("later", "is_shown"),
    [("The panel said yes on Friday.", True), ("I applied to five adoption agencies.", False)],
)
def test_a_superseded_answer_is_shown_as_outdated_unless_its_successor_answers(later, is_shown):
    earlier = "I applied to three adoption agencies."
    chat = told(earlier, phrases=[earlier, later], verdicts={(earlier, later): Verdict(0.95, 0)})
    chat.say(later)

    text = brief_of(chat, "How many adoption agencies am I applying to?").text

    assert later in text
    assert (f"(outdated): {earlier}" in text) == (earlier in text) == is_shown


def test_a_reply_that_recites_an_ended_fact_afterwards_is_not_shown_as_true():
    old, new = "Our parcels go by Hermes.", "Our parcels go by Yodel."
    chat = told(old, new, phrases=[old, new])
    chat.say("As I recall, your parcels go by Hermes", role="assistant")
    chat.say("Parcels that go abroad need a customs form", role="assistant")

    states = index_of(chat).states.seen_from(LATEST).tolist()

    assert states == [State.OUTDATED, State.CURRENT, State.OUTDATED, State.CURRENT]


@pytest.mark.parametrize(
    ("text", "is_request"),
    [("I spoke of a concert. Did I go alone?", False), ("I am off to a concert. Any tips?", True)],
)
def test_a_question_about_the_past_may_follow_a_statement(text, is_request):
    assert read_query(text, [], FIRST_DAY, lambda _: None).is_request == is_request


@pytest.mark.parametrize("who", ["I'm", "im", "ive been", "weve been"])
def test_a_question_is_about_its_asker_with_or_without_the_apostrophe(who):
    query = read_query(f"who feeds the hens when {who} away", [], FIRST_DAY, lambda _: None)
    assert not query.may_be_general


def test_the_rest_of_a_sentence_that_is_shown_alone_does_not_open_with_a_comma():
    chat = told("My uncle Ivo, a keen angler from Split, wants a toast.", phrases=["My uncle Ivo"])

    brief = brief_of(chat, "Who is a keen angler from Split?", budget=22)

    assert [hit.item().text for hit in brief.hits] == ["a keen angler from Split, wants a toast."]
    assert brief.text.endswith("user: a keen angler from Split, wants a toast.")


def test_only_the_latest_rows_with_its_words_share_the_fate_of_an_ended_fact(monkeypatch):
    monkeypatch.setattr(fates, "MOST_RESTATEMENTS", 3)
    old, new = "Our parcels go by Hermes.", "Our parcels go by Yodel."
    chat = told(old, "The gate sticks.", phrases=[old, new])
    for _ in range(5):
        chat.say("As I recall, your parcels go by Hermes", role="assistant")
    chat.say(new)

    states = index_of(chat).states.seen_from(LATEST).tolist()

    assert states[2:-1] == [State.CURRENT] * 2 + [State.OUTDATED] * 3


def test_a_question_that_names_someone_known_is_not_cut_short_as_general_knowledge():
    facts = [f"Wilhelmina {does}" for does in ("rows", "knits", "sings", "fences", "bakes")]
    chat = told(
        *facts, phrases=facts, verdicts={(a, b): Verdict(0, 0) for a in facts for b in facts}
    )

    text = brief_of(chat, "What pastime has Wilhelmina?").text

    assert all(fact in text for fact in facts)


def test_a_memory_said_again_in_the_same_words_is_quoted_once():
    turns = ["I keep bees.", "i keep bees!"]

    assert brief_of(told(*turns, phrases=turns), "Which bees do I keep?").text.count("bees") == 1
