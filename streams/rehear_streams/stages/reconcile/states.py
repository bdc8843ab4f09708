"""A clause as the state that it asserts: "we moved CI to Drone" says that CI is on Drone."""

from dataclasses import replace

from rehear_streams.stages.reconcile import vocabulary as v
from rehear_streams.stages.reconcile.cues import Cue
from rehear_streams.stages.reconcile.grammar import OBJECT, Clause, Phrase
from rehear_streams.stages.reconcile.tokens import token

_SPEAKER = Phrase(said=(token("i"),))


def as_state(clause: Clause) -> Clause:
    if denied := clause.phrase("instead-of").said:
        phrases = clause.without(clause.phrase("instead-of"))
        clause = replace(clause, phrases=phrases, former=Phrase(said=denied))
    clause = _with_new_as_cue(_with_plain_subject(clause))
    changed = clause.cues & (Cue.CHANGE | Cue.RETURN) or clause.verb in v.SAME_IN_THE_PAST
    changed = changed or clause.verb == "have"
    happened = clause.tense != "present" or clause.passive or changed
    if happened and not clause.negated and Cue.TASK not in clause.cues:
        for restate in (_replaced, _switched, _ended, _joined):
            if state := restate(clause):
                cues = state.cues | Cue.CHANGE
                if (
                    clause.tense == "ongoing"
                    and clause.verb in v.RELOCATING
                    and not state.former.said
                ):
                    cues |= Cue.UNREAL
                return replace(
                    state, cues=cues, act=clause.verb or "go", tense="present", passive=False
                )
    return _held(_as_relation(_turned_round(_in_office(clause))))


def _with_plain_subject(clause: Clause) -> Clause:
    """ "The firm" is "we", and "Ann and I split up" is said of me."""
    subject = clause.subject
    if (
        len(subject.terms) == 1
        and subject.terms <= v.GROUPS
        and clause.verb in v.ENDING | v.SOMETIMES_ENDING | v.stems("use switch")
        and clause.phrases
        and not clause.passive
    ):
        return replace(clause, subject=Phrase(said=(token("we"),)))
    if [this.word for this in subject.said[-2:]] == ["and", "i"] and subject.terms:
        partner = Phrase("to" if clause.passive else OBJECT, subject.said[:-2])
        if clause.verb in v.stems("quit divorce marry engage"):
            return replace(clause, subject=_SPEAKER, phrases=(partner, *clause.phrases))
    return clause


def _as_relation(clause: Clause) -> Clause:
    """To be a nurse is to work as one, my employer is where I work, and home is where I live."""
    subject, what = clause.subject, clause.phrase(OBJECT)
    if clause.verb != "be" or not what.content:
        return clause
    if what.opener in v.INDEFINITES and what.head in v.OCCUPATIONS:
        return replace(
            clause, verb="work", phrases=(Phrase("as", what.said), *clause.without(what))
        )
    if what.opener in v.INDEFINITES and what.terms == {"smoke"}:
        return replace(clause, verb="smoke", phrases=())
    whose = Phrase(said=subject.said[:1])
    named = clause.passive or any(this.name for this in what.content)
    named = named and subject.opener in ("my", "our")
    if named and len(subject.terms) == 1 and subject.head in v.RELATION_OF_NOUN:
        verb, role = v.RELATION_OF_NOUN[subject.head]
        return replace(
            clause, subject=whose, verb=verb, phrases=(Phrase(role, what.said),), passive=False
        )
    if named and subject.terms == {"home"}:
        return replace(
            clause, subject=whose, verb="live", phrases=(Phrase("in", what.said),), passive=False
        )
    return clause


def _in_office(clause: Clause) -> Clause:
    """ "I use X as my editor" says that my editor is X."""
    office, holder = clause.phrase("as"), clause.phrase(OBJECT)
    if clause.verb not in ("use", "have") or office.opener not in v.POSSESSIVES or not holder.terms:
        return clause
    return replace(clause, subject=office, verb="be", phrases=clause.without(office))


