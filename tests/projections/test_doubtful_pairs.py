from datetime import timedelta

import pytest

from asking import brief_of, index_of
from conversations import FIRST_DAY, Conversation, default_models
from rehear_projections.recall import queries
from rehear_projections.recall.briefs import compose, compose_with_core, four_bytes_each
from rehear_projections.recall.view import View
from rehear_streams.domain.events import Statement
from rehear_streams.domain.judgements import Verdict
from rehear_streams.domain.memories import Viewpoint
from stand_ins import LastWordJudge, WholeTurns

OLD = "My bicycle is a Brompton."
LATER = "My ride to work takes far less effort on the electric bike that came on Monday."
LATEST = "My electric bike was stolen from outside the station."


def told(ends, *, pinned=False):
    judge = LastWordJudge()
    judge.verdicts[OLD, LATER] = judge.verdicts[LATER, LATEST] = Verdict(ends, restates=0)
    chat = Conversation(models=default_models()._replace(tagger=WholeTurns(), judge=judge))
    chat.say(OLD, Statement(pinned=True) if pinned else None)
    chat.say(LATER)
    chat.say(LATEST)
    return chat


def view_of(chat):
    return View(index_of(chat), Viewpoint(now=FIRST_DAY + timedelta(days=3)), chat.policy, None)


def by_question(chat, budget):
    return brief_of(chat, "What make is my Brompton bicycle?", budget).text


def by_opening(chat, budget):
    return compose(queries.relevant(view_of(chat), None, budget), budget, four_bytes_each).text


def by_core(chat, budget):
    core = queries.core_hits(view_of(chat))
    return compose_with_core(core, [], budget, budget, four_bytes_each).text


@pytest.mark.parametrize("ends", [0.1, 0.6])
@pytest.mark.parametrize("brief", [by_question, by_opening, by_core])
def test_no_budget_shows_the_older_of_a_pair_without_the_later(brief, ends):
    chat = told(ends, pinned=brief is by_core)

    texts = [brief(chat, budget) for budget in range(10, 130, 5)]

    assert all(said in texts[-1] for said in (OLD, LATER, LATEST))
    assert all(LATER in text for text in texts if "Brompton" in text)
    assert all(LATEST in text for text in texts if LATER in text)


@pytest.mark.parametrize(("ends", "first"), [(0.1, OLD), (0.6, LATER)])
def test_the_later_leads_only_if_it_has_probably_ended_the_older(ends, first):
    assert brief_of(told(ends), "What make is my Brompton bicycle?").hits[0].quote.text == first


@pytest.mark.parametrize(
    ("brief", "heading"), [(by_core, "Said since:"), (by_opening, "Memories:")]
)
def test_the_later_does_not_pass_for_a_pin(brief, heading):
    pinned, others = brief(told(0.1, pinned=True), 200).split(heading)

    assert pinned.startswith("Pinned:")
    assert OLD in pinned
    assert LATER in others


def test_a_doubt_does_not_push_a_pin_out_of_the_cores_share():
    core = queries.core_hits(view_of(told(0.1, pinned=True)))

    text = compose_with_core(core, [], 200, 20, four_bytes_each).text

    assert all(said in text for said in (OLD, LATER, LATEST))


def test_the_core_has_no_later_memory_without_the_one_that_it_came_with():
    chat = told(0.6, pinned=True)

    texts = [by_core(chat, budget) for budget in range(10, 130, 5)]

    assert all(OLD in text for text in texts if "Said since:" in text)
