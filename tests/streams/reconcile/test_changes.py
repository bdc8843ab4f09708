"""Who may replace what, and what is linked instead."""

import pytest

from conversations import FIRST_DAY
from rehear_streams.domain.decisions import Change, Decision
from rehear_streams.domain.events import Statement
from rehear_streams.domain.judgements import Verdict


def last(chat):
    return chat.records[-1][1].decisions[-1]


def ids(chat):
    return tuple(chat.space.memories.by_id)


def set_status(chat, status):
    change = Change(memory_id=ids(chat)[0], status=status)
    decision = Decision(outcome="accepted", reason="a person said so", changes=(change,))
    chat.space.apply(decision, chat.records[-1][0])


def test_anyone_can_update_what_a_team_shares(listen):
    chat = listen()
    chat.say("Our courier is Parcelo.", speaker="Ann")
    chat.say("Our courier is Swiftly.", speaker="Bo")

    assert chat.texts() == ["Our courier is Swiftly."]


def test_an_assistant_does_not_displace_a_user(listen):
    chat = listen("The kiln fee is 12.")
    chat.say("The kiln fee is 15.", role="assistant")

    assert chat.texts("superseded") == []
    assert "more trusted" in last(chat).reason


def test_nor_when_the_users_older_words_arrive_late(listen):
    chat = listen()
    chat.say("The kiln fee is 15.", role="assistant")
    chat.say("The kiln fee is 12.", at=FIRST_DAY.replace(year=2025))

    assert chat.texts("superseded") == []


@pytest.mark.parametrize("since", [(), ("I live in Linz.",)])
def test_an_assistants_echo_is_no_new_evidence(listen, since):
    chat = listen("I live in Turku.", *since)
    chat.say("You live in Turku.", role="assistant", session="later")

    assert last(chat).outcome == "rejected"
    assert ids(chat)[0] in last(chat).reason
    assert len(chat.space.memories.by_id[ids(chat)[0]].sayings) == 1


def test_a_user_who_restates_an_assistant_raises_its_trust(listen):
    chat = listen()
    chat.say("The leak comes from the valve.", role="assistant")
    chat.say("The leak comes from the valve.")

    memories = chat.space.memories.by_id.values()
    standings = [(memory.claim.trust, memory.standing().status) for memory in memories]
    assert standings == [("assistant", "superseded"), ("user", "active")]


@pytest.mark.parametrize(
    ("text", "statement"),
    [("The kiln fee is 12.", Statement(pinned=True)), ("12", Statement(key="kiln_fee"))],
)
def test_a_passing_remark_is_only_linked_to_what_is_pinned_or_keyed(listen, text, statement):
    chat = listen()
    chat.say(text, statement)
    chat.say("The kiln fee is 15.")

    assert chat.texts("superseded") == []
    assert last(chat).conflicts_with == ids(chat)[:1]


def test_a_stated_memory_replaces_a_pinned_one(listen):
    chat = listen()
    chat.say("The kiln fee is 12.", Statement(pinned=True))
    chat.state("The kiln fee is 15.")

    assert chat.texts() == ["The kiln fee is 15."]


@pytest.mark.parametrize("status", ["forgotten", "quarantined", "rejected"])
@pytest.mark.parametrize("key", [None, "home"])
@pytest.mark.parametrize("text", ["I live in Turku.", "I live in Linz."])
def test_a_memory_set_aside_takes_no_part(listen, status, key, text):
    chat = listen()
    chat.state("I live in Turku.", key)
    set_status(chat, status)
    chat.state(text, key)

    assert (last(chat).outcome, last(chat).changes) == ("accepted", ())
    assert chat.texts() == [text]


def test_a_policy_can_link_instead_of_superseding(listen):
    chat = listen("I live in Turku.", "I live in Linz.", supersede=False)

    assert chat.texts("superseded") == []
    assert last(chat).conflicts_with == ids(chat)[:1]


def test_reasons_name_memories_and_quote_nobody(listen):
    said = ["Zelda lives in Turku.", "Zelda lives in Linz.", "Zelda lives in Linz."]
    chat = listen(*said)
    _, changed, repeated = (decided.decisions[0].reason for _, decided in chat.records)

    assert ids(chat)[0] in changed
    assert ids(chat)[1] in repeated
    assert not any(word in (changed + repeated).lower() for word in ("zelda", "turku", "linz"))


