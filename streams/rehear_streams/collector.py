"""Python's garbage collector, during bulk work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_YOUNG_OBJECTS = 50_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """At Python's usual threshold, passes over objects that all stay take a sixth of the time."""
    usual = gc.get_threshold()
    if raised := 0 < usual[0] < _YOUNG_OBJECTS:
        gc.set_threshold(_YOUNG_OBJECTS)
    try:
        yield
    finally:
        if raised:
            gc.set_threshold(*usual)
