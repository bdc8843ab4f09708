"""A claim as the states that it asserts: "we moved CI to Drone" says that CI is on Drone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_

import regex

from rehear_streams.derived import Claim
from rehear_streams.memories import Saying
from rehear_streams.stages.reconcile import vocabulary as v
from rehear_streams.stages.reconcile.answers import as_statement
from rehear_streams.stages.reconcile.clauses import stretches
from rehear_streams.stages.reconcile.cues import Cue
from rehear_streams.stages.reconcile.grammar import OBJECT, Clause, Phrase, Terms, parse, terms_of
from rehear_streams.stages.reconcile.tokens import MOST_TOKENS, Token, token, tokens

MOST_CLAUSES = 8
_SPEAKER = Phrase(said=(token("i"),))
_QUOTING = " \N{EM DASH} "
_LONGEST_VALUE = 3
_KEY_JOINTS = regex.compile(r"[-_./:]")
_YEAR = regex.compile(r"(?:19|20)\d\d")
_REPORTING = v.stems("say tell claim hear ask suggest guess reckon wonder")
_SPREADING = Cue.ADDITION | Cue.CORRECTION | Cue.PASSING
"""These hold for the whole claim, wherever in it they stand."""


def wording(claim: Claim) -> str:
    """A key's bare value, such as "eu-west-1", is read with the key as its subject."""
    if claim.key is None or len(claim.text.split(maxsplit=_LONGEST_VALUE)) > _LONGEST_VALUE:
        return claim.text
    return f"the {_KEY_JOINTS.sub(' ', claim.key)} is {claim.text}"


@dataclass(frozen=True)
class Reading:
    """One saying of a claim. It is parsed only if another claim is compared with it."""

    saying: Saying
    vector: bytes | None

    @cached_property
    def said(self) -> list[Token]:
        return tokens(wording(self.saying.claim))

    @cached_property
    def _parts(self) -> tuple[list[Token], list[Token]]:
        """The earlier words that the claim quotes in order to be read, and its own."""
        claim = self.saying.claim
        cut = len(claim.text) - (claim.end - claim.start)
        if cut <= 0 or not claim.text[:cut].endswith(_QUOTING):
            return [], self.said
        quoted, own = tokens(claim.text[: cut - len(_QUOTING)]), tokens(claim.text[cut:])
        return (
            ([], as_statement(quoted, own)) if quoted and quoted[-1].word == "?" else (quoted, own)
        )

    @cached_property
    def terms(self) -> Terms:
        return frozenset(this.term for this in self.said if this.term)

    @cached_property
    def clauses(self) -> tuple[Clause, ...]:
        if len(self.said) > MOST_TOKENS:
            return ()
        quoted, own = ([parse(stretch) for stretch in stretches(part)] for part in self._parts)
        read = list(_in_context(own, quoted[-1] if quoted else None))
        shared = reduce(or_, (clause.cues for clause in read), Cue.NONE) & _SPREADING
        year = self.saying.origin.at.year
        if self.saying.claim.trust == "user":
            read = list(map(_as_command, read))
        states = (_as_state(_dated(clause.cued(shared), year)) for clause in read)
        return tuple(state for state in states if state.terms or state.former.terms)[:MOST_CLAUSES]

    @cached_property
    def cues(self) -> Cue:
        return reduce(or_, (clause.cues for clause in self.clauses), Cue.NONE)

    @property
    def voice(self) -> str | None:
        """Who "I" is."""
        return self.saying.claim.subject or self.saying.origin.speaker


def _in_context(clauses: list[Clause], last: Clause | None) -> Iterator[Clause]:
    """Each clause with what it takes from its neighbours: a subject, a denial, an "if"."""
    for at, clause in enumerate(clauses):
        following = clauses[at + 1] if at + 1 < len(clauses) else Clause()
        read = _after(last, clause) if last else clause
        if not following.verb:
            read = _before_fragment(read, following)
        if not (last and last.verb and not clause.verb and clause.negated and _is_denial(clause)):
            yield read
        last = read


def _is_denial(fragment: Clause) -> bool:
    """ "…, not Tuesday", unlike "…, no more squashing"."""
    return fragment.negated and Cue.CHANGE not in fragment.cues


def _before_fragment(clause: Clause, fragment: Clause) -> Clause:
    if _is_denial(fragment) and fragment.phrases and not clause.negated:
        denied = Phrase("instead-of", fragment.phrases[0].said)
        return replace(clause, phrases=(*clause.phrases, denied))
    lent = Cue.UNREAL | Cue.HISTORY | (Cue.NONE if fragment.terms else ~Cue.NONE)
    return clause.cued(fragment.cues & lent)


def _after(last: Clause, clause: Clause) -> Clause:
    if Cue.CHANGE not in clause.cues:
        clause = clause.cued(last.cues & (Cue.UNREAL | Cue.HISTORY))
    acted = last.verb in v.SWITCHING | v.ENDING | {"leav"} and last.subject.party != "other"
    if acted and last.tense == "past" and not last.negated:
        clause = clause.cued(Cue.CHANGE)
    if not last.verb and _is_denial(last) and last.phrases and not clause.negated:
        denied = Phrase("instead-of", last.phrases[0].said)
        clause = replace(clause, phrases=(*clause.phrases, denied), cues=clause.cues | last.cues)
    refers_back = clause.subject.party in ("pointer", "other") and not clause.subject.terms
    own = last.subject.party in ("speaker", "group") and not last.subject.terms
    continues = last.verb and last.tense != "command" and (clause.tense != "command" or own)
    if clause.verb and not clause.subject.said and continues:
        tense = "present" if clause.tense == "command" else clause.tense
        return replace(clause, subject=last.subject, tense=tense)
    if refers_back and clause.verb:
        acted_on = last.verb in v.SWITCHING and last.phrase(OBJECT).terms
        antecedent = last.phrase(OBJECT) if acted_on or not last.subject.terms else last.subject
        if antecedent.terms:
            return replace(clause, subject=antecedent)
    return clause


