"""A brief that fits a caller's own token counter, from a service that can only count bytes."""

from collections.abc import Callable

from rehear.calls import MAX_BUDGET
from rehear_projections.results import Brief

_ROUNDS = 5
_FULL = 0.85
_AIM = 0.97
_BYTES_PER_TOKEN = 4
_ROOM_FOR_A_LINE = 32


def fitted(ask: Callable[[int], Brief], budget: int, count: Callable[[str], float]) -> Brief:
    """Ask again, with the budget scaled by what the counter made of the last text."""
    best: Brief | None = None
    fits, overflows, asked = 0, MAX_BUDGET + 1, budget
    for _ in range(_ROUNDS):
        brief = ask(asked)
        cost = count(brief.text)
        if cost > budget:
            overflows = asked
        elif cost >= _FULL * budget or (best and best.items and best.text == brief.text):
            return brief
        else:
            best, fits = brief, asked
        size = len(brief.text.encode()) / _BYTES_PER_TOKEN
        scaled = size * _AIM * budget / cost if cost else 2 * asked + _ROOM_FOR_A_LINE
        asked = min(int(scaled), MAX_BUDGET)
        if asked <= fits and overflows > MAX_BUDGET:
            break  # The service had more room than the counter allows, and left it unused.
        if not fits < asked < overflows:
            asked = (fits + overflows) // 2
    return best or ask(0)
