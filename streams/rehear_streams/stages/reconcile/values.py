"""Rules for a claim that gives an attribute another value."""

from rehear_streams.stages.reconcile import vocabulary as v
from rehear_streams.stages.reconcile.cues import Cue
from rehear_streams.stages.reconcile.grammar import OBJECT, Clause, Phrase
from rehear_streams.stages.reconcile.likeness import (
    Certainty,
    Match,
    Pair,
    exclude_each_other,
    kind_of,
)
from rehear_streams.stages.reconcile.reading import settings
from rehear_streams.stages.reconcile.tokens import token

_GENERAL = v.stems("get use do take have")
_PLACE = "place"
_ALIKE_ROLES = {"via": "by", "through": "by", "into": "in", "onto": "on"}


def new_value(pair: Pair) -> Certainty:
    """The same subject and relation, and one phrase that differs."""
    old, new = pair.old, pair.new
    if old.negated or new.negated or not old.predicate or not new.predicate:
        return Certainty.NONE
    if not new.verb or pair.subjects is Match.NONE or not _same_relation(pair):
        return Certainty.NONE
    clashes = _clashes(pair)
    if not clashes or in_other_settings(old, new, clashes[0]):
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
        return homes or (bool(old.act) and bool(old.subject.terms) and new.verb in v.UNSPECIFIC)
    if pair.changed and old.phrase(OBJECT).terms & new.phrase(OBJECT).terms and new.verb != "be":
        return not {old.verb, new.verb}.isdisjoint(_GENERAL) and old.verb not in v.ATTITUDES
    things = bool(old.subject.terms) and not old.subject.terms & v.KIN
    return things and pair.changed and {old.verb, new.verb} <= v.UNSPECIFIC - {"have"} | {"call"}


def _role(phrase: Phrase, pair: Pair) -> str:
    """Prepositions that answer the same question are one role."""
    if phrase.role == "for" and pair.new.verb == "work":
        return "at"
    loosely = pair.changed and pair.new.verb in v.UNSPECIFIC and bool(pair.old.subject.terms)
    if phrase.role in v.PLACE_PREPOSITIONS and (loosely or not pair.old.verb):
        return _PLACE
    return _ALIKE_ROLES.get(phrase.role, phrase.role)


def _clashes(pair: Pair) -> list[tuple[Phrase, Phrase]]:
    """The phrases in the same role that each hold a word that the other lacks."""
    old = [p for p in pair.old.phrases if not p.terms <= pair.new.predicate]
    new = [p for p in pair.new.phrases if not p.terms <= pair.old.predicate]
    found = [(a, b) for a in old for b in new if _role(a, pair) == _role(b, pair)]
    found = [(a, b) for a, b in found if not (a.terms <= b.terms or b.terms <= a.terms)]
    renamed = not pair.old.verb or (pair.changed and pair.new.verb in v.UNSPECIFIC)
    if not found and renamed and len(old) == len(new) == 1:
        alike = kind_of(old[0]) == kind_of(new[0]) == "name"
        return [(old[0], new[0])] if alike and pair.old.subject.terms else []
    return found


def _is_employer(clause: Clause, value: Phrase) -> bool:
    return clause.verb == "work" and value.role == "for"


def in_other_settings(old: Clause, new: Clause, value: tuple[Phrase, Phrase]) -> bool:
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
    if len({bool(value.terms & v.COUNTRIES) for value in (before, after)}) > 1 and not pair.changed:
        return False
    if (new.verb, _ALIKE_ROLES.get(after.role, after.role)) in v.ONE_VALUED or _is_employer(
        new, after
    ):
        if new.verb == "live" and kinds == {"indefinite"}:
            return bool(before.terms & v.DWELLINGS and after.terms & v.DWELLINGS) and pair.changed
        mixed = "indefinite" in kinds and not (pair.changed and _are_alike(pair, before, after))
        return not mixed and (
            len(kinds) == 1 or pair.changed or ("name" in kinds and "bare" in kinds)
        )
    if new.verb != "be" or not new.subject.terms or after.role != OBJECT:
        return False
    spoken = new.subject.head == token("language").term and kinds == {"quality"}
    return spoken or _names_attribute(new, kinds)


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
    head = subject.head
    if head in v.ATTRIBUTES:
        return kinds <= {"name", "bare", "definite"} or (kinds == {"figure"} and head == "address")
    definite = subject.opener in v.DETERMINERS and not subject.terms & (v.KIN | v.GROUPS)
    plural = subject.content[-1].word.endswith("s") and not subject.content[-1].name
    return definite and kinds == {"name"} and not plural and not clause.passive


def _gives_way(pair: Pair, before: Phrase, after: Phrase) -> bool:
    """Whether "now" means "in its place" rather than "as well"."""
    old, new = pair.old, pair.new
    kinds = {kind_of(before), kind_of(after)}
    if before.has("and"):
        return False
    if Cue.CORRECTION in new.cues or Cue.INSTEAD in new.cues:
        return True
    if _is_described(old) and after.role != OBJECT:
        return False
    if new.verb == "be" and after.role == OBJECT:
        person = not new.subject.terms or new.subject.terms & v.KIN
        return kinds <= {"name", "bare", "definite"} and not person
    shared = (old.predicate & new.predicate) - v.WRAPPERS
    if new.verb == "be" and not new.subject.terms:
        return bool(shared)
    if new.verb in v.stems("want have take need buy") and before.head == after.head:
        return True
    if new.verb in v.ACCUMULATING:
        same_thing = old.phrase(OBJECT).terms == new.phrase(OBJECT).terms and bool(shared)
        return same_thing and new.verb not in v.ATTITUDES | v.stems("learn try need")
    if Cue.CHANGE not in new.cues and not shared:
        return False
    if _are_of_two_sorts(before, after) and before.terms.isdisjoint(after.terms):
        return False
    chosen = new.verb in v.CHOOSING or new.tense == "command" or after.role in ("by", "with")
    if shared:
        return True
    if new.verb in v.PERSONAL and not _are_alike(pair, before, after):
        return False
    # The vector knows whether tea and coffee are rivals, but little of what a name stands for.
    common = new.verb in v.stems("prefer drink wear") and "name" not in kinds
    return bool(new.subject.terms) or (chosen and (pair.close if common else pair.related))


def _is_described(clause: Clause) -> bool:
    """One can be good at, or behind with, any number of things, but due on only one day."""
    how = clause.phrase(OBJECT)
    return clause.verb == "be" and kind_of(how) == "quality" and bool(how.terms)


def _are_alike(pair: Pair, before: Phrase, after: Phrase) -> bool:
    """Whether two values have one form, allowing for a writer who uses no capitals."""
    kinds = {kind_of(before), kind_of(after)}
    casual = any(reading.saying.claim.text.islower() for reading in (pair.earlier, pair.later))
    return (
        len(kinds) == 1 or kinds == {"name", "definite"} or (casual and kinds == {"name", "bare"})
    )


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
