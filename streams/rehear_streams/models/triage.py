"""Chooses which windows of a very long turn the tagger reads, by the odds of their words.

The tagger reads a few thousand tokens a second, so a megabyte would keep a core for minutes.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rehear_streams.gil import sharing_the_gil
from rehear_streams.models.tagger_windows import Window

MAX_WINDOWS = 128
"""Of one turn. That is the whole of a text of about 50 kB."""
STRETCH = 16
_FIRST, _LAST = 8, 2


def worth_reading(windows: Sequence[Window], role: str, weights: Path) -> set[int]:
    """Their numbers: the first and last few, and those likeliest to steer or to hold a claim."""
    if len(windows) <= MAX_WINDOWS:
        return set(range(len(windows)))
    chosen = {*range(_FIRST), *range(len(windows) - _LAST, len(windows))}
    flags = ("steer", "lasts") if role == "user" else ("steer",)
    by_odds = [
        np.argsort([-_peak(_odds(weights, f), w) for w in sharing_the_gil(windows)], stable=True)
        for f in flags
    ]
    seen = {tuple(windows[number].ids) for number in chosen}
    for number in np.stack(by_odds, axis=1).ravel().tolist():
        if len(chosen) == MAX_WINDOWS:
            break
        if (ids := tuple(windows[number].ids)) not in seen:
            seen.add(ids)
            chosen.add(number)
    return chosen


def _peak(odds: NDArray[np.float32], window: Window) -> float:
    return float(np.convolve(odds[window.ids[window.body :]], np.ones(STRETCH)).max())


@cache
def _odds(weights: Path, flag: str) -> NDArray[np.float32]:
    """For each token id, its weight in a logistic regression on a stretch's tokens."""
    with np.load(weights) as stored:
        odds: NDArray[np.float32] = stored[flag].astype(np.float32)
    return odds
