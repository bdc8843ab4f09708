"""A clause that tells of a change, put the way round that an earlier one has it."""

from rehear_streams.stages.reconcile import vocabulary as v
from rehear_streams.stages.reconcile.cues import Cue
from rehear_streams.stages.reconcile.forms import OBJECT, Clause
from rehear_streams.stages.reconcile.likeness import kind_of
from rehear_streams.stages.reconcile.reading import Reading

_KEEPING = v.stems("keep get have store hold do buy run")
_GATHERING = v.stems("meet rehearse train play practise practice gather")
_LEAVING = v.stems("go leave quit retire resign")


def aligned(old: Clause, new: Clause, later: Reading) -> Clause:
    if not old.subject.terms or new.act or new.negated or new.tense != "present":
        return new
    if len(later.clauses) > 1 and any(_has_left(other, old) for other in later.clauses):
        new = new.cued(Cue.CHANGE)
    if not new.cues & Cue.CHANGE or not old.verb or old.subject.terms & v.KIN:
        return new
    return _about_its_object(old, new) or _with_earlier_verb(old, new) or new


def _about_its_object(old: Clause, new: Clause) -> Clause | None:
    """ "We get our flour from Borel now" is about what "our flour comes from Acme" is about."""
    thing = new.phrase(OBJECT)
    ours = not new.subject.terms and new.party in ("speaker", "group")
    same = thing.terms == old.subject.terms and thing.opener in ("the", "my", "our")
    if not (ours and same and (new.verb in _KEEPING or new.verb == old.verb)):
        return None
    rest = new.without(thing)
    kept = rest[:1] + tuple(phrase for phrase in rest[1:] if phrase.role != "to")
    turned = new._replace(subject=thing, verb=old.verb, phrases=kept, passive=old.passive)
    return turned if _answers(old, turned) else None


def _with_earlier_verb(old: Clause, new: Clause) -> Clause | None:
    """ "The club is at the library now" takes its verb from "the club meets at Ann's"."""
    if new.verb != "be" or new.subject.terms != old.subject.terms or not _answers(old, new):
        return None
    placed = old.verb in _GATHERING or (old.passive and kind_of(old.phrase("at", "in")) == "name")
    return new._replace(verb=old.verb, passive=old.passive) if placed else None


def _answers(old: Clause, new: Clause) -> bool:
    """Whether both open with where, whence or how much."""
    if not (old.phrases and new.phrases):
        return False
    roles = {old.phrases[0].role, new.phrases[0].role}
    alike = OBJECT not in roles and (len(roles) == 1 or roles <= v.PLACE_PREPOSITIONS)
    # "At risk" and "in good condition" are no places.
    return alike and kind_of(new.phrases[0]) in ("name", "definite", "figure")


def _has_left(clause: Clause, old: Clause) -> bool:
    """ "Ann's gone, Bo is the foreman" is a change if Ann was the foreman."""
    gone = (
        clause.verb in _LEAVING
        and not clause.phrases
        and (clause.passive or clause.tense == "past")
    )
    named = bool(clause.subject.terms) and clause.subject.terms <= old.predicate
    return named and not clause.negated and (gone or clause.act in _LEAVING)
