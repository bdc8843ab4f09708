"""Which entries bear on a query, and in what order: keywords and vectors, read in context."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rehear_projections.recall.index import NO_TURN, SpaceIndex
from rehear_projections.recall.view import View
from rehear_streams.language.words import terms
from rehear_streams.models.embedder import Vector

Scores = NDArray[np.float32]
Mask = NDArray[np.bool_]

# A turn's bearing is its best cosine, raised when it holds most of the query's terms.
_KEYWORD_BEARING = 0.6
_CHANCE_PER_LOG_TURN = 0.02
"""The more turns there are, the closer the best of them comes by chance."""
_RELATED = 0.15
_SURELY_RELATED = 0.4
_RELATED_SHARE_OF_BEST = 0.5
_RELATED_SHARE_OF_TURNS = 0.2
_UNEMBEDDED_COSINE = 0.1

_WEIGHTS = {
    "entry": 0.5,
    "turn": 0.5,
    "turn before": 0.3,
    "turn after": 0.15,
    "session": 0.3,
    "speaker named": 0.25,
    "memory": 0.02,
    "length": 0.05,
    "not a user": -0.15,
    "question": -0.15,
}


@dataclass(frozen=True)
class Query:
    text: str
    vector: Vector


class Ranked(NamedTuple):
    rows: NDArray[np.intp]
    scores: Scores


def rank(view: View, query: Query) -> Ranked:
    index, rules = view.index, view.policy.recall
    turn_of, turns = index.turn.values, len(index.origins)
    named, wanted = _read_query(index, query, view.asker)

    cosine = np.full(len(turn_of), _UNEMBEDDED_COSINE, np.float32)
    if len(index.vectors):
        cosine[index.vector_rows.values] = index.vectors.values @ query.vector
    cosine *= view.shown
    rows = np.arange(len(turn_of), dtype=np.int32)
    entry = cosine + index.keywords.match(wanted, view.shown, rows, index.length.values)
    turn_cosine = _best(cosine, turn_of, turns)
    turn_keywords = index.keywords.match(wanted, view.shown, turn_of, index.turn_length.values)
    turn = turn_cosine + turn_keywords

    earlier = index.turn_before.values
    follows = earlier != NO_TURN
    session = index.turn_session.values
    is_user = np.array([role == "user" for role, _ in index.voices])
    voice = index.turn_voice.values
    signals = {
        "entry": entry,
        "turn": turn[turn_of],
        "turn before": np.where(follows, turn[earlier], 0)[turn_of],
        "turn after": _best(turn[follows], earlier[follows], turns)[turn_of],
        "session": _best(turn, session, session.max() + 1)[session][turn_of],
        "speaker named": named[voice][turn_of],
        "memory": index.is_memory.values,
        "length": np.log1p(np.minimum(index.length.values, 12)),
        "not a user": ~is_user[voice][turn_of],
        "question": index.is_question.values,
    }
    scores = np.sum([_WEIGHTS[name] * signal for name, signal in signals.items()], axis=0)
    scores += rules.recency_weight * view.freshness + rules.importance_weight * view.importance

    bearing = turn_cosine + _KEYWORD_BEARING * turn_keywords**2
    kept = np.flatnonzero(_bearing_turns(index, bearing, rules.found_at)[turn_of] & view.shown)
    kept = kept[np.lexsort((-index.turn_at.values[turn_of[kept]], -scores[kept]))]
    return Ranked(kept, scores[kept])


def _bearing_turns(index: SpaceIndex, bearing: Scores, found_at: float) -> Mask:
    """None, unless one comes close; then those near it, and the replies to the close ones."""
    chance = _CHANCE_PER_LOG_TURN * math.log(int(np.count_nonzero(bearing)) or 1)
    found: Mask = bearing >= found_at + chance
    if not found.any():
        return found
    among_best = np.sort(bearing)[-1 - int(_RELATED_SHARE_OF_TURNS * len(bearing))]
    near_best = _RELATED_SHARE_OF_BEST * float(bearing.max())
    related = bearing >= max(_RELATED, min(near_best, float(among_best), _SURELY_RELATED))
    # A reply can answer the query in words that share nothing with it.
    earlier, voice = index.turn_before.values, index.turn_voice.values
    replies = (earlier != NO_TURN) & found[earlier] & (voice != voice[earlier])
    bearing_turns: Mask = related | replies
    return bearing_turns


def _read_query(index: SpaceIndex, query: Query, asker: str | None) -> tuple[Mask, list[str]]:
    """Which voices the query is about, and its other terms.

    A speaker's name mostly occurs where others greet them, so it selects turns, not words.
    """
    asked = dict.fromkeys(terms(query.text))
    names = [set(terms(speaker or "")) for _, speaker in index.voices]
    named = [bool(name & asked.keys()) for name in names]
    if asker and not any(named):
        named = [speaker == asker for _, speaker in index.voices]
    rest = [term for term in asked if not any(term in name for name in names)]
    return np.array(named), rest or list(asked)


def _best(values: Scores, group: NDArray[np.int32], groups: int) -> Scores:
    best = np.zeros(groups, np.float32)
    np.maximum.at(best, group, values)
    return best
