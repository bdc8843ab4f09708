"""Ranking for a request, such as "find me a dentist", as opposed to a question about the past.

Most requests need nothing, and what one does need seldom shares a word with it.
"""

import numpy as np

from rehear_projections.recall.abstention import Evidence
from rehear_projections.recall.column import Rows, Scores
from rehear_projections.recall.needs import Needs
from rehear_projections.recall.query import Query
from rehear_projections.recall.ranking import NOTHING, Ranked, rank
from rehear_projections.recall.shortlist import Shortlist
from rehear_projections.recall.view import View
from rehear_streams.stages.extract import says_nothing

_MOST_WEIGHED = 4096
"""Of a space's latest memories. Older ones are found only if they resemble the request."""
_LESSER_SHARE = 0.15
"""Once some memory is needed, others are shown from this share of the policy's threshold."""
_CLEARLY_RELATED = 0.2
"""How far past the bar for `found` a row must be to count without the network."""
_OWN_SHARE = 0.75
"""Of that, what each further row must reach by itself. Context alone brings in unrelated talk."""
_WITHIN_OF_BEST = 0.45
_RELATED_SCORE = 0.4
_CHANCE_FROM = 30
"""In turns."""


def rank_for_request(pool: Shortlist, needs: Needs, *, is_search: bool) -> Ranked:
    """What the request needs, among what is clearly about the same thing.

    A search is made on purpose, unlike the brief for each message, so a looser match counts.
    """
    if says_nothing(pool.query.text):
        return NOTHING
    rows, probabilities = _needed(pool.view, pool.query, needs)
    # On the ranking's scale, where a close match is worth about 1.
    scores = dict(zip(rows.tolist(), np.cbrt(probabilities).tolist(), strict=True))
    needed = dict(scores)
    least = 0 if is_search else _CLEARLY_RELATED
    if len(pool.rows) and (margin := (evidence := Evidence(pool)).margins.max()) >= least:
        ranked = rank(pool, evidence)
        gaps = ranked.scores.max(initial=0) - ranked.scores
        related = is_search | (evidence.margins[ranked.places] >= _OWN_SHARE * least)
        close = ((gaps <= _WITHIN_OF_BEST) & related) | ranked.literal
        for row, gap in zip(ranked.rows[close].tolist(), gaps[close].tolist(), strict=True):
            scores[row] = max(scores.get(row, -np.inf), _RELATED_SCORE + margin - gap)
    if not scores:
        return NOTHING
    order = sorted(scores, key=lambda row: (-scores[row], -row))
    total, need = (np.array([part.get(row, 0) for row in order]) for part in (scores, needed))
    parts = {"needed by the request": need, "about the same thing": total - need}
    return Ranked(
        np.array(order), total, parts, np.arange(len(order)), np.zeros(len(order), np.bool_)
    )


def rank_for_general_question(pool: Shortlist, needs: Needs) -> Ranked:
    """Only the best answers. In a larger space a loose match may be chance: the network says."""
    ranked = rank(pool, evidence := Evidence(pool))
    if not len(ranked.rows):
        return ranked
    is_loose = pool.index.turn_count >= _CHANCE_FROM and evidence.margins.max() < _CLEARLY_RELATED
    if is_loose and not len(_needed(pool.view, pool.query, needs)[0]):
        return NOTHING
    close = ranked.scores >= ranked.scores[0] - _WITHIN_OF_BEST
    return Ranked(
        ranked.rows[close],
        ranked.scores[close],
        ranked.parts,
        ranked.places[close],
        ranked.literal[close],
    )


def _needed(view: View, query: Query, needs: Needs) -> tuple[Rows, Scores]:
    index = view.index
    rows, features = index.need_features(needs)
    shown = np.flatnonzero(view.shown[rows])[-_MOST_WEIGHED:]
    if not len(rows := rows[shown]):
        return rows, np.empty(0)
    cosines = index.vectors.cosines(query.vector, rows)[0]
    probabilities = needs.probabilities(query.vector, features[shown], cosines)
    threshold = view.policy.recall.needed_at
    wanted = (probabilities >= _LESSER_SHARE * threshold) & (probabilities.max() >= threshold)
    return rows[wanted], probabilities[wanted]
