"""Ranking for a request, such as "find me a dentist", as opposed to a question about the past.

Most requests need nothing, and what one does need seldom shares a word with it.
"""

import numpy as np

from rehear_projections.recall.abstention import Evidence
from rehear_projections.recall.answer_types import QUESTION
from rehear_projections.recall.column import Mask, Rows, Scores
from rehear_projections.recall.needs import Needs
from rehear_projections.recall.ranking import NOTHING, Ranked, rank
from rehear_projections.recall.shortlist import Shortlist
from rehear_streams.stages.extract import says_nothing

_MOST_WEIGHED = 4096
"""Of a space's latest memories. Older ones are found only if they resemble the request."""
_LESSER_SHARE = 0.3
"""Once some memory is needed, others are shown from this share of the policy's threshold."""
_CLEARLY_RELATED, _SURELY_RELATED = 0.2, 0.35
"""How far past the bar for `found` the closest row must be, if some memory is needed and if not."""
_OWN_MARGIN = 0.15
"""What each further row must reach by itself, since context alone brings in unrelated talk."""
_WITHIN_OF_BEST = 0.45
_RELATED_SCORE = 0.4
_SHORTEST_PASSAGE = 20
"""In characters. A shorter one is an old greeting or order, and tells a request nothing."""
_MOST_LOOSE_ANSWERS = 3
"""To a general question that nothing matches closely."""
_MOST_ANSWERS_ON_A_NAME = 15
"""To one that names someone known, whether or not they match closely."""
_CHANCE_FROM = 30
"""In a space of so many turns, a loose match may be chance."""


def rank_for_request(pool: Shortlist, needs: Needs, *, is_search: bool) -> Ranked:
    """What the request needs, among what is clearly about the same thing.

    A search is made on purpose, unlike the brief for each message, so a looser match counts.
    """
    if says_nothing(pool.query.text):
        return NOTHING
    rows, probabilities = _needed(pool, needs)
    # On the ranking's scale, where a close match is worth about 1.
    scores = dict(zip(rows.tolist(), np.cbrt(probabilities).tolist(), strict=True))
    needed = dict(scores)
    least = 0 if is_search else _least_margin(pool, is_needed=bool(needed))
    if len(pool.rows) and (margin := (evidence := Evidence(pool)).margins.max()) >= least:
        ranked = rank(pool, evidence)
        gaps = ranked.scores.max(initial=0) - ranked.scores
        close = gaps <= _WITHIN_OF_BEST
        if not is_search:
            close &= _tells(pool, ranked) & (evidence.margins[ranked.places] >= _OWN_MARGIN)
        close |= ranked.literal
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
    close = ranked.scores >= ranked.scores[0] - _WITHIN_OF_BEST
    if _names_someone_known(pool):
        close[:_MOST_ANSWERS_ON_A_NAME] = True
    elif evidence.margins.max() < _SURELY_RELATED:
        if pool.index.turn_count >= _CHANCE_FROM and not len(_needed(pool, needs)[0]):
            return NOTHING
        close[_MOST_LOOSE_ANSWERS:] = False
    return Ranked(
        ranked.rows[close],
        ranked.scores[close],
        ranked.parts,
        ranked.places[close],
        ranked.literal[close],
    )


def _names_someone_known(pool: Shortlist) -> bool:
    """Then it is about the user's own world, as "When is Ada's birthday?" is."""
    index = pool.index
    rows = (index.keywords.rows_with(name) for name in pool.query.names)
    return any((index.is_memory.values[each] & pool.view.shown[each]).any() for each in rows)


def _least_margin(pool: Shortlist, *, is_needed: bool) -> float:
    is_small = pool.index.turn_count < _CHANCE_FROM
    return _CLEARLY_RELATED if is_needed or is_small else _SURELY_RELATED


def _tells(pool: Shortlist, ranked: Ranked) -> Mask:
    """Whether each ranked row is a memory, or a passage that states something.

    If the best row is a memory, a question in the same turn counts too, as its context.
    """
    index, rows = pool.index, ranked.rows
    is_long = index.length.values[rows] >= _SHORTEST_PASSAGE
    turns, is_memory = pool.turn[ranked.places], index.is_memory.values[rows]
    counts = ~pool.has(QUESTION)[ranked.places]
    if len(rows) and is_memory[0]:
        counts |= turns == turns[0]
    tells: Mask = is_memory | (is_long & counts)
    return tells


def _needed(pool: Shortlist, needs: Needs) -> tuple[Rows, Scores]:
    view, query, index = pool.view, pool.query, pool.index
    rows, features = index.need_features(needs)
    shown = np.flatnonzero(view.shown[rows])[-_MOST_WEIGHED:]
    if not len(rows := rows[shown]):
        return rows, np.empty(0)
    cosines = index.vectors.cosines(query.vector, rows)[0]
    probabilities = needs.probabilities(query.vector, features[shown], cosines)
    threshold = view.policy.recall.needed_at
    wanted = (probabilities >= _LESSER_SHARE * threshold) & (probabilities.max() >= threshold)
    return rows[wanted], probabilities[wanted]
