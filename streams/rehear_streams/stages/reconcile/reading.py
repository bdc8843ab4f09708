"""A claim as its clauses, each read in the light of its neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

import regex

from rehear_streams.derived import QUOTE_MARK, Claim
from rehear_streams.memories import Saying
from rehear_streams.stages.caching import cached_property
from rehear_streams.stages.reconcile import vocabulary as v
from rehear_streams.stages.reconcile.answers import as_statement
from rehear_streams.stages.reconcile.clauses import Stretch, stretches
from rehear_streams.stages.reconcile.cues import Cue
from rehear_streams.stages.reconcile.grammar import OBJECT, Clause, Phrase, Terms, parse, terms_of
from rehear_streams.stages.reconcile.states import as_state
from rehear_streams.stages.reconcile.tokens import MOST_TOKENS, YEAR, Token, tokens

MOST_CLAUSES = 8
_LONGEST_VALUE = 3
_KEY_JOINTS = regex.compile(r"[-_./:]")
_REPORTING = v.stems("say tell claim hear ask suggest guess reckon wonder")
_ACTS = v.SWITCHING | v.ENDING | {"leav"}
_ARRANGEMENTS = v.stems("timetable schedule rota hours price rate rule policy plan arrangement")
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
        if cut <= 0 or not claim.text[:cut].endswith(QUOTE_MARK):
            return [], self.said
        quoted, own = tokens(claim.text[: cut - len(QUOTE_MARK)]), tokens(claim.text[cut:])
        return (
            ([], as_statement(quoted, own)) if quoted and quoted[-1].word == "?" else (quoted, own)
        )

    @cached_property
    def terms(self) -> Terms:
        return frozenset(this.term for this in self.said if this.term)

    @cached_property
    def stretches(self) -> tuple[Stretch, ...]:
        """Those of its own words."""
        return tuple(stretches(self._parts[1]))

    @cached_property
    def has_figure(self) -> bool:
        return any(this.figure for stretch in self.stretches for this in stretch.said)

    @cached_property
    def clauses(self) -> tuple[Clause, ...]:
        if len(self.said) > MOST_TOKENS:
            return ()
        quoted = [parse(stretch) for stretch in stretches(self._parts[0])]
        own = [parse(stretch) for stretch in self.stretches]
        read = list(_in_context(own, quoted[-1] if quoted else None))
        shared = reduce(or_, (clause.cues for clause in read), Cue.NONE) & _SPREADING
        year = self.saying.origin.at.year
        if self.saying.claim.trust == "user":
            read = list(map(_as_command, read))
        states = (as_state(_dated(clause.cued(shared), year)) for clause in read)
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
    """ "…, not Tuesday", unlike "…, no more overtime"."""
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
    # A heading such as "new timetable:" announces a change.
    if not last.verb and last.phrase(OBJECT).opener == "new" and last.terms & _ARRANGEMENTS:
        clause = clause.cued(Cue.CHANGE)
    acted = last.verb in _ACTS and last.subject.party != "other"
    if acted and last.tense == "past" and not last.negated:
        clause = clause.cued(Cue.CHANGE)
    if not last.verb and _is_denial(last) and last.phrases and not clause.negated:
        denied = Phrase("instead-of", last.phrases[0].said)
        clause = replace(clause, phrases=(*clause.phrases, denied), cues=clause.cues | last.cues)
    thing = _changed_unsaid(last) if clause.subject.party != "other" else None
    if thing and (not clause.subject.terms and clause.verb in ("", "be")):
        return replace(clause, subject=thing, verb="be")
    refers_back = clause.subject.party in ("pointer", "other") and not clause.subject.terms
    own = last.subject.party in ("speaker", "group") and not last.subject.terms
    continues = last.verb and last.tense != "command" and (clause.tense != "command" or own)
    if clause.verb and not clause.subject.said and continues:
        tense = "present" if clause.tense == "command" else clause.tense
        return replace(clause, subject=last.subject, tense=tense)
    if refers_back and clause.verb:
        antecedent = thing or (last.subject if last.subject.terms else last.phrase(OBJECT))
        if antecedent.terms:
            return replace(clause, subject=antecedent)
    return clause


def _changed_unsaid(clause: Clause) -> Phrase | None:
    """What "the exam got moved" is about, since the next words will say where to."""
    thing = clause.phrase(OBJECT) if clause.phrase(OBJECT).terms else clause.subject
    open_ended = clause.verb in v.SWITCHING and not clause.phrase("to").said
    return thing if open_ended and thing.terms and not clause.negated else None


def _as_command(clause: Clause) -> Clause:
    """From a user, "you can use slang now" is an instruction."""
    told = clause.subject.party == "hearer" and not clause.subject.terms and clause.verb != "be"
    if told and clause.tense == "present" and clause.cues & (Cue.CHANGE | Cue.HABIT):
        return replace(clause, subject=Phrase(), tense="command")
    return clause


def _dated(clause: Clause, year: int) -> Clause:
    years = [int(p.opener) for p in clause.phrases if p.role == "in" and YEAR.fullmatch(p.opener)]
    if clause.tense == "past" and years and max(years) < year - 1:
        return clause.cued(Cue.HISTORY)
    if (
        clause.verb in _REPORTING
        and clause.subject.said
        and Cue.CHANGE not in clause.cues
        and clause.subject.party != "hearer"
    ) or any(phrase.role == "if" for phrase in clause.phrases):
        return clause.cued(Cue.UNREAL)
    return clause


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
