"""The ways in which a later claim puts an end to an earlier one."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from rehear_streams.policy.reconcile import Reconcile
from rehear_streams.stages.reconcile import vocabulary as v
from rehear_streams.stages.reconcile.clauses import is_finite
from rehear_streams.stages.reconcile.cues import Cue
from rehear_streams.stages.reconcile.endings import (
    denies,
    departs,
    finishes,
    gives_up,
    indulges,
    reverses,
)
from rehear_streams.stages.reconcile.figures import new_figure
from rehear_streams.stages.reconcile.grammar import Clause, Phrase
from rehear_streams.stages.reconcile.likeness import Certainty, Pair, figures, kind_of
from rehear_streams.stages.reconcile.overlap import gives_new_figure, names_old_value
from rehear_streams.stages.reconcile.reading import Reading, is_standing
from rehear_streams.stages.reconcile.switches import switched_to
from rehear_streams.stages.reconcile.tokens import Token
from rehear_streams.stages.reconcile.values import new_value

Rule = Callable[[Pair], Certainty]

NEW_VALUE = "it gives the same attribute a new value"
_GIVEN_UP = "it names the earlier value as given up"
_RULES: tuple[tuple[Rule, str], ...] = (
    (gives_up, _GIVEN_UP),
    (denies, "it says the opposite"),
    (reverses, "it says the opposite"),
    (departs, "it names the earlier holder as gone"),
    (indulges, "it says the opposite"),
    (new_figure, NEW_VALUE),
    (new_value, NEW_VALUE),
    (switched_to, NEW_VALUE),
)
_BEFORE_A_VALUE = v.COPULAS | v.PREPOSITIONS | {"of"}
_PERSONAL_OPENERS = v.SUBJECT_PRONOUNS | v.POSSESSIVES | v.POINTERS
_TASK_DONE = "it reports the task as done"


class Finding(NamedTuple):
    certainty: Certainty
    rule: str


NOTHING = Finding(Certainty.NONE, "")


def rivalry(earlier: Reading, later: Reading, policy: Reconcile) -> Finding:
    """The strongest case that the later claim ends the earlier one."""
    best = NOTHING
    ended: list[Clause] = []
    for old in earlier.clauses:
        for new in later.clauses:
            if _are_strangers(old, new):
                continue
            for finding in _findings(Pair(old, new, earlier, later, policy)):
                best = finding if finding.certainty > best.certainty else best
                ended += [old] * (finding.certainty > Certainty.POSSIBLE)
    if ended and any(_says_more(old, later) for old in earlier.clauses if old not in ended):
        return Finding(Certainty.POSSIBLE, best.rule)
    if not ended and gives_new_figure(earlier, later):
        return Finding(Certainty.IF_ALONE, NEW_VALUE)
    if not ended and names_old_value(earlier, later):
        return Finding(Certainty.IF_ALONE, _GIVEN_UP)
    if not best.certainty and _in_parallel(earlier, later):
        return Finding(Certainty.POSSIBLE, "it ends the same words with another value")
    return best


def _in_parallel(earlier: Reading, later: Reading) -> bool:
    """Whether both say the same of a named thing, up to the value.

    This needs no parse, which a title such as "She Stoops to Conquer" defeats.
    """
    frame = _shared_opening(earlier.said, later.said)
    if not frame or earlier.terms == later.terms or frame[0].word in _PERSONAL_OPENERS:
        return False
    values = [Phrase(said=tuple(reading.said[len(frame) :])) for reading in (earlier, later)]
    if not all(value.content for value in values):
        return False
    if not any(is_finite(frame, at) for at in range(1, len(frame))):
        return False
    if all(value.content[0].name or value.content[0].figure == "code" for value in values):
        return True
    last = [this.word for this in frame[-3:]]
    defined = last[::2] == ["the", "of"] or (frame[0].word == "the" and any(w.name for w in frame))
    return defined and "quality" not in map(kind_of, values)


def _shared_opening(one: list[Token], other: list[Token]) -> list[Token]:
    length = 0
    for at, (this, that) in enumerate(zip(one, other, strict=False), 1):
        if this != that:
            break
        length = at if this.word in _BEFORE_A_VALUE else length
    return one[:length]


def _are_strangers(old: Clause, new: Clause) -> bool:
    """Whether each is about something that the other does not mention, as most pairs are."""
    if new.cues or old.cues or new.former.said:
        return False
    return not (old.subject.terms <= new.terms or new.subject.terms <= old.terms)


def _findings(pair: Pair) -> Iterator[Finding]:
    old, new = pair.old, pair.new
    if new.cues & (Cue.UNREAL | Cue.ADDITION) or Cue.HISTORY in old.cues ^ new.cues:
        return
    if certainty := finishes(pair):
        yield Finding(certainty, _TASK_DONE)
    if _is_passing(pair):
        return
    if Cue.UNREAL in old.cues or Cue.TASK in old.cues ^ new.cues:
        return
    if Cue.NORM in new.cues and (new.act or Cue.NORM not in old.cues):
        return
    # What happened stays so, and can only have been told wrongly.
    settled = "past" in (old.tense, new.tense) or Cue.HISTORY in old.cues
    corrected = Cue.CORRECTION in new.cues or (
        Cue.SECOND_THOUGHT in new.cues and old.tense == new.tense
    )
    most = Certainty.CERTAIN
    if settled and not corrected:
        if not (old.tense == new.tense and _happens_once(old)):
            return
        most = Certainty.POSSIBLE
    for rule, reason in _RULES:
        if certainty := rule(pair):
            yield Finding(min(certainty, most), reason)


def _is_passing(pair: Pair) -> bool:
    """ "I am in Rome this week" changes nothing, but "we moved to Rome this week" does."""
    if not pair.new.cues & (Cue.PASSING | Cue.DATED):
        return False
    recurs = Cue.HABIT in pair.old.cues or figures(pair.old).keys() & {"weekday", "clock"}
    done = bool(pair.new.act) and not recurs
    brief = Cue.PASSING in pair.new.cues or (Cue.DATED in pair.new.cues and not done)
    return brief and not pair.old.cues & (Cue.PASSING | Cue.DATED)


def _happens_once(clause: Clause) -> bool:
    """Two accounts of how a named thing came about cannot both be right; two outings can."""
    return (clause.subject.party == "" and bool(clause.subject.terms)) or clause.verb == "be"


def _says_more(old: Clause, later: Reading) -> bool:
    """Whether superseding the memory would take another fact down with it."""
    own = old.subject.party in ("speaker", "group") and old.tense != "command"
    states = is_standing(old) and bool(old.verb) and bool(old.predicate)
    return own and states and not old.terms <= later.terms
