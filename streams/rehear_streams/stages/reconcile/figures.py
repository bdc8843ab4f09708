"""The rule for a claim that gives another number, time, date, version or address."""

from rehear_streams.stages.reconcile import vocabulary as v
from rehear_streams.stages.reconcile.cues import Cue
from rehear_streams.stages.reconcile.grammar import Clause, Phrase, Terms
from rehear_streams.stages.reconcile.likeness import (
    Certainty,
    Match,
    Pair,
    comparable,
    figures,
    respelled,
)
from rehear_streams.stages.reconcile.reading import settings

_PERIODS = v.stems("hour day week month year night")
_RECURRING = frozenset(("weekday", "date", "clock"))


def new_figure(pair: Pair) -> Certainty:
    """The same words around another number, time, date, version or address."""
    old, new = pair.old, pair.new
    before, after = figures(old), figures(new)
    if old.negated != new.negated or (new.negated and not pair.changed) or not before or not after:
        return Certainty.NONE
    moved = [
        kind
        for kind, values in after.items()
        if _differs(values, before.get(kind) or _stand_in(kind, before, after, old))
    ]
    if not moved:
        return Certainty.NONE
    fit = _fit(pair) if pair.same_party else Match.NONE
    if fit is Match.NONE and _is_mentioned(pair, moved):
        fit = Match.SHORTENED
    if fit is not Match.EXACT:
        return Certainty.IF_ALONE if fit is Match.SHORTENED and pair.changed else Certainty.NONE
    # "At 8 on Mondays" and "at 10 on Fridays" are two timetables, not one that has changed.
    other_days = "weekday" in moved and len(moved) > 1
    if pair.changed:
        return Certainty.POSSIBLE if other_days and not _is_definite(new) else Certainty.CERTAIN
    if other_days or (
        before.keys() & {"weekday"} != after.keys() & {"weekday"} and len(after) + len(before) > 2
    ):
        return Certainty.NONE
    return Certainty.CERTAIN if _holds_one(old, moved) and _holds_one(new, moved) else _unsure(new)


def _stand_in(kind: str, before: dict[str, Terms], after: dict[str, Terms], old: Clause) -> Terms:
    """The figures of another kind that this kind can replace. A person's bare number is an age."""
    aged = old.verb == "be" and (
        old.subject.opener not in v.DETERMINERS or old.subject.terms & v.KIN
    )
    if aged and not old.subject.terms & v.ATTRIBUTES and kind in ("length", "weight"):
        return frozenset()
    others = (before[k] for k in before if k not in after and comparable(k, kind))
    return next(others, frozenset())


def _differs(new: Terms, old: Terms) -> bool:
    """ "9" may be short for "9pm", and "50" for "50 mg"."""
    numbers = [
        {t.partition(" ")[0].removesuffix("am").removesuffix("pm") for t in s} for s in (old, new)
    ]
    shortened = numbers[0] == numbers[1] and (old == numbers[0] or new == numbers[1])
    return bool(old) and not new <= old and not old <= new and not shortened


def _topic(clause: Clause) -> Terms:
    plain = {this.term for this in clause.said if not this.figure}
    verb = set() if clause.verb in v.UNSPECIFIC else {clause.verb}
    return clause.subject.terms | plain | verb


def _fit(pair: Pair) -> Match:
    """How well all that is not a figure agrees."""
    old, new = pair.old, pair.new
    before = _topic(old)
    after = respelled(_topic(new), before)
    if pair.changed:
        before, after = before - _PERIODS, after - _PERIODS
    if before == after:
        return Match.EXACT if before or old.verb == new.verb else Match.NONE
    if pair.subjects >= Match.SHORTENED and old.subject.terms and _is_named_by_figure(pair):
        return Match.SHORTENED
    about = old.subject.terms
    if not after and pair.changed and not about & v.KIN:
        # "Down to 80 kg now" says what it measures by its unit alone.
        measured = figures(old).keys() & figures(new).keys() & set(v.UNITS.values())
        return Match.SHORTENED if measured and pair.related and pair.one_voice else Match.NONE
    if not after or ((about & v.KIN or old.subject.has("'s")) and not about & after):
        return Match.NONE
    if after < before:
        covered = not about or not about.isdisjoint(after) or new.subject.party == "group"
        return Match.SHORTENED if covered else Match.NONE
    extra = after - before
    reworded = extra <= {new.verb} | v.ATTRIBUTES and before - after <= {old.verb}
    return Match.SHORTENED if reworded and before & after else Match.NONE


def _is_mentioned(pair: Pair, moved: list[str]) -> bool:
    """Whether a change, whoever makes it and in whatever words, is to the thing measured."""
    old, new = pair.old, pair.new
    measured = next(p for p in old.phrases if any(this.figure for this in p.content))
    thing = old.subject.terms or {this.term for this in measured.content if not this.figure}
    if Cue.CHANGE not in new.cues or not thing or thing <= _PERIODS:
        return False
    for phrase in new.phrases:
        words = {this.term for this in phrase.content if not this.figure} - _PERIODS
        if words == thing - _PERIODS and phrase.party != "other":
            mine = old.subject.party != "speaker" or pair.one_voice
            done_to = new.subject.party == "other" or any(p.party == "speaker" for p in new.phrases)
            same_case = not settings(new) - settings(old) - words - figures(new)[moved[0]]
            return mine and same_case and (done_to or (pair.same_party and not new.subject.terms))
    return False


def _is_named_by_figure(pair: Pair) -> bool:
    """The words of "12 Mill Lane" belong to the value."""
    values = [clause.phrases[0] for clause in (pair.old, pair.new)]
    linking = pair.old.verb in v.UNSPECIFIC and pair.new.verb in v.UNSPECIFIC
    return linking and all(_is_street(value) for value in values)


def _is_street(value: Phrase) -> bool:
    return len(value.content) > 2 and value.content[0].figure in ("amount", "clock", "code")


def _is_definite(clause: Clause) -> bool:
    return bool(clause.subject.terms) and clause.verb in v.UNSPECIFIC - {"have"}


def _holds_one(clause: Clause, kinds: list[str]) -> bool:
    """Whether a second figure could not be true beside the first."""
    if clause.phrases[0].opener in v.INDEFINITES or Cue.PASSING in clause.cues:
        return False
    if _RECURRING.intersection(kinds):
        scheduled = clause.verb in v.MEASURING or _is_definite(clause)
        plain = _topic(clause) - clause.subject.terms <= v.MEASURING - {"open"} | {clause.verb}
        return scheduled and plain and ("weekday" not in kinds or clause.verb == "be")
    counted = bool(clause.phrases[0].said[0].figure) and clause.verb in v.stems(
        "have take own need"
    )
    return counted or clause.verb not in v.ACCUMULATING


def _unsure(clause: Clause) -> Certainty:
    return Certainty.NONE if clause.verb in v.ATTITUDES else Certainty.POSSIBLE
