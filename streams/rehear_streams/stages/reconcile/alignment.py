"""A clause that tells of a change, put the way round that an earlier one has it."""

from rehear_streams.stages.reconcile import vocabulary as v
from rehear_streams.stages.reconcile.cues import Cue
from rehear_streams.stages.reconcile.grammar import OBJECT, Clause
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
    thing = new.phrase(OBJECT)
    ours = not new.subject.terms and new.party in ("speaker", "group")
    # "We get our flour from Borel now" is about what "our flour comes from Acme" is about.
    if ours and thing.terms == old.subject.terms and thing.opener in ("the", "my", "our"):
        rest = new.without(thing)
        if (new.verb in _KEEPING or new.verb == old.verb) and _answers(
            old, new._replace(phrases=rest)
        ):
            kept = rest[:1] + tuple(phrase for phrase in rest[1:] if phrase.role != "to")
            return new._replace(subject=thing, verb=old.verb, phrases=kept, passive=old.passive)
    # "The club is at the library now" takes its verb from "the club meets at Ann's".
    placed = old.verb in _GATHERING or (old.passive and kind_of(old.phrase("at", "in")) == "name")
    if new.verb == "be" and new.subject.terms == old.subject.terms and _answers(old, new):
        return new._replace(verb=old.verb, passive=old.passive) if placed else new
    return new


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
