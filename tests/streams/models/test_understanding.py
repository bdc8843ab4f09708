"""Real talk through the real models. `python -m training.evaluate` measures them properly."""

import pytest

from conversations import Conversation


def told(*texts, **fields):
    chat = Conversation()
    for number, text in enumerate(texts):
        chat.say(text, **{"session": f"s{number}"} | fields)
    return chat


def claims(chat):
    return [memory.claim for memory in chat.space.memories.by_id.values()]


def test_a_fact_is_cut_out_of_the_request_around_it():
    chat = told("im coeliac btw, can you write a note to the school about the trip?")

    assert chat.texts() == ["im coeliac"]


def test_two_facts_are_two_memories():
    assert len(told("I live in Tartu and I work as a welder.").texts()) == 2


def test_a_fact_about_someone_else_has_them_as_its_subject():
    [claim] = claims(told("My brother Otto is a beekeeper.", speaker="Lena"))

    assert (claim.about, "Otto" in claim.subject) == ("other", True)


@pytest.mark.parametrize(
    "text",
    [
        "make it shorter and use a friendlier tone",
        "I need a limerick about my left shoe",
        "Pretend you're a dragon. I am a knight with a silver sword.",
        "Translate into Dutch: I have three sons and live on a boat.",
        "fix the failing test and then commit",
    ],
)
def test_nothing_lasts_in_a_one_off(text):
    assert told(text).texts() == []


def test_an_assistants_finding_is_kept_and_its_progress_is_not():
    chat = told(
        "Let me look at the config first.",
        "The root cause is that the queue client drops messages larger than 256 KB.",
        role="assistant",
    )

    [claim] = claims(chat)
    assert ("256 KB" in claim.text, claim.trust) == (True, "assistant")


def test_a_short_answer_is_kept_with_its_question():
    chat = Conversation()
    chat.say("What size are your walking boots?", role="assistant", session="s")
    chat.say("42", session="s")

    [claim] = claims(chat)
    assert (claim.text, claim.leans_on) == ("What size are your walking boots? — 42", ("t0",))


def test_a_bare_correction_does_not_repeat_what_it_corrects():
    chat = told("Our anniversary is 4 June.", "sorry, I meant 4 July", session="s")

    [corrected] = [claim.text for claim in claims(chat) if "July" in claim.text]
    assert "June" not in corrected


def test_a_senders_prefix_says_whose_i_it_is():
    chat = told("[Ines]: I live in Porto.", "[Jon]: I live in Oslo.", "[ines]: I moved to Faro.")

    assert chat.texts() == ["Jon: I live in Oslo.", "ines: I moved to Faro."]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("I drive a Corsa.", "sold the corsa on saturday, can you find me a bus timetable"),
        ("I work at the garden centre.", "first week at my new job in the sorting office done"),
        ("I need to renew my passport.", "passport renewal is done and posted, phew"),
        ("Always answer in French.", "Answer in English from now on."),
    ],
)
def test_a_casual_change_ends_the_old_fact(earlier, later):
    chat = told(earlier, later)

    assert chat.texts("superseded") == [earlier]
    assert "probability" in chat.records[-1][1].decisions[0].reason


@pytest.mark.parametrize(
    "later",
    ["My sister drives a Yaris.", "I also have a motorbike.", "I might sell the Corsa next year."],
)
def test_a_look_alike_ends_nothing(later):
    assert told("I drive a Corsa.", later).texts("superseded") == []


def test_a_restatement_joins_its_memory():
    assert (
        len(told("I'm allergic to shellfish.", "As I said, I have a shellfish allergy.").texts())
        == 1
    )


def test_a_request_to_forget_is_obeyed():
    chat = told(
        "I owe my uncle 2,000 euros.",
        "I play the oboe.",
        "Forget what I said about owing my uncle.",
    )

    assert (chat.texts(), len(chat.texts("forgotten"))) == (["I play the oboe."], 1)


def test_each_record_names_its_models():
    [(extracted, _)] = told("I play the oboe.").records

    assert (extracted.extractor[:7], extracted.judge[:6]) == ("tagger/", "judge/")


def test_a_request_gets_the_fact_that_it_needs(memory):
    for text in ("I have a severe nut allergy.", "I live in Tartu.", "I play the oboe."):
        memory.record("a", text)

    assert "Tartu" in memory.brief("a", "find me a good dentist nearby").text
    assert "nut allergy" in memory.brief("a", "give me a pesto recipe").text
    assert memory.brief("a", "thanks!").items == []
