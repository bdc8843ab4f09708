"""A cached property for the small objects that the rules make by the thousand."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_T = TypeVar("_T")


class cached_property(Generic[_T]):  # noqa: N801
    """Python 3.11's own takes a lock that all instances share, at more than most values cost."""

    def __init__(self, compute: Callable[[Any], _T]) -> None:
        self._compute, self._name = compute, compute.__name__

    def __get__(self, instance: object, _owner: type | None = None) -> _T:
        value = instance.__dict__[self._name] = self._compute(instance)
        return value
