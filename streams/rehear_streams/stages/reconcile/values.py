"""Rules for a claim that gives an attribute another value."""

from rehear_streams.stages.reconcile import vocabulary as v
from rehear_streams.stages.reconcile.cues import Cue
from rehear_streams.stages.reconcile.grammar import OBJECT, Clause, Phrase, Terms
from rehear_streams.stages.reconcile.likeness import (
    Certainty,
    Match,
    Pair,
    comparable,
    exclude_each_other,
    figures,
    kind_of,
    respelled,
)
from rehear_streams.stages.reconcile.reading import settings

_UNSPECIFIC = v.PLACING | v.stems("use have set") | {""}
_GENERAL = v.stems("get use do take have")
_PERIODS = v.stems("hour day week month year night")
_RECURRING = frozenset(("weekday", "date", "clock"))
_PLACE = "place"
_ALIKE_ROLES = {"via": "by", "through": "by", "into": "in", "onto": "on"}


def new_figure(pair: Pair) -> Certainty:
    """The same words around another number, time, date, version or address."""
    old, new = pair.old, pair.new
    before, after = figures(old), figures(new)
    if old.negated or new.negated or not before or not after or not pair.same_party:
        return Certainty.NONE
    moved = [
        kind
        for kind, values in after.items()
        if _differs(values, before.get(kind) or _stand_in(kind, before, after))
    ]
    if not moved:
        return Certainty.NONE
    fit = _fit(pair)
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


def _stand_in(kind: str, before: dict[str, Terms], after: dict[str, Terms]) -> Terms:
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
    verb = set() if clause.verb in _UNSPECIFIC else {clause.verb}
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


def _is_named_by_figure(pair: Pair) -> bool:
    """The words of "12 Mill Lane" belong to the value."""
    values = [clause.phrases[0] for clause in (pair.old, pair.new)]
    linking = pair.old.verb in _UNSPECIFIC and pair.new.verb in _UNSPECIFIC
    return linking and all(_is_street(value) for value in values)


def _is_street(value: Phrase) -> bool:
    return len(value.content) > 2 and value.content[0].figure in ("amount", "clock", "code")


def _is_definite(clause: Clause) -> bool:
    return bool(clause.subject.terms) and clause.verb in _UNSPECIFIC - {"have"}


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


def new_value(pair: Pair) -> Certainty:
    """The same subject and relation, and one phrase that differs."""
    old, new = pair.old, pair.new
    if old.negated or new.negated or not old.predicate or not new.predicate:
        return Certainty.NONE
    if not new.verb:
        return _switched_to(pair) if new.act else Certainty.NONE
    if pair.subjects is Match.NONE or not _same_relation(pair):
        return Certainty.NONE
    clashes = _clashes(pair)
    if not clashes or _in_other_settings(old, new, clashes[0]):
        return Certainty.NONE
    before, after = clashes[0]
    if _is_one_valued(pair, before, after):
        return pair.verdict(sure=not settings(old) ^ settings(new) or _is_employer(old, before))
    if len(clashes) > 1 or "figure" in (kind_of(before), kind_of(after)):
        return Certainty.NONE
    if settings(new) - settings(old) - after.terms:
        return Certainty.NONE
    if pair.changed and _gives_way(pair, before, after):
        return pair.verdict(sure=True)
    return pair.verdict(sure=False) if _may_clash(pair, before, after) else Certainty.NONE


def _same_relation(pair: Pair) -> bool:
    old, new = pair.old, pair.new
    if old.verb == new.verb:
        return True
    if not old.verb:
        homes = old.act in v.RELOCATING and new.verb == "live" and pair.related
        return homes or (bool(old.act) and bool(old.subject.terms) and new.verb in _UNSPECIFIC)
    if pair.changed and old.phrase(OBJECT).terms & new.phrase(OBJECT).terms and new.verb != "be":
        return not {old.verb, new.verb}.isdisjoint(_GENERAL) and old.verb not in v.ATTITUDES
    things = bool(old.subject.terms) and not old.subject.terms & v.KIN
    return things and pair.changed and {old.verb, new.verb} <= _UNSPECIFIC - {"have"} | {"call"}


def _role(phrase: Phrase, pair: Pair) -> str:
    """Prepositions that answer the same question are one role."""
    if phrase.role == "for" and pair.new.verb == "work":
        return "at"
    loosely = pair.changed and pair.new.verb in _UNSPECIFIC and bool(pair.old.subject.terms)
    if phrase.role in v.PLACE_PREPOSITIONS and (loosely or not pair.old.verb):
        return _PLACE
    return _ALIKE_ROLES.get(phrase.role, phrase.role)