@pytest.mark.parametrize("second", ["My dentist is Dr Ito.", "My dentist is Dr Wu."])
def test_one_speakers_i_is_not_anothers(listen, judge, second):
    chat = listen()
    chat.say("My dentist is Dr Wu.", speaker="Ann")
    chat.say(second, speaker="Bo")

    assert chat.texts() == ["My dentist is Dr Wu.", second]
    assert judge.asked == []


def test_names_that_differ_in_case_or_spaces_are_one_speaker(listen):
    chat = listen()
    chat.say("My dentist is Dr Wu.", speaker="Ann Lee")
    chat.say("My dentist is Dr Ito.", speaker=" ann  lee")

    assert chat.texts() == ["My dentist is Dr Ito."]


BAKING = ("We bake on Mondays.", "We bake on Fridays.")


@pytest.mark.parametrize(
    ("ends", "policy", "superseded", "linked"),
    [
        (0.8, {}, 1, 0),
        (0.79, {}, 0, 1),
        (0.04, {}, 0, 0),
        (0.49, {"doubt_at": 0.5}, 0, 0),
        (0.6, {"change_at": 0.6}, 1, 0),
        (0.3, {"conflict_at": 0.3}, 0, 1),
        (1.0, {"change_at": 1.1}, 0, 1),
    ],
)
def test_the_policy_decides_what_a_probability_does(
    listen, judge, ends, policy, superseded, linked
):
    judge.verdicts[BAKING] = Verdict(ends, restates=0)
    chat = listen(*BAKING, **policy)

    assert (len(chat.texts("superseded")), len(last(chat).conflicts_with)) == (superseded, linked)
    assert (f"probability {ends:.2f}" in last(chat).reason) == bool(superseded or linked)


@pytest.mark.parametrize(("ends", "doubts"), [(0.04, 0), (0.05, 1), (0.49, 1), (0.5, 0)])
def test_an_unlikely_change_is_a_doubt_and_no_conflict(listen, judge, ends, doubts):
    judge.verdicts[BAKING] = Verdict(ends, restates=0)

    decision = last(listen(*BAKING))

    assert (len(decision.doubts), len(decision.conflicts_with)) == (doubts, ends >= 0.5)


@pytest.mark.parametrize(("restate_at", "memories"), [(0.75, 1), (0.76, 2)])
def test_a_restatement_joins_its_memory(listen, judge, restate_at, memories):
    judge.verdicts[BAKING] = Verdict(ends=0, restates=0.75)

    assert len(listen(*BAKING, restate_at=restate_at).texts()) == memories


def test_identical_words_need_no_judge(listen, judge):
    assert listen("I keep bees.", "i keep  BEES").texts() == ["I keep bees."]
    assert judge.asked == []


def test_the_cost_of_a_claim_does_not_follow_the_number_of_earlier_values(listen, judge):
    chat = listen(*(f"The kiln fee is {fee}." for fee in range(60)))

    assert chat.texts() == ["The kiln fee is 59."]
    assert len(judge.asked) <= 60 * 8


FORGET = "Forget that I keep bees."


def test_a_request_to_forget_ends_the_memory_and_is_none_itself(listen, judge):
    judge.verdicts["I keep bees.", FORGET] = Verdict(ends=0.7, restates=0)
    chat = listen("I keep bees.", "I sell honey.", FORGET)

    assert (chat.texts(), chat.texts("forgotten")) == (["I sell honey."], ["I keep bees."])
    assert chat.records[-1][1].withheld == (0,)


@pytest.mark.parametrize(
    ("statement", "role"), [(None, "assistant"), (Statement(pinned=True), "user")]
)
def test_only_the_user_forgets_in_passing_and_never_a_pin(listen, judge, statement, role):
    judge.verdicts["I keep bees.", FORGET] = Verdict(ends=1, restates=0)
    chat = listen()
    chat.say("I keep bees.", statement)
    chat.say(FORGET, role=role)

    assert chat.texts() == ["I keep bees."]


def test_claims_with_other_numbers_are_never_merged(listen, judge):
    story = ["Locker 12 holds the spare nets.", "Locker 21 holds the spare nets."]
    judge.verdicts[story[0], story[1]] = Verdict(ends=0, restates=0.99)

    assert listen(*story).texts() == story


def test_a_doubtful_claim_is_kept_only_if_it_ends_a_memory(listen, judge):
    story = ["The kiln fee is 12.", "Oh, the kiln is warm.", "Oh, the kiln fee went up."]
    judge.verdicts[story[0], story[2]] = Verdict(ends=0.9, restates=0)

    assert listen(*story).texts() == story[2:]
