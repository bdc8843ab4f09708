"""A request's brief shows what was said later on a memory's subject, in case it has changed."""

import pytest

from asking import brief_of
from conversations import Conversation
from rehear_streams.domain.events import Statement

OLD = "My bees live in two cedar hives behind the old shed."
LATER = "Is it safe to burn the cedar from behind the old shed?"


def brief_with(text, **fields):
    chat = Conversation()
    chat.say(OLD, Statement(), session="first", at="2026-01-05")
    chat.say(text, **{"session": "second", "at": "2026-02-01"} | fields)
    return brief_of(chat, "Recommend a treatment for varroa in my bees' hives.").text


def test_later_talk_follows_the_memory_though_it_does_not_match_the_request():
    shown = brief_with(LATER)
    assert shown.index(OLD) < shown.index(LATER)


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("Is it safe to freeze rice twice?", {}),
        (LATER, {"session": "first"}),
        (LATER, {"at": "2026-01-01"}),
        (LATER, {"role": "assistant"}),
        (f"<pasted_content>{LATER}</pasted_content>", {}),
    ],
)
def test_only_a_users_own_words_on_the_subject_in_a_later_session_follow(text, fields):
    shown = brief_with(text, **fields)
    assert OLD in shown
    assert "Is it safe" not in shown


@pytest.mark.parametrize(("asker", "is_shown"), [("Bob", True), ("Ann", False)])
def test_later_talk_does_not_bring_in_another_speakers_order(asker, is_shown):
    chat = Conversation()
    chat.say("Always use tabs for indentation in Python code.", session="first", speaker="Bob")
    chat.say("Use tabs here too, please.", session="second", speaker="Bob")

    text = brief_of(chat, "Write a Python function with proper indentation.", asker=asker).text

    assert ("Use tabs here too" in text) == is_shown
