"""The last resort: a claim that signals a change, in a memory's own words but for the value.

It trusts no parse of the later claim. Instead each of its words has to be accounted for, since
one stray word ("upstairs", "for children") is how another thing or another case shows itself.
"""

from collections.abc import Sequence
from typing import NamedTuple

from rehear_streams.language import lexicon
from rehear_streams.stages.reconcile import vocabulary as v
from rehear_streams.stages.reconcile.clauses import Stretch
from rehear_streams.stages.reconcile.cues import CARRYING_OUT, INTENDING, Cue
from rehear_streams.stages.reconcile.forms import Clause, Phrase, Terms
from rehear_streams.stages.reconcile.likeness import have_other_doers, is_personal
from rehear_streams.stages.reconcile.reading import Reading, is_standing
from rehear_streams.stages.reconcile.tokens import Token

_UNSETTLED = Cue.UNREAL | Cue.ADDITION | Cue.PASSING | Cue.HISTORY | Cue.TASK | Cue.NORM
_CHANGING = v.SWITCHING | v.SHIFTING | v.REPLACING
_CAPPING = v.stems("cap peg set fix")
_NOT_CHANGING = (
    (v.VERBS - _CAPPING)
    | INTENDING
    | v.stems("copy compare link connect attach mirror forward fill load drain empty")
)
"""Any other past tense between a thing and its new figure is taken for a verb of change."""
_LIGHT_VERBS = v.UNSPECIFIC | v.stems("cost take get")
_IDLE = v.MEASURES | v.stems("long due within only forward")
_PERIODS = v.stems("hour day week month year night")
_CAUSES = lexicon.word_set("following due")
_OCCASIONS = _CAUSES | lexicon.word_set("after over with to")
"""These open the occasion of a change that was made, but the scope of a state."""
_OUTSIDERS = v.KIN | v.stems("competitor rival other next")
_THIRD_PARTIES = lexicon.THIRD_PERSON | lexicon.SECOND_PERSON | {"its"}


class Report(NamedTuple):
    """A stretch of the later claim, without the words that say when and why."""

    agent: Phrase
    verb: Token | None
    """The verb of change. Without one, the stretch says how things now are."""
    rest: Phrase


def gives_new_figure(earlier: Reading, later: Reading) -> bool:
    """ "After the audit, head office trimmed our float to 150" ends "our float is 200"."""
    old = _open_to_change(earlier, later)
    if not old or not old.figures:
        return False
    return any(_moves_figure(old, stretch, later) for stretch in later.stretches)


def names_old_value(earlier: Reading, later: Reading) -> bool:
    """ "We dropped Acme, Borel does the boiler now" ends "Acme does the boiler"."""
    old = any(new.former.terms for new in later.clauses) and _open_to_change(earlier, later)
    if not old or old.verb in v.ATTITUDES:
        return False
    ended = (new for new in later.clauses if new.former.terms and new.former.terms < old.terms)
    return any(_is_replaced(old, new, later) for new in ended if new.cues & Cue.CHANGE)


def _open_to_change(earlier: Reading, later: Reading) -> Clause | None:
    """The memory's one plain statement, if the later claim is one that could end it."""
    if len(earlier.clauses) != 1 or not later.clauses or later.cues & _UNSETTLED:
        return None
    (old,) = earlier.clauses
    if not is_standing(old) or old.negated or old.cues & (_UNSETTLED | Cue.DATED):
        return None
    written = {this.word for this in earlier.said}
    if written & (_THIRD_PARTIES | {"and", "or"}) or old.subject.party == "pointer":
        return None
    own = written & lexicon.FIRST_SINGULAR or is_personal(old) or old.tense == "command"
    own = own or any(this.word == "my" for this in later.said)
    trusts = {reading.trust for reading in (earlier, later)}
    return None if own and (earlier.voice != later.voice or len(trusts) > 1) else old


def _moves_figure(old: Clause, stretch: Stretch, later: Reading) -> bool:
    told = {this.term for this in stretch.said}
    was = [this for this in old.said if this.figure and this.term not in told]
    now = [this for this in stretch.said if this.figure and this.term not in old.terms]
    if len(was) != 1 or [this.figure for this in now] != [was[0].figure]:
        return False
    if any(now[0].term in new.subject.terms for new in later.clauses):
        return False
    report = _report(old, stretch, {now[0].term}, {was[0].term})
    if not report or now[0] not in report.rest.said:
        return False
    leading = [this.word for this in report.rest.said[: report.rest.said.index(now[0])]]
    if leading[-1:] in (["by"], ["from"]):
        return False
    if report.verb:
        aimed = "to" in leading or (report.verb.term in _CAPPING and leading[-1:] == ["at"])
        return aimed and (report.verb.term in _CHANGING or _keeps_verb(old, told))
    swapped = any(have_other_doers(old, new) for new in later.clauses)
    return bool(stretch.cues & Cue.CHANGE) and _keeps_verb(old, told) and not swapped


