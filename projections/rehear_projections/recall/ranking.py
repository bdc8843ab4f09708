"""Which rows bear on a query, and in what order: a weighted sum of signals."""

from typing import NamedTuple

import numpy as np

from rehear_projections.recall.abstention import Evidence
from rehear_projections.recall.answer_types import QUESTION
from rehear_projections.recall.column import Mask, Rows, Scores, best_of
from rehear_projections.recall.query import Cue
from rehear_projections.recall.shortlist import Shortlist
from rehear_projections.recall.signals import Signals, signals
from rehear_projections.recall.weights import LOGITS_PER_POINT, WEIGHTS

_WITHIN_OF_BEST = 1.8
_TURNS_PER_UNRELATED_ROW = 3
"""A row may be listed on its context alone only if it outranks most of the space."""
_TINY_SPACE = 20
"""Among so few turns, some unrelated row always outranks most."""
_PREFERENCES_PLACED = 3
_PLACED_AT = 5
_EXACT_MATCH = 0.6
_ALL_WORDS = 0.999
_SHORT_LINE, _LONG_LINE = 60, 400
"""A brief holds most when rows are taken by their chance of being wanted, per byte."""


class Ranked(NamedTuple):
    """Best first."""

    rows: Rows
    scores: Scores
    parts: Signals
    """What each signal added, by row of the pool."""
    places: Rows
    """Where each row is in the pool."""
    literal: Mask
    """Whether it has each word of a query that is no question, and so is the very thing sought."""

    def explained(self, number: int) -> dict[str, float]:
        parts = {name: float(part[self.places[number]]) for name, part in self.parts.items()}
        largest = sorted(parts, key=lambda name: -abs(parts[name]))
        return {name: rounded for name in largest if (rounded := round(parts[name], 4))}


NOTHING = Ranked(np.empty(0, np.intp), np.empty(0), {}, np.empty(0, np.intp), np.empty(0, np.bool_))


def rank(pool: Shortlist, evidence: Evidence) -> Ranked:
    if not evidence.found():
        return NOTHING
    parts: Signals = {name: WEIGHTS[name] * signal for name, signal in signals(pool).items()}
    parts |= unfitted(pool)
    scores = np.sum(list(parts.values()), axis=0)
    listed = _listed(pool, evidence, scores)
    parts["preference"] = _lift(scores, listed, evidence.wanted_anyway & pool.is_preference)
    scores += parts["preference"]
    kept = np.flatnonzero(listed)
    said_at = pool.index.turn_at.values[pool.turns[pool.turn[kept]]]
    kept = kept[np.lexsort((-said_at, -scores[kept]))]
    literal = (pool.cover[kept] > _ALL_WORDS) & (Cue.LOOKUP not in pool.query.cues)
    return Ranked(pool.rows[kept], scores[kept], parts, kept, literal)


def unfitted(pool: Shortlist) -> Signals:
    """What holds whatever the data says: the policy, the cost, and that an exact match leads."""
    exact = (pool.cover > _ALL_WORDS) & ~pool.has(QUESTION)
    length = np.minimum(pool.index.length.values[pool.rows], _LONG_LINE)
    view, rules = pool.view, pool.view.policy.recall
    return {
        "every word": _EXACT_MATCH / max(int(exact.sum()), 1) * exact,
        "room taken": -np.log1p(length / _SHORT_LINE) / LOGITS_PER_POINT,
        "freshness": rules.recency_weight * view.freshness(pool.rows),
        "importance": rules.importance_weight * view.importance(pool.rows),
    }


def _listed(pool: Shortlist, evidence: Evidence, scores: Scores) -> Mask:
    listed = np.zeros(len(scores), np.bool_)
    if (outranking := (pool.index.turn_count - _TINY_SPACE) // _TURNS_PER_UNRELATED_ROW) > 0:
        listed[best_of(scores, outranking)] = True
    listed &= scores >= scores[evidence.credible].max() - _WITHIN_OF_BEST
    return (listed | evidence.related | evidence.wanted_anyway) & evidence.credible


def _lift(scores: Scores, listed: Mask, preferences: Mask) -> Scores:
    """A preference shares few words with the request that it governs, so it is given a place."""
    lift = np.zeros(len(scores))
    if preferences.any():
        rows = np.flatnonzero(preferences)
        rows = rows[best_of(scores[rows], _PREFERENCES_PLACED)]
        leading = np.sort(scores[listed])[-_PLACED_AT:]
        lift[rows] = np.maximum(leading[0] - scores[rows], 0)
    return lift
