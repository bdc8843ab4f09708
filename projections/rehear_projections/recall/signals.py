"""What ranking weighs about each row of a pool."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rehear_projections.recall import answer_types
from rehear_projections.recall.column import Scores, highest
from rehear_projections.recall.query import Cue
from rehear_projections.recall.shortlist import Shortlist

Signals = dict[str, NDArray[Any]]

_FULL_ROW = 40
"""A row of fewer characters is seldom more than a reaction."""
_LONG_TURN = 40
_OFFSETS = np.arange(-6, 7)
_TOPIC_FADES = 0.8


def signals(pool: Shortlist) -> Signals:
    return _own_match(pool) | _context(pool) | _fit_to_question(pool) | _substance(pool)


def _own_match(pool: Shortlist) -> Signals:
    match = pool.turn_cosine + pool.turn_keywords
    return {
        "meaning": pool.turn_centred[pool.turn],
        "turns that match better": _log_rank(match)[pool.turn],
        "rows that match better": _log_rank(pool.centred + pool.cover),
    }


def _log_rank(values: Scores) -> Scores:
    rank: Scores = np.log1p(len(values) - np.searchsorted(np.sort(values), values + 1e-3))
    return rank


def _context(pool: Shortlist) -> Signals:
    """An answer often shares no word with the query, while the turns around it do."""
    before, after, holds = pool.turn_before, pool.turn_after, pool.turn_holds
    nearby = holds | holds[:, before] | holds[:, after]
    nearby = nearby | nearby[:, before] | nearby[:, after]
    asked = pool.by_turn((pool.cosine + pool.cover) * pool.has(answer_types.QUESTION))
    meaning = pool.turn_centred
    by_turn = {
        "words nearby": pool.matches.share @ nearby,
        "turn before": meaning[before],
        "second turn before": meaning[before[before]],
        "topic nearby": _topic_nearby(pool),
        "question before": asked[before],
        **_session(pool),
    }
    return {name: values[pool.turn] for name, values in by_turn.items()}


def _topic_nearby(pool: Shortlist) -> Scores:
    """By turn. In a run of short messages, the words that set the topic lie further off."""
    meaning, session = pool.turn_centred[:-1], pool.index.turn_session.values[pool.turns]
    places = np.arange(len(meaning))
    others = np.clip(places + _OFFSETS[:, None], 0, len(meaning) - 1)
    numbers = pool.index.turn_number.values[pool.turns]
    apart = np.abs(numbers[others] - numbers)
    near = (apart > 0) & (session[others] == session)
    topic: Scores = (near * _TOPIC_FADES**apart * meaning[others]).max(axis=0, initial=0)
    return topic


def _session(pool: Shortlist) -> Signals:
    """By turn. A list, or the answer to a short query, is spread over sessions."""
    sessions, session = np.unique(pool.index.turn_session.values[pool.turns], return_inverse=True)
    share = pool.matches.share
    term, turn = pool.turn_holds.nonzero()
    first = np.full((len(share), len(sessions)), len(pool.turns))
    np.minimum.at(first, (term, session[turn]), turn)
    match = (pool.turn_cosine + pool.turn_keywords)[:-1]
    best = highest(match, session, len(sessions))[session] * (1 - 1 / max(len(share), 1))
    introduces = first[term, session[turn]] == turn
    return {
        "session's best": best * (Cue.OPEN not in pool.query.cues),
        "session's words": (share @ (first < len(pool.turns)))[session],
        "first to use the words": np.bincount(turn, share[term] * introduces, len(pool.turns)),
    }


def _fit_to_question(pool: Shortlist) -> Signals:
    cues, is_user = pool.query.cues, pool.said_by_user
    tells_time = pool.by_turn(pool.has(answer_types.TIME).astype(np.float32))[pool.turn]
    near_period = pool.near_period(pool.turns)[pool.turn]
    return {
        "speaker named": pool.concerns_named,
        "period named": near_period,
        "time told in period": near_period * tells_time,
        "time asked for": tells_time * (Cue.TIME in cues),
        "amount asked for": pool.has(answer_types.AMOUNT) & (Cue.AMOUNT in cues),
        "name asked for": pool.has(answer_types.NAME) & (Cue.NAME in cues),
        "reply asked for": ~is_user & (Cue.REPLY in cues),
        "not a user": ~is_user,
        "words, not a user's": ~is_user * pool.cover,
    }


def _substance(pool: Shortlist) -> Signals:
    """How likely a row is to be worth quoting, whatever is asked."""
    index, rows = pool.index, pool.rows
    turn_length = np.minimum(index.turn_length.values[pool.turns], _LONG_TURN)
    return {
        "more than a few words": np.log1p(np.minimum(index.length.values[rows], _FULL_ROW)),
        "turn's length": np.log1p(turn_length)[pool.turn],
        "new words": np.log1p(index.news.values[rows]),
        "opens a session": index.turn_opens.values[pool.turns][pool.turn],
        "tells a time": pool.has(answer_types.TIME),
        "question": pool.has(answer_types.QUESTION),
    }