def _with_new_as_cue(clause: Clause) -> Clause:
    """ "My new dentist" is my dentist, and has changed."""
    said = clause.subject.said
    in_a_name = len(said) > 1 and said[0].word == "new" and said[1].name
    kept = tuple(this for this in said if this.name or in_a_name or this.word != "new")
    if any(this.word in ("old", "former", "previous", "ex", "last") for this in said):
        return clause.cued(Cue.HISTORY if clause.verb == "be" else Cue.NONE)
    if any(this.word in ("other", "second") for this in said):
        return clause.cued(Cue.ADDITION)
    if len(kept) == len(said):
        return clause
    return replace(clause, subject=Phrase(said=kept)).cued(Cue.CHANGE)


def _replaced(clause: Clause) -> Clause | None:
    """ "We replaced X with Y", "Y replaced X" and "X was replaced by Y"."""
    if clause.verb not in v.REPLACING:
        return None
    thing, successor = clause.phrase(OBJECT), clause.phrase("with", "by")
    if clause.verb != token("replace").term and not successor.said:
        successor = clause.phrase("for", "to")
    rest = clause.without(thing, successor)
    if clause.passive or not thing.said:
        subject, former = Phrase(), clause.subject
    elif successor.said:
        subject, former = clause.subject, thing
    elif clause.subject.terms:
        subject, former, successor = Phrase(), thing, clause.subject
    else:
        return None
    phrases = (Phrase("to", successor.said), *rest)
    return replace(clause, subject=subject, verb="", phrases=phrases, former=former)


def _switched(clause: Clause) -> Clause | None:
    """ "We raised the limit from X to Y" and "the limit went up to Y"."""
    returned = Cue.RETURN in clause.cues and clause.verb in ("go", "be", "roll", "put", "")
    shifted = clause.verb in v.SHIFTING and any(w.figure for w in clause.phrase("to").said[:1])
    if clause.verb not in v.SWITCHING and not returned and not shifted:
        return None
    thing, source = clause.phrase(OBJECT), clause.phrase("from")
    goal = clause.phrase("to", "into", "onto", *(("on", "at", "in", "with") if returned else ()))
    if clause.verb == "becom":
        thing, goal = Phrase(), thing
    if not goal.terms:
        return _exchanged(clause, thing)
    if clause.verb in v.SHIFTING and not thing.said and clause.subject.party == "other":
        thing = clause.phrase("on")
    rest = clause.without(thing, source, goal)
    subject = clause.subject
    if thing.terms:
        theirs = thing.party == "other" or (subject.terms & v.GROUPS and not thing.party)
        own = subject.party in ("speaker", "group") and not (subject.terms or thing.party)
        whose = subject.said if theirs or own else ()
        subject = Phrase(said=(*whose, *(w for w in thing.said if w.word not in v.OTHERS)))
    elif thing.party == "speaker":
        subject = _SPEAKER
    elif thing.party:
        subject = subject if subject.terms else thing
    phrases = (Phrase("to", goal.said), *_undated(rest))
    former = source if source.said else clause.former
    return replace(clause, subject=subject, verb="", phrases=phrases, former=former)


def _exchanged(clause: Clause, thing: Phrase) -> Clause | None:
    """ "I changed banks" ends the old one without naming the new."""
    if not thing.said and clause.subject.opener not in v.SUBJECT_PRONOUNS:
        thing, clause = clause.subject, replace(clause, subject=Phrase())
    if clause.verb not in v.stems("switch change") or thing.head not in v.ATTRIBUTES:
        return None
    return replace(clause, verb="", phrases=(), former=thing)


