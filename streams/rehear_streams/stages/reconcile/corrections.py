"""A correction that gives only the right value, and leans on what was said just before."""

from rehear_streams.stages.reconcile.cues import Cue, Cues
from rehear_streams.stages.reconcile.forms import Clause
from rehear_streams.stages.reconcile.likeness import Certainty, comparable, number_in
from rehear_streams.stages.reconcile.reading import Reading

_LONGEST_FRAGMENT = 4
_AMENDING = Cue.CORRECTION | Cue.SECOND_THOUGHT


def corrects(previous: Reading, claim: Reading) -> Certainty:
    """ "Sorry, I meant 9 May" after a claim that holds a date."""
    if not (claim.cues & _AMENDING or any(clause.former.terms for clause in claim.clauses)):
        return Certainty.NONE
    found = (
        _corrects(previous, clause, claim.cues) for clause in claim.clauses if _is_bare(clause)
    )
    return max(found, default=Certainty.NONE)


def _is_bare(clause: Clause) -> bool:
    fragment = not clause.verb or (
        clause.verb in ("be", "spell", "call") and not clause.subject.terms
    )
    leaning = clause.subject.party in ("", "pointer", "other") and not clause.negated
    real = not clause.cues & (Cue.UNREAL | Cue.ADDITION)
    return fragment and leaning and real and 0 < len(clause.said) <= _LONGEST_FRAGMENT


def _corrects(previous: Reading, clause: Clause, cues: Cues) -> Certainty:
    said = [this for old in previous.clauses for this in (*old.subject.content, *old.said)]
    known = {this.term for this in said}
    # "Acme switched from Sage to Xero" is news of Acme, whatever was just said of Sage.
    if clause.predicate <= known or (clause.act and not clause.subject.terms <= known):
        return Certainty.NONE
    if clause.former.terms:
        named_wrongly = clause.former.terms <= known | set(map(number_in, known))
        return Certainty.CERTAIN if named_wrongly else Certainty.NONE
    if not cues & _AMENDING:
        return Certainty.NONE
    if kinds := clause.figures:
        alike = any(this.figure and comparable(this.figure, k) for this in said for k in kinds)
        return Certainty.CERTAIN if alike else Certainty.NONE
    named = any(this.name for this in clause.said) and any(this.name for this in said)
    plain = cues & Cue.CORRECTION and not clause.verb
    return Certainty.CERTAIN if named or plain else Certainty.NONE
