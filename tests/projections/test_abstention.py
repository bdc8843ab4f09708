from pathlib import Path

import pytest

from asking import brief_of
from conversations import Conversation

LINES = Path(__file__).with_name("answerable.txt").read_text().splitlines()
CASES = [line.split(" :: ") for line in LINES if not line.startswith("#")]


def found(said, query):
    chat = Conversation()
    for turn in said.split(" | "):
        text = turn.removeprefix("assistant: ")
        chat.say(text, role="user" if text == turn else "assistant", session="s")
    return brief_of(chat, query).found


@pytest.mark.parametrize(("label", "least"), [("yes", 0.88), ("no", 0.85)])
def test_found_agrees_with_most_labels(label, least):
    cases = [(said, query) for labelled, said, query in CASES if labelled == label]

    wrong = [case for case in cases if found(*case) != (label == "yes")]

    assert len(wrong) <= (1 - least) * len(cases), wrong


def test_a_shared_frame_is_not_an_answer():
    assert not found("My favourite season is autumn.", "What is my favourite song?")
    assert found("My favourite season is autumn.", "What is my favourite time of year?")


def test_a_question_is_found_once_it_is_answered():
    asked, query = "assistant: Which locker is yours?", "Which locker is mine?"

    assert not found(f"{asked} | one moment", query)
    assert found(f"{asked} | 114, by the showers", query)


def test_a_question_is_found_by_what_it_lets_slip_or_when_asked_about():
    assert found("Which chain oil suits my Brompton bicycle?", "What bicycle do I ride?")
    assert found("How deep is Lake Ohrid?", "Which lake did I ask about?")


def test_a_query_about_nothing_in_particular_finds_any_memory_but_no_small_talk():
    assert found("I keep bees.", "What do you know about me?")
    assert not found("hello, just passing by", "What do you know about me?")


def test_a_participle_is_no_missing_thing():
    assert found("Visitors to the dairy must wear boots.", "What is expected at the dairy?")


def test_a_promise_to_answer_later_is_no_answer():
    assert not found(
        "assistant: What is your hourly rate? | I'll get back to you", "What is my rate?"
    )


def test_an_identifier_finds_the_tool_output_that_holds_it():
    chat = Conversation()
    chat.say("/** Retries thrice. */ export function fetchTariff(zone) {", role="tool")

    assert "thrice" in brief_of(chat, "What does the header above fetchTariff promise?").text
    assert not brief_of(chat, "What does the header above fetchRefund promise?").found
