"""Which entries bear on a query, and in what order: keywords and vectors, read in context."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rehear_projections.recall.index import NO_TURN, SpaceIndex
from rehear_streams.language.words import terms
from rehear_streams.memories import Viewpoint
from rehear_streams.models.embedder import Vector

Scores = NDArray[np.float32]

# A turn's bearing is its best cosine, raised when it holds most of the query's terms.
_KEYWORD_BEARING = 0.6
_FOUND = 0.21
"""Below this in every turn, nothing bears on the query."""
_CHANCE_PER_LOG_TURN = 0.02
"""The more turns there are, the closer the best of them comes by chance."""
_RELATED = (0.15, 0.22)
"""A turn with under half the best bearing, held to this range, is left out even with room."""
_UNEMBEDDED_COSINE = 0.1

_WEIGHTS = {
    "entry": 0.5,
    "turn": 0.5,
    "turn before": 0.3,
    "turn after": 0.15,
    "session": 0.3,
    "speaker named": 0.25,
    "memory": 0.05,
    "length": 0.05,
    "not a user": -0.15,
}


@dataclass(frozen=True)
class Query:
    text: str
    vector: Vector
    speaker: str | None = None


class Ranked(NamedTuple):
    rows: NDArray[np.intp]
    scores: Scores


def rank(index: SpaceIndex, query: Query, viewpoint: Viewpoint) -> Ranked:
    turn_of = index.turn.values
    visible = _visible(index, viewpoint)
    named, wanted = _read_query(index, query)

    cosine = np.full(len(turn_of), _UNEMBEDDED_COSINE, np.float32)
    if len(index.vectors):
        cosine[index.vector_rows.values] = index.vectors.values @ query.vector
    rows = np.arange(len(turn_of), dtype=np.int32)
    entry = cosine + index.keywords.match(wanted, rows, index.length.values)
    turn_cosine = _best(cosine, turn_of, len(visible)) * visible
    turn_keywords = index.keywords.match(wanted, turn_of, index.turn_length.values) * visible
    turn = turn_cosine + turn_keywords

    earlier = index.turn_before.values
    follows = earlier != NO_TURN
    before = np.where(follows, turn[earlier], 0)
    session = index.turn_session.values
    voice = index.turn_voice.values
    is_user = np.array([role == "user" for role, _ in index.voices])
    signals = {
        "entry": entry,
        "turn": turn[turn_of],
        "turn before": before[turn_of],
        "turn after": _best(turn[follows], earlier[follows], len(turn))[turn_of],
        "session": _best(turn, session, session.max() + 1)[session][turn_of],
        "speaker named": named[voice][turn_of],
        "memory": index.is_memory.values,
        "length": np.log1p(np.minimum(index.length.values, 12)),
        "not a user": ~is_user[voice][turn_of],
    }
    scores = np.sum([_WEIGHTS[name] * signal for name, signal in signals.items()], axis=0)

    bearing = turn_cosine + _KEYWORD_BEARING * turn_keywords**2
    found = bearing >= _FOUND + _CHANCE_PER_LOG_TURN * np.log(max(visible.sum(), 1))
    related = bearing >= np.clip(bearing.max() / 2, *_RELATED)
    # A reply can answer the query in words that share nothing with it.
    replies = follows & found[earlier] & (voice != voice[earlier])
    bears = visible & (related | replies) & found.any()
    return _in_order(index, scores, bears[turn_of] & (index.length.values > 0))


def rank_without_query(index: SpaceIndex, viewpoint: Viewpoint) -> Ranked:
    """Pinned memories, then the newest."""
    pinned = {
        history.id
        for history in index.memories.by_id.values()
        if any(saying.claim.pinned for saying in history.sayings)
    }
    scores = np.array([entry.memory_id in pinned for entry in index.entries], np.float32)
    visible = _visible(index, viewpoint)[index.turn.values]
    return _in_order(index, scores, index.is_memory.values & visible)


def _read_query(index: SpaceIndex, query: Query) -> tuple[NDArray[np.bool_], list[str]]:
    """Which voices the query is about, and its other terms.

    A speaker's name mostly occurs where others greet them, so it selects turns, not words.
    """
    asked = dict.fromkeys(terms(query.text))
    names = [set(terms(speaker or "")) for _, speaker in index.voices]
    named = [
        bool(name & asked.keys()) or (speaker is not None and speaker == query.speaker)
        for name, (_, speaker) in zip(names, index.voices, strict=True)
    ]
    rest = [term for term in asked if not any(term in name for name in names)]
    return np.array(named), rest or list(asked)


def _visible(index: SpaceIndex, viewpoint: Viewpoint) -> NDArray[np.bool_]:
    visible = np.ones(len(index.origins), np.bool_)
    if viewpoint.as_of:
        visible &= index.turn_at.values <= viewpoint.as_of.timestamp()
    if viewpoint.known_at:
        visible &= index.turn_recorded_at.values <= viewpoint.known_at.timestamp()
    return visible


def _best(values: Scores, group: NDArray[np.int32], groups: int) -> Scores:
    best = np.zeros(groups, np.float32)
    np.maximum.at(best, group, values)
    return best


def _in_order(index: SpaceIndex, scores: Scores, kept: NDArray[np.bool_]) -> Ranked:
    rows = np.flatnonzero(kept)
    said_at = index.turn_at.values[index.turn.values[rows]]
    rows = rows[np.lexsort((-said_at, -scores[rows]))]
    return Ranked(rows, scores[rows])
