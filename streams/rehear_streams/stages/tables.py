"""The keyed state of match and decide, which a snapshot can supply a key at a time.

Without a snapshot a table is a plain dict. Keys must have a `repr` that is the same in every
process. With one, iterating over a table gives only the entries used so far.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import TypeAdapter

_K = TypeVar("_K", bound=Hashable)
_V = TypeVar("_V")

Read = Callable[[Hashable], bytes | None]
Changes = Iterator[tuple[Hashable, bytes | None]]


class Codec(NamedTuple, Generic[_V]):
    dump: Callable[[_V], bytes]
    load: Callable[[bytes], _V]


def as_json(shape: Any) -> Codec[Any]:
    """The codec for values of this type."""
    return Codec(
        lambda value: _adapter(shape).dump_json(value, exclude_defaults=True),
        lambda stored: _adapter(shape).validate_json(stored),
    )


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


class Tables:
    def __init__(self, read: Read | None = None) -> None:
        self._read = read
        self._made: list[_LazyTable[Any, Any]] = []

    def new(self, name: str, codec: Codec[_V], default: Any = None) -> dict[Any, _V]:
        """With a default, the table is like a `defaultdict`."""
        if self._read is None:
            return defaultdict(default) if default else {}
        self._made.append(table := _LazyTable[Any, _V](name, self._read, codec, default))
        return table

    def changes(self) -> Changes:
        for table in self._made:
            yield from table.changes()

    def unload(self) -> None:
        """Free the entries, once the snapshot has the changes."""
        for table in self._made:
            table.clear()


class _LazyTable(dict[_K, _V]):
    """Asks the snapshot for each key once, at its first use."""

    def __init__(
        self, name: str, read: Read, codec: Codec[_V], default: Callable[[], _V] | None
    ) -> None:
        self._name, self._read, self._codec, self._default = name, read, codec, default
        self._stored: dict[_K, bytes | None] = {}

    def __contains__(self, key: Any) -> bool:
        if super().__contains__(key):
            return True
        if key in self._stored:
            return False
        stored = self._stored[key] = self._read((self._name, key))
        if stored is not None:
            self[key] = self._codec.load(stored)
        return stored is not None

    def __missing__(self, key: _K) -> _V:
        if key not in self:
            if self._default is None:
                raise KeyError(key)
            self[key] = self._default()
        return self[key]

    def get(self, key: _K, default: Any = None, /) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def setdefault(self, key: _K, default: Any = None, /) -> Any:
        return super().setdefault(key, self.get(key, default))

    def pop(self, key: _K, default: Any = None, /) -> Any:
        return super().pop(key) if key in self else default

    def clear(self) -> None:
        super().clear()
        self._stored.clear()

    def changes(self) -> Changes:
        """Values are changed in place, so each is compared with what was stored."""
        for key, value in self.items():
            if (dumped := self._codec.dump(value)) != self._stored.get(key):
                yield (self._name, key), dumped
        for key, stored in self._stored.items():
            if stored is not None and key not in self:
                yield (self._name, key), None
