"""When two claims say the same thing."""

from collections.abc import Hashable

from rehear_streams.policy.reconcile import Reconcile
from rehear_streams.stages.reconcile import vocabulary as v
from rehear_streams.stages.reconcile.clauses import stretches
from rehear_streams.stages.reconcile.cues import Cue
from rehear_streams.stages.reconcile.grammar import Clause, Terms
from rehear_streams.stages.reconcile.likeness import Pair, similarity
from rehear_streams.stages.reconcile.reading import Reading
from rehear_streams.stages.reconcile.tokens import MOST_TOKENS

_RELATIVE_TIME = v.listed("today tonight yesterday tomorrow ago last next")
_MOOD = Cue.UNREAL | Cue.PASSING | Cue.HISTORY | Cue.TASK
_LIGHT_VERBS = frozenset(("be", "have", ""))
_TELLING_ROLES = v.SETTING_PREPOSITIONS - {"for"} | {"from", "until", "near", "than"}
_TELLING = (v.MODALS - {"must", "should"}) | _TELLING_ROLES | v.OTHERS | v.PARTICLES | {"or", "me"}


def restates(memory: Reading, claim: Reading, policy: Reconcile) -> bool:
    if not _same_occasion(memory, claim):
        return False
    if _wording(memory) == _wording(claim) and memory.saying.claim.trust == claim.saying.claim.trust:
        return memory.voice == claim.voice or not _is_personal(claim)
    if not claim.clauses or len(memory.clauses) != len(claim.clauses):
        return False
    return _marks(memory) == _marks(claim) and all(
        _says_the_same(Pair(old, new, memory, claim, policy))
        for old, new in zip(memory.clauses, claim.clauses, strict=True)
    )


def _wording(reading: Reading) -> Hashable:
    if len(reading.said) > MOST_TOKENS:
        return reading.saying.claim.text
    return tuple(this.word for this in reading.said if this.word not in (".", "!", ",", "。"))


def _is_personal(reading: Reading) -> bool:
    """What cannot be read as English may say "I" in its own way."""
    pronouns = any(this.word in v.SPEAKER | v.HEARER for this in reading.said)
    impersonal = bool(reading.clauses) and all(
        clause.verb and clause.tense != "command" and clause.verb in v.VERBS and not (clause.subject.party == "group" and clause.verb in v.PERSONAL)
        for clause in reading.clauses
    )
    return pronouns or not impersonal


def _same_occasion(memory: Reading, claim: Reading) -> bool:
    """ "I ran today" on another day, or "she left" in another talk, is another fact."""
    one, other = memory.saying, claim.saying
    written = {this.word for this in (*memory.said, *claim.said)}
    if written & _RELATIVE_TIME and one.origin.at.date() != other.origin.at.date():
        return False
    leaning = written & (v.OTHERS | v.POINTERS) or one.claim.leans_on or other.claim.leans_on
    return not leaning or one.origin.session == other.origin.session


def _marks(reading: Reading) -> Terms:
    """Words without a term of their own that still change what is said."""
    kept = (this.word for stretch in stretches(reading.said) for this in stretch.said)
    return _TELLING.intersection(kept)


def _says_the_same(pair: Pair) -> bool:
    old, new = pair.old, pair.new
    if not pair.same_party or old.negated != new.negated or old.cues & _MOOD != new.cues & _MOOD:
        return False
    if (old.tense == "past") != (new.tense == "past") or old.former.terms != new.former.terms:
        return False
    if bool(old.act) != bool(new.act) or _is_reversed(old, new):
        return False
    before, after = _substance(old), _substance(new)
    if before == after:
        return bool(before) and _same_roles(old, new)
    # The vector vouches only for a verb: it cannot tell one name or figure from another.
    reworded = before - {old.verb} == after - {new.verb} and len(before & after) > 1
    close = similarity(pair.earlier, pair.later) >= pair.policy.paraphrase_similarity
    plain = old.verb in _PLAIN or new.verb in _PLAIN
    return reworded and close and plain and _same_roles(old, new)


_PLAIN = v.PLACING | v.stems("use have") | {""}


def _substance(clause: Clause) -> Terms:
    return clause.terms - _LIGHT_VERBS


def _is_reversed(old: Clause, new: Clause) -> bool:
    """ "Ann pays Bo" is not "Bo pays Ann", and "I owe Ann" is not "Ann owes me"."""
    if old.verb != new.verb or old.verb == "be" and not any(p.role != "object" for p in old.phrases):
        return False
    doers = [clause.phrase("by") if clause.passive else clause.subject for clause in (old, new)]
    return doers[0].terms != doers[1].terms and all(doer.said for doer in doers)


def _same_roles(old: Clause, new: Clause) -> bool:
    """With the same prepositions in play, each must govern the same words."""
    before, after = ({p.role: p.terms for p in clause.phrases} for clause in (old, new))
    if old.verb == new.verb and (old.verb, *before) != (new.verb, *after):
        if old.verb in v.PERSONAL and not {*before, *after} <= {"at", "for"}:
            return False
    if before.keys() != after.keys() or old.verb != new.verb or old.passive != new.passive:
        return True
    ordered = [[this.term for this in clause.said if this.figure] for clause in (old, new)]
    return old.verb == "be" and len(before) == 1 and ordered[0] == ordered[1] or (before == after and ordered[0] == ordered[1])