def _is_replaced(old: Clause, new: Clause, later: Reading) -> bool:
    former = new.former.terms
    if not all(this.name or this.figure for this in new.former.content):
        return False
    for stretch in later.stretches:
        names = {this.term for this in stretch.said if this.name} | new.phrase("to").terms
        if former == old.subject.terms and stretch.said:
            names.add(stretch.said[0].term)
        report = _report(old, stretch, names, former) if names - old.terms - {""} else None
        if report and (report.verb or _keeps_verb(old, report.rest.terms)):
            return new.subject.terms <= old.terms | report.agent.terms | report.rest.terms
    return False


def _keeps_verb(old: Clause, told: Terms | set[str]) -> bool:
    return old.verb in _LIGHT_VERBS or old.verb in told


def _report(
    old: Clause, stretch: Stretch, values: set[str], former: Terms | set[str]
) -> Report | None:
    """The stretch, if it holds all of the memory's topic and nothing else but these values."""
    topic = old.terms - former - {old.verb} - _IDLE - _PERIODS
    if not topic or not topic <= {this.term for this in stretch.said}:
        return None
    report = _parted(stretch.said, old, values)
    words = {this.word for this in report.rest.said}
    if words & (v.NEGATIONS | lexicon.MODALS | _THIRD_PARTIES) or not topic <= report.rest.terms:
        return None
    if not report.rest.terms <= old.terms | values | _IDLE | _LIGHT_VERBS | v.SWITCHING:
        return None
    if _is_another(old, report.rest) or not _may_change_it(report):
        return None
    narrates = words & {"was", "were", "had", "did"} or any(
        this.past and this.term == old.verb and not old.passive for this in report.rest.said
    )
    return report if report.verb or not (narrates or stretch.cues & Cue.DATED) else None


def _parted(said: Sequence[Token], old: Clause, values: set[str]) -> Report:
    at = next((at for at in range(len(said)) if _is_verb_of_change(said, at, old)), None)
    if at is None:
        return Report(Phrase(), None, Phrase(said=_without_asides(said, _CAUSES, values)))
    before = _without_asides(said[:at], _OCCASIONS, set())
    after = _without_asides(said[at:], _OCCASIONS - {"with"}, values)[1:]
    # In "the upstairs boiler was turned down", what stands before the verb is no agent.
    if any(this.term in old.terms for this in before):
        return Report(Phrase(), said[at], Phrase(said=(*before, *after)))
    agent = tuple(this for this in before if this.term not in CARRYING_OUT)
    return Report(Phrase(said=agent), said[at], Phrase(said=after))


def _is_verb_of_change(said: Sequence[Token], at: int, old: Clause) -> bool:
    this = said[at]
    if this.name or not this.term or this.term in old.terms or this.term in CARRYING_OUT:
        return False
    if at > 1 and said[at - 1].word == "to":
        return this.term in _CHANGING and said[at - 2].past and said[at - 2].term in CARRYING_OUT
    done = this.past or this.word in v.SAME_IN_THE_PAST
    return done and (this.term in _CHANGING or this.term not in _NOT_CHANGING)


def _without_asides(said: Sequence[Token], openers: Terms, values: set[str]) -> tuple[Token, ...]:
    """Without an aside that runs up to the first comma, or from after the value to the end."""
    words = [this.word for this in said]
    start = words.index("and") + 1 if "and" in words and words[0] in openers else 0
    last = max((at for at, this in enumerate(said) if this.term in values), default=len(said))
    end = next((at for at in range(last + 1, len(said)) if words[at] in openers), len(said))
    aside = (*said[:start], *said[end:])
    timed = any(this.figure or this.term in v.TIMES_OF_DAY for this in aside)
    return tuple(said if timed and words[end : end + 1] != ["over"] else said[start:end])


def _is_another(old: Clause, rest: Phrase) -> bool:
    """ "A printer" is not the printer."""
    pairs = zip(rest.said, rest.said[1:], strict=False)
    introduced = any(
        a.word in lexicon.INDEFINITES and b.term in old.subject.terms for a, b in pairs
    )
    return introduced and old.subject.opener not in lexicon.INDEFINITES


def _may_change_it(report: Report) -> bool:
    """Anyone can change what is called ours, but an outsider's "the rota" is their own."""
    agent = report.agent
    if any(this.word in v.NEGATIONS | lexicon.MODALS | v.SUBORDINATORS for this in agent.said):
        return False
    if agent.terms & INTENDING:
        return False
    if report.rest.opener in ("my", "our") or not agent.terms:
        return True
    known = agent.opener in ("the", "my", "our") or agent.terms <= v.AUTHORITIES
    return known and len(agent.terms) <= 2 and not (agent.has("'s") or agent.terms & _OUTSIDERS)