def _clashes(pair: Pair) -> list[tuple[Phrase, Phrase]]:
    """The phrases in the same role that each hold a word that the other lacks."""
    old = [p for p in pair.old.phrases if not p.terms <= pair.new.predicate]
    new = [p for p in pair.new.phrases if not p.terms <= pair.old.predicate]
    found = [(a, b) for a in old for b in new if _role(a, pair) == _role(b, pair)]
    found = [(a, b) for a, b in found if not (a.terms <= b.terms or b.terms <= a.terms)]
    renamed = not pair.old.verb or (pair.changed and pair.new.verb in _UNSPECIFIC)
    if not found and renamed and len(old) == len(new) == 1:
        alike = kind_of(old[0]) == kind_of(new[0]) == "name"
        return [(old[0], new[0])] if alike and pair.old.subject.terms else []
    return found


def _is_employer(clause: Clause, value: Phrase) -> bool:
    return clause.verb == "work" and value.role == "for"


def _in_other_settings(old: Clause, new: Clause, value: tuple[Phrase, Phrase]) -> bool:
    """ "For X" against "for Y" is a second case, unless it is all that the clause says."""
    before, after = settings(old) - value[0].terms, settings(new) - value[1].terms
    if before and after and not (before <= after or after <= before):
        return True
    alone = value[0] is old.phrases[0] and value[1] is new.phrases[0]
    return value[0].role in v.SETTING_PREPOSITIONS and not alone


def _is_one_valued(pair: Pair, before: Phrase, after: Phrase) -> bool:
    old, new = pair.old, pair.new
    kinds = {kind_of(before), kind_of(after)}
    if before.has("and") or (before.terms | after.terms) & v.TIMES_OF_DAY:
        return False
    if _contrasted(before, after) and (new.verb == "be" or new.tense == "command" or pair.changed):
        return old.predicate - before.terms == new.predicate - after.terms or pair.changed
    if (new.verb, _ALIKE_ROLES.get(after.role, after.role)) in v.ONE_VALUED or _is_employer(
        new, after
    ):
        if new.verb == "live" and kinds == {"indefinite"}:
            return bool(before.terms & v.DWELLINGS and after.terms & v.DWELLINGS) and pair.changed
        mixed = "indefinite" in kinds and not pair.changed
        return not mixed and (
            len(kinds) == 1 or pair.changed or ("name" in kinds and "bare" in kinds)
        )
    if new.verb != "be" or not new.subject.terms or after.role != OBJECT:
        return False
    return _names_attribute(new, kinds)


def _contrasted(before: Phrase, after: Phrase) -> bool:
    """ "Short answers" and "long answers", but not "short answers" and "long walks"."""
    return any(
        exclude_each_other(before.terms & words, after.terms & words)
        and (before.terms - words <= after.terms or after.terms - words <= before.terms)
        for words in v.EXCLUSIVE
    )


def _names_attribute(clause: Clause, kinds: set[str]) -> bool:
    """Whether "my A is V" says which one A is, rather than what it is like."""
    subject = clause.subject
    if subject.terms & v.SINGLING_OUT:
        return "quality" not in kinds or (
            len(kinds) > 1 and "indefinite" not in kinds and "name" not in kinds
        )
    head = _head(subject)
    if head in v.ATTRIBUTES:
        return kinds <= {"name", "bare", "definite"} or (kinds == {"figure"} and head == "address")
    definite = subject.opener in v.DETERMINERS and not subject.terms & (v.KIN | v.GROUPS)
    plural = subject.content[-1].word.endswith("s") and not subject.content[-1].name
    return definite and kinds == {"name"} and not plural and not clause.passive


def _head(subject: Phrase) -> str:
    """The noun that the rest of the phrase qualifies."""
    head = ""
    for this in subject.said:
        if head and (this.word == "of" or this.word in v.PREPOSITIONS):
            break
        head = this.term or head
    return head


def _gives_way(pair: Pair, before: Phrase, after: Phrase) -> bool:
    """Whether "now" means "in its place" rather than "as well"."""
    old, new = pair.old, pair.new
    kinds = {kind_of(before), kind_of(after)}
    if before.has("and"):
        return False
    if Cue.CORRECTION in new.cues or Cue.INSTEAD in new.cues:
        return True
    if new.verb == "be" and after.role == OBJECT:
        person = not new.subject.terms or new.subject.terms & v.KIN
        return kinds <= {"name", "bare", "definite"} and not person
    shared = (old.predicate & new.predicate) - v.WRAPPERS
    if new.verb == "be" and not new.subject.terms:
        return bool(shared)
    if new.verb in v.ACCUMULATING:
        same_thing = old.phrase(OBJECT).terms == new.phrase(OBJECT).terms and bool(shared)
        return same_thing and new.verb not in v.ATTITUDES | v.stems("learn try need")
    if Cue.CHANGE not in new.cues and not shared:
        return False
    if _are_of_two_sorts(before, after) and before.terms.isdisjoint(after.terms):
        return False
    chosen = new.verb in v.CHOOSING or new.tense == "command" or after.role in ("by", "with")
    return bool(shared or new.subject.terms) or (chosen and pair.related)