def _ended(clause: Clause) -> Clause | None:
    """ "I sold the van", "Ann left Acme" and "the class was cancelled"."""
    thing = clause.phrase(OBJECT, "from")
    if clause.verb in v.SOMETIMES_ENDING:
        placed = any(phrase.role in v.PLACE_PREPOSITIONS for phrase in _undated(clause.phrases))
        timed = any(this.figure == "clock" for this in clause.said)
        owned = thing.opener in v.POSSESSIVES and not thing.terms & (v.WRAPPERS | {"job"})
        gone = clause.verb == "leav" and not clause.phrases and clause.subject.terms
        if placed or timed or owned or not (thing.said or gone):
            return None
    elif clause.verb not in v.ENDING:
        return None
    rest = tuple(p for p in _undated(clause.without(thing)) if p.role != "to")
    if (
        thing.opener in v.PARTS
        or (clause.verb in v.MEASURING and any(w.figure for w in clause.said))
        or (clause.verb == "die" and rest)
    ):
        return None
    if thing.terms:
        return replace(clause, verb="", phrases=rest, former=thing)
    dismissed = clause.passive and clause.verb in v.stems("fire sack")
    if not thing.said and (dismissed or clause.verb in v.stems("retire resign leave")):
        return replace(clause, verb="", phrases=(), former=Phrase(said=(token("job"),)))
    over = clause.passive or clause.verb in v.stems("die end expire quit disband")
    if over and clause.subject.terms and not thing.said and clause.tense != "ongoing":
        whose = Phrase(said=tuple(w for w in clause.subject.said if w.word in v.POSSESSIVES))
        return replace(clause, subject=whose, verb="", phrases=rest, former=clause.subject)
    return None


def _joined(clause: Clause) -> Clause | None:
    """ "I started a new job at X", "we have a new vet" and "I turned 40"."""
    thing = clause.phrase(OBJECT)
    if clause.verb in ("begin", "get", "take", "land") and {"new", "job"} <= thing.terms:
        return replace(clause, verb="work", phrases=_undated(clause.without(thing)))
    renewed = clause.verb in v.stems("get have buy hire find") and thing.opener in v.INDEFINITES
    if renewed and "new" in thing.terms and thing.head in v.ATTRIBUTES:
        former = Phrase(said=tuple(this for this in thing.said if this.word != "new"))
        return replace(clause, verb="", phrases=(), former=former)
    if clause.verb == "turn" and thing.said and thing.said[0].figure:
        return replace(clause, verb="be", phrases=(thing,))
    return None


def _undated(phrases: tuple[Phrase, ...]) -> tuple[Phrase, ...]:
    """When a change was made is no part of what it led to."""
    return tuple(
        phrase
        for phrase in phrases
        if phrase.role not in ("on", "in", "after")
        or (phrase.role != "after" and not all(this.figure for this in phrase.content))
    )


def _turned_round(clause: Clause) -> Clause:
    """ "Ann is our manager" says what "our manager is Ann" says."""
    office = clause.phrase(OBJECT)
    titled = office.head in v.ATTRIBUTES and office.has("of") and office.opener not in v.INDEFINITES
    definite = (
        (office.opener in ("the", "my", "our") or titled)
        and bool(office.terms)
        and not all(this.figure for this in office.content)
    )
    named = clause.subject.opener not in v.DETERMINERS | v.SUBJECT_PRONOUNS and clause.subject.terms
    attribute = clause.subject.terms & (v.ATTRIBUTES | v.SINGLING_OUT)
    if clause.verb != "be" or not definite or not named or attribute:
        return clause
    rest = [word for phrase in clause.without(office) for word in phrase.said]
    holder = Phrase(said=clause.subject.said)
    turned = replace(clause, subject=Phrase(said=(*office.said, *rest)), phrases=(holder,))
    return _with_new_as_cue(replace(turned, passive=True))


def _held(clause: Clause) -> Clause:
    """ "Ann leads the team" is about the team, which is led by Ann."""
    thing = clause.phrase(OBJECT)
    if clause.verb not in v.HOLDING or clause.passive or not thing.terms:
        return clause
    definite = thing.opener in ("the", "our") or (clause.verb != "run" and thing.said[0].term)
    if not definite or not clause.subject.terms or any(this.figure for this in thing.said):
        return clause
    phrases = (Phrase("by", clause.subject.said), *clause.without(thing))
    return replace(clause, subject=thing, phrases=phrases, passive=True)