def _as_command(clause: Clause) -> Clause:
    """From a user, "you can use slang now" is an instruction."""
    told = clause.subject.party == "hearer" and not clause.subject.terms and clause.verb != "be"
    if told and clause.tense == "present" and clause.cues & (Cue.CHANGE | Cue.HABIT):
        return replace(clause, subject=Phrase(), tense="command")
    return clause


def _dated(clause: Clause, year: int) -> Clause:
    years = [int(p.opener) for p in clause.phrases if p.role == "in" and _YEAR.fullmatch(p.opener)]
    if clause.tense == "past" and years and max(years) < year - 1:
        return clause.cued(Cue.HISTORY)
    if clause.verb in _REPORTING or any(phrase.role == "if" for phrase in clause.phrases):
        return clause.cued(Cue.UNREAL)
    return clause


def _as_state(clause: Clause) -> Clause:
    if denied := clause.phrase("instead-of").said:
        phrases = clause.without(clause.phrase("instead-of"))
        clause = replace(clause, phrases=phrases, former=Phrase(said=denied))
    clause = _with_new_as_cue(_with_plain_subject(clause))
    changed = clause.cues & (Cue.CHANGE | Cue.RETURN) or clause.verb in v.SAME_IN_THE_PAST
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
    return _held(_turned_round(_in_office(_as_livelihood(clause))))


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


def _as_livelihood(clause: Clause) -> Clause:
    """To be a nurse is to work as one, and where home is is where one lives."""
    what = clause.phrase(OBJECT)
    if clause.verb != "be" or not what.content:
        return clause
    if what.opener in v.INDEFINITES and what.content[-1].term in v.OCCUPATIONS:
        return replace(
            clause, verb="work", phrases=(Phrase("as", what.said), *clause.without(what))
        )
    if what.terms - {"new"} == {"home"} and what.opener in ("my", "our") and clause.subject.terms:
        place = Phrase("in", clause.subject.said)
        return replace(clause, subject=_SPEAKER, verb="live", phrases=(place,))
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
    kept = tuple(
        this
        for this in said
        if this.name or this.word != "new" or (this is said[0] and len(said) > 2)
    )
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
    rest = clause.without(thing, source, goal)
    subject = clause.subject
    if thing.terms:
        theirs = thing.party == "other" or (subject.terms & v.GROUPS and not thing.party)
        whose = subject.said if theirs or not (subject.terms or thing.party) else ()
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
    if clause.verb not in v.stems("switch change") or not thing.terms & v.ATTRIBUTES:
        return None
    return replace(clause, verb="", phrases=(), former=thing)


def _ended(clause: Clause) -> Clause | None:
    """ "I sold the van", "Ann left Acme" and "the class was cancelled"."""
    thing = clause.phrase(OBJECT, "from")
    if clause.verb in v.SOMETIMES_ENDING:
        placed = any(phrase.role in v.PLACE_PREPOSITIONS for phrase in _undated(clause.phrases))
        timed = any(this.figure == "clock" for this in clause.said)
        owned = thing.opener in v.POSSESSIVES and not thing.terms & (v.WRAPPERS | {"job"})
        if placed or timed or owned or not thing.said:
            return None
    elif clause.verb not in v.ENDING:
        return None
    rest = tuple(p for p in _undated(clause.without(thing)) if p.role != "to")
    if thing.opener in v.PARTS or (clause.verb == "die" and rest):
        return None
    if thing.terms:
        return replace(clause, verb="", phrases=rest, former=thing)
    if clause.verb in v.stems("retire resign") and not thing.said:
        return replace(clause, verb="", phrases=(), former=Phrase(said=(token("job"),)))
    over = clause.passive or clause.verb in v.stems("die end expire quit disband")
    if over and clause.subject.terms and not thing.said and clause.tense != "ongoing":
        whose = Phrase(said=tuple(w for w in clause.subject.said if w.word in v.POSSESSIVES))
        return replace(clause, subject=whose, verb="", phrases=rest, former=clause.subject)
    return None


def _joined(clause: Clause) -> Clause | None:
    """ "I started a new job at X" and "I turned 40"."""
    thing = clause.phrase(OBJECT)
    if clause.verb in ("begin", "get", "take", "land") and {"new", "job"} <= thing.terms:
        return replace(clause, verb="work", phrases=_undated(clause.without(thing)))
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
    definite = office.opener in ("the", "my", "our") and bool(office.terms)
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


def is_standing(clause: Clause) -> bool:
    """Whether it says how things are, rather than how they were or might be."""
    return clause.tense != "past" and not clause.cues & (Cue.UNREAL | Cue.HISTORY | Cue.TASK)


def settings(clause: Clause) -> Terms:
    """The terms that confine a clause to some purpose, time or condition."""
    return terms_of(
        phrase
        for phrase in clause.phrases
        if phrase.role in v.SETTING_PREPOSITIONS
        or phrase.terms & v.TIMES_OF_DAY
        or any(this.figure == "weekday" for this in phrase.content)
    )
