"""The ways in which a later claim puts an end to an earlier one."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from rehear_streams.policy.reconcile import Reconcile
from rehear_streams.stages.reconcile.cues import Cue
from rehear_streams.stages.reconcile.endings import denies, finishes, gives_up
from rehear_streams.stages.reconcile.grammar import Clause
from rehear_streams.stages.reconcile.likeness import Certainty, Pair
from rehear_streams.stages.reconcile.reading import Reading, is_standing
from rehear_streams.stages.reconcile.values import new_figure, new_value

Rule = Callable[[Pair], Certainty]

NEW_VALUE = "it gives the same attribute a new value"
_RULES: tuple[tuple[Rule, str], ...] = (
    (gives_up, "it names the earlier value as given up"),
    (denies, "it says the opposite"),
    (new_figure, NEW_VALUE),
    (new_value, NEW_VALUE),
)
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
            for finding in _findings(Pair(old, new, earlier, later, policy)):
                best = max(best, finding, key=lambda found: found.certainty)
                ended += [old] * (finding.certainty > Certainty.POSSIBLE)
    if ended and any(_says_more(old, later) for old in earlier.clauses if old not in ended):
        return Finding(Certainty.POSSIBLE, best.rule)
    return best


def _findings(pair: Pair) -> Iterator[Finding]:
    old, new = pair.old, pair.new
    if Cue.UNREAL in new.cues or Cue.HISTORY in new.cues or Cue.ADDITION in new.cues:
        return
    yield Finding(finishes(pair), _TASK_DONE)
    if _is_passing(pair):
        return
    if old.cues & (Cue.UNREAL | Cue.HISTORY) or (Cue.TASK in new.cues) != (Cue.TASK in old.cues):
        return
    # What happened stays so, and can only have been told wrongly.
    settled = "past" in (old.tense, new.tense)
    corrected = Cue.CORRECTION in new.cues or (Cue.SECOND_THOUGHT in new.cues and old.tense == new.tense)
    for rule, reason in _RULES:
        certainty = rule(pair)
        if settled and not corrected:
            told_twice = old.tense == new.tense and _happens_once(old)
            certainty = min(certainty, Certainty.POSSIBLE if told_twice else Certainty.NONE)
        yield Finding(certainty, reason)


def _is_passing(pair: Pair) -> bool:
    """ "I am in Rome this week" changes nothing, but "we moved to Rome this week" does."""
    done = bool(pair.new.act) and not any(p.role in ("until", "for") for p in pair.new.phrases)
    brief = Cue.PASSING in pair.new.cues or (Cue.DATED in pair.new.cues and not done)
    return brief and not pair.old.cues & (Cue.PASSING | Cue.DATED)


def _happens_once(clause: Clause) -> bool:
    """Two accounts of how a named thing came about cannot both be right; two outings can."""
    return clause.subject.party == "" and bool(clause.subject.terms) or clause.verb == "be"


def _says_more(old: Clause, later: Reading) -> bool:
    """Whether superseding the memory would take another fact down with it."""
    own = old.subject.party in ("speaker", "group") and old.tense != "command"
    states = is_standing(old) and bool(old.verb) and bool(old.predicate)
    return own and states and not old.terms <= later.terms
