"""Changes that no rule reads, and that are superseded on the weight of their evidence."""

from datetime import timedelta

import pytest

from hearing import FIRST_DAY, Hearing

OLD, NEW = (
    "A small cappuccino is £2.90.",
    "we've nudged the small cappuccino up to £3.20, milk prices",
)
RULES_ALONE = {"change_at": 2}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (OLD, NEW),
        ("Bronwen maintains the tide tables.", "Bronwen handed the tide tables over to Anselm."),
        ("The sloop's name is Grey Petrel.", "Grey Petrel has been renamed Fair Isle."),
        ("Lenses go to Corbin Optical.", "We send lenses to Vistaline now."),
        ("The jury deliberates on Mondays.", "Deliberations have moved to Fridays for good."),
        ("The dishwasher is broken.", "Dishwasher's been repaired at last."),
    ],
)
def test_a_change_that_the_rules_miss_supersedes_whichever_arrives_first(listen, first, second):
    late = listen(second)
    late.say(first, at=FIRST_DAY - timedelta(days=1))

    assert listen(first, second, **RULES_ALONE).texts() == [first, second]
    assert listen(first, second).texts() == late.texts() == [second]


def test_the_reason_gives_the_chance_and_the_evidence(listen):
    (decision,) = listen(OLD).say(NEW).decisions

    assert "it reads as a change (0." in decision.reason
    assert "nothing else differs" in decision.reason


def test_a_chance_between_the_thresholds_links_and_one_below_does_not(listen):
    (linked,) = listen(OLD, **RULES_ALONE).say(NEW).decisions
    (apart,) = listen(OLD, conflict_at=2).say(NEW).decisions

    assert (linked.outcome, len(linked.conflicts_with)) == ("accepted", 1)
    assert (apart.outcome, apart.conflicts_with) == ("accepted", ())


@pytest.mark.parametrize(
    "second",
    [
        "we've nudged the large cappuccino up to £3.20, milk prices",
        "we've nudged the small cappuccino up to £3.20 for takeaways",
        "we might nudge the small cappuccino up to £3.20",
        "Dev says they nudged the small cappuccino up to £3.20",
        "we never put the small cappuccino up to £3.20",
        "we never hoicked the small cappuccino up to £3.20",
        "we never nudged the small cappuccino up to £3.20",
    ],
)
def test_one_word_that_makes_it_another_case_keeps_both(listen, second):
    assert listen(OLD, second).texts() == [OLD, second]


def test_an_assistant_does_not_outweigh_the_user(listen):
    hearing = listen(OLD)
    hearing.say(NEW, role="assistant")

    assert OLD in hearing.texts()


@pytest.mark.parametrize(("speaker", "ends"), [("Ada", True), ("Ben", False)])
def test_only_its_speaker_ends_what_is_their_own(listen, speaker, ends):
    hearing = listen()
    hearing.say("My lenses go to Corbin Optical.", speaker="Ada")
    hearing.say("I send lenses to Vistaline now.", speaker=speaker)

    assert bool(hearing.texts("superseded")) == ends


def test_a_change_that_fits_two_memories_ends_neither(listen):
    hearing = listen("Lenses go to Corbin Optical.", "Lenses are sent to Marlow Labs.")
    (decision,) = hearing.say("Lenses have been redirected to Vistaline.").decisions

    assert (hearing.texts("superseded"), len(decision.conflicts_with)) == ([], 2)


def test_the_sentence_before_can_give_up_the_old_value():
    hearing = Hearing()
    hearing.say("My kayak is a Perception Carolina.")
    hearing.say("Traded the Perception in. The kayak I've got now is a Valley Etain.")

    assert hearing.texts("superseded") == ["My kayak is a Perception Carolina."]
