"""What all calls share, and the backend that answers them."""

from typing import Annotated, ClassVar, Generic, Literal, Protocol, TypeVar

from pydantic import Field

from rehear_streams.domain import chains
from rehear_streams.domain.fields import (
    Frozen,
    Moment,
    Name,
)

Result = TypeVar("Result")
_CallT = TypeVar("_CallT", bound=Frozen)
Position = Annotated[int, Field(ge=chains.START, lt=1 << 63)]
MAX_BUDGET = 1_000_000
MAX_LIMIT = 10_000
Flag = Annotated[bool, Field(strict=True)]
OtherSpaces = Annotated[tuple[Name, ...], Field(max_length=16)]


class Call(Frozen, Generic[Result]):
    name: ClassVar[str]
    access: ClassVar[Literal["read", "write", "admin"]] = "read"
    quota: int | None = None
    """The most turns that a space may take in a day. Only a key sets it."""


class Backend(Protocol):
    def run(self, call: Call[Result]) -> Result: ...

    def close(self) -> None: ...


class Read(Call[Result], Generic[Result]):
    space: Name
    after: Name | None = None


class ReadInTime(Read[Result], Generic[Result]):
    as_of: Moment | None = None
    known_at: Moment | None = None


class Sweep(Call[Result], Generic[Result]):
    """A call over many spaces."""

    within: list[Name] | None = None
    """The spaces that the caller may see, when that is not all of them. Only a key sets it."""
    prefixes: tuple[Name, ...] = ()
    """The caller may also see the spaces that begin so. Only a key sets it."""


def giving(call: _CallT, *fields: str, several: bool = False) -> _CallT:
    given = sum(bool(getattr(call, field)) for field in fields)
    if not given or (given > 1 and not several):
        raise ValueError(f"{', '.join(fields)}: give {'at least' if several else 'exactly'} one")
    return call
