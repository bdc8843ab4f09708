"""What ranking weighs about each row of a pool."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rehear_projections.recall import traits
from rehear_projections.recall.column import highest
from rehear_projections.recall.index import NO_TURN
from rehear_projections.recall.pool import Pool
from rehear_projections.recall.query import Cue

Signals = dict[str, NDArray[Any]]

_LONG_ROW = 20
_LONG_TURN = 40


def signals(pool: Pool) -> Signals:
    return _own_match(pool) | _context(pool) | _fit_to_question(pool) | _substance(pool)


def _own_match(pool: Pool) -> Signals:
    match = pool.turn_cosine + pool.turn_keywords
    better = len(match) - np.searchsorted(np.sort(match), match + 1e-3)
    return {
        "meaning": pool.centred,
        "words": pool.cover,
        "turn's meaning": pool.turn_cosine[pool.turn],
        "turn's words": pool.turn_cover[pool.turn],
        "turns that match better": np.log1p(better)[pool.turn],
        "tk": pool.turn_keywords[pool.turn],
        "cos2": pool.cosine**2,
    }


def _context(pool: Pool) -> Signals:
    """An answer often shares no word with the query, while the turns around it do."""
    before, after, holds = pool.turn_before, pool.turn_after, pool.turn_holds
    nearby = holds | holds[:, before] | holds[:, after]
    nearby = nearby | nearby[:, before] | nearby[:, after]
    asked = pool.by_turn((pool.cosine + pool.cover) * pool.has(traits.QUESTION))
    sessions, session = np.unique(pool.index.turn_session.values[pool.turns], return_inverse=True)
    match = (pool.turn_cosine + pool.turn_keywords)[:-1]
    in_session = np.zeros((len(holds), len(sessions)), np.bool_)
    term, turn = np.nonzero(holds)
    in_session[term, session[turn]] = True
    by_turn = {
        "words nearby": pool.matches.share @ nearby,
        "turn before": pool.turn_cosine[before],
        "second turn before": pool.turn_cosine[before[before]],
        "turn after": pool.turn_cosine[after],
        "question before": asked[before],
        "session's best": highest(match, session, len(sessions))[session],
        "session's words": (pool.matches.share @ in_session)[session],
    }
    return {name: values[pool.turn] for name, values in by_turn.items()}


def _fit_to_question(pool: Pool) -> Signals:
    cues = pool.query.cues
    is_user = np.array([role == "user" for role, _ in pool.index.voices])[pool.voice]
    tells_time = pool.by_turn(pool.has(traits.TIME).astype(np.float32))[pool.turn]
    return {
        "speaker named": pool.concerns_named,
        "period named": pool.near_period(pool.turns)[pool.turn],
        "time asked for": tells_time * (Cue.TIME in cues),
        "amount asked for": pool.has(traits.AMOUNT) & (Cue.AMOUNT in cues),
        "name asked for": pool.has(traits.NAME) & (Cue.NAME in cues),
        "reply asked for": ~is_user & (Cue.REPLY in cues),
        "not a user": ~is_user,
        "nu_kw": ~is_user * pool.cover,
    }


def _substance(pool: Pool) -> Signals:
    """How likely a row is to be worth quoting, whatever is asked."""
    index, rows = pool.index, pool.rows
    turn_length = np.minimum(index.turn_length.values[pool.turns], _LONG_TURN)
    return {
        "length": np.log1p(np.minimum(index.length.values[rows], _LONG_ROW)),
        "turn's length": np.log1p(turn_length)[pool.turn],
        "new words": np.log1p(index.news.values[rows]),
        "opens a session": (index.turn_before.values[pool.turns] == NO_TURN)[pool.turn],
        "first person": pool.has(traits.FIRST_PERSON),
        "tells a time": pool.has(traits.TIME),
        "question": pool.has(traits.QUESTION),
    }