def _are_of_two_sorts(before: Phrase, after: Phrase) -> bool:
    """ "Makita drills" and "Bosch saws" say what each is, and it is not the same."""
    heads = [value.content[-1] for value in (before, after) if len(value.content) > 1]
    common = [head.term for head in heads if not head.name]
    return len(set(common)) == 2


def _may_clash(pair: Pair, before: Phrase, after: Phrase) -> bool:
    """Whether two values that no word of change sets against each other still deserve a link."""
    new = pair.new
    shared = bool(pair.old.predicate & new.predicate)
    if new.verb in v.ATTITUDES:
        return False
    if new.verb in v.ACCUMULATING or (new.verb == "be" and after.role == OBJECT):
        things = "quality" not in (kind_of(before), kind_of(after))
        defined = things and new.subject.opener == "the"
        return defined or (shared and (pair.changed or before.opener == after.opener == "the"))
    return bool(new.subject.terms) or shared or pair.changed or new.verb == "work"


def _switched_to(pair: Pair) -> Certainty:
    """ "X moved to V" names no relation, so the earlier clause must show which one is meant."""
    old, new = pair.old, pair.new
    goal = new.phrase("to")
    if not goal.terms or goal.terms <= old.predicate or not pair.same_party:
        return Certainty.NONE
    if new.former.terms and new.former.terms.isdisjoint(old.terms):
        return Certainty.NONE
    if old.verb in v.ATTITUDES or any(phrase.has("and") for phrase in old.phrases):
        return Certainty.NONE
    if _moves_house(pair, goal):
        return pair.verdict(sure=True)
    topic = respelled(new.subject.terms | new.predicate - goal.terms, old.terms)
    values = [p for p in old.phrases if p.terms - topic and _could_become(p, goal, old)]
    if not values or _in_other_settings(old, new, (values[0], goal)):
        return Certainty.NONE
    if new.subject.terms and pair.subjects is not Match.NONE:
        return _of_same_subject(pair, values, goal)
    if old.subject.terms & v.KIN or new.subject.terms & (v.KIN | v.GROUPS):
        return Certainty.NONE
    if topic and topic <= old.terms:
        whole = not old.subject.terms or not old.subject.terms.isdisjoint(topic)
        return Certainty.IF_ALONE if whole else Certainty.NONE
    # "The business plan" takes the place of "the starter plan".
    head = goal.content[-1].term
    if not new.subject.terms and len(goal.content) > 1 and new.act not in v.REPLACING:
        heads = (
            {p.content[-1].term for p in values} if not old.subject.terms else {_head(old.subject)}
        )
        return Certainty.IF_ALONE if head in heads and not settings(new) else Certainty.NONE
    return Certainty.NONE


def _moves_house(pair: Pair, goal: Phrase) -> bool:
    old = pair.old
    lived = old.verb == "live" and bool(old.phrase("in", "at", "on").said)
    moved = old.act in v.RELOCATING and not old.verb and not old.subject.terms
    if pair.new.act not in v.RELOCATING or not (lived or moved):
        return False
    before = old.phrase("in", "at", "on", "to")
    if "indefinite" in (kind_of(goal), kind_of(before)):
        return bool(goal.terms & v.DWELLINGS) and kind_of(goal) == kind_of(before)
    placed = kind_of(goal) != "definite" or bool(goal.terms & v.DWELLINGS)
    return placed and pair.related


def _could_become(value: Phrase, goal: Phrase, clause: Clause) -> bool:
    """Whether the two are values of one sort."""
    if exclude_each_other(value.terms, goal.terms):
        return True
    kinds = {kind_of(value), kind_of(goal)}
    if "figure" in kinds:
        return False
    described = (
        clause.verb == "be" and value.role == OBJECT and kind_of(value) in ("quality", "indefinite")
    )
    return not described and value.role not in v.SETTING_PREPOSITIONS


def _of_same_subject(pair: Pair, values: list[Phrase], goal: Phrase) -> Certainty:
    old = pair.old
    person = old.subject.terms & v.KIN or old.verb in v.PERSONAL - v.PLACING
    alike = any(value.terms & goal.terms for value in values)
    if (person or old.verb in v.ACCUMULATING - _UNSPECIFIC or old.verb == "have") and not alike:
        return Certainty.NONE
    return min(pair.verdict(sure=True), Certainty.IF_ALONE)
