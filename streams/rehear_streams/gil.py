"""Lets other threads run during a long loop of pure Python.

A thread that wants the interpreter's lock back waits up to 5 ms for it. A small write and its brief
give it up hundreds of times, for SQLite and the models, so beside one busy loop they take seconds.
"""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

_T = TypeVar("_T")
_SECONDS_AT_A_STRETCH = 0.0004


def sharing_the_gil(items: Iterable[_T]) -> Iterator[_T]:
    until = time.perf_counter() + _SECONDS_AT_A_STRETCH
    for item in items:
        yield item
        if time.perf_counter() > until:
            time.sleep(0)
            until = time.perf_counter() + _SECONDS_AT_A_STRETCH
