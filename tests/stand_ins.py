"""A tagger and a judge with plain rules, for tests that are not about the models."""

from rehear_streams.domain.candidates import Claim
from rehear_streams.domain.judgements import Verdict
from rehear_streams.domain.tags import Tags
from rehear_streams.text.words import terms


class WholeTurns:
    """Makes one claim of each turn, and doubts that it lasts if it begins with "Oh, "."""

    name = "whole turns"

    def tag(self, turn, before):
        claim = Claim(
            start=0,
            end=len(turn.text),
            text=turn.text,
            trust=turn.origin.role,
            about="speaker" if turn.text.startswith(("I ", "My ")) else "thing",
            forgets=turn.text.startswith("Forget"),
            score=0.4 if turn.text.startswith("Oh, ") else 1,
        )
        return Tags([claim])


class BareAnswers(WholeTurns):
    """Only a user's turns are claims, and a "Yes." is one with the question before it."""

    def tag(self, turn, before):
        if turn.origin.role != "user":
            return Tags()
        [claim] = super().tag(turn, before).claims
        if turn.text != "Yes.":
            return Tags([claim])
        if not (before and before[-1].text.endswith("?")):
            return Tags()
        leaning = {"text": f"{before[-1].text} — Yes.", "leans_on": (before[-1].origin.id,)}
        return Tags([claim.model_copy(update=leaning)])

    def steering(self, text):
        return 0


class LastWordJudge:
    """Claims that differ only in their last term are a change, unless a test says otherwise."""

    name = "last word"

    def __init__(self):
        self.verdicts, self.asked = {}, []

    def judge(self, pairs):
        texts = [(earlier.text, later.text) for earlier, later in pairs]
        self.asked += texts
        return [self.verdicts.get(pair) or self._by_terms(*map(terms, pair)) for pair in texts]

    def _by_terms(self, earlier, later):
        if earlier == later:
            return Verdict(ends=0, restates=0.9)
        return Verdict(ends=0.95 * (earlier[:-1] == later[:-1]), restates=0)
