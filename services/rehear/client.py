"""The Python API."""

import os
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any, Self

from rehear import calls
from rehear.reports import Receipt, Status
from rehear.settings import Settings
from rehear_projections.results import Brief, Item, Memory, Why
from rehear_streams.errors import InvalidInputError, RehearError
from rehear_streams.events import Statement, Turn
from rehear_streams.policy import Policy

When = datetime | str | None


class Rehear:
    """A memory, kept in a folder. Safe to share between threads; open one in each process.

    `location` defaults to the platform's user data folder. `model` is the embedding model's hub
    name or local folder. `timeout` is how many seconds a read waits for earlier writes.
    """

    def __init__(
        self,
        location: str | os.PathLike[str] | None = None,
        *,
        model: str | os.PathLike[str] | None = None,
        policy: Policy | str | os.PathLike[str] | None = None,
        timeout: float | None = None,
    ) -> None:
        from rehear.wiring import embedded

        model = None if model is None else os.fspath(model)
        given, file = (policy, None) if isinstance(policy, Policy) else (None, policy)
        settings = Settings.load(data=location, model=model, policy=file, timeout=timeout)
        self._backend: calls.Backend | None = embedded(settings, given)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the folder. Turns that are still pending are processed by the next read."""
        backend, self._backend = self._backend, None
        if backend:
            backend.close()

    def record(self, space: str, text: str, **fields: Any) -> Receipt:
        """Keep one turn. `fields` are those of `Turn`."""
        return self._run(calls.RecordCall(turns=[Turn(space=space, text=text, **fields)]))

    def record_many(self, turns: Iterable[Turn | Mapping[str, Any]]) -> Receipt:
        """Keep many turns, in order. If one is invalid, none is recorded."""
        if isinstance(turns, str | bytes | Mapping | Turn) or not isinstance(turns, Iterable):
            raise InvalidInputError("turns: must be an iterable of dicts or Turns")
        return self._run(calls.RecordCall.parse({"turns": list(turns)}))

    def remember(
        self,
        space: str,
        text: str,
        *,
        key: str | None = None,
        pin: bool = False,
        expires: When = None,
        **fields: Any,
    ) -> Memory:
        """State a memory outright. A `key` holds one value: a newer one supersedes the last."""
        turn = Turn(space=space, text=text, **fields)
        statement = Statement(key=key, pinned=pin, expires=expires)
        return self._run(calls.RememberCall(turn=turn, statement=statement))

    def sync(self, timeout: float | None = None) -> None:
        """Return once all that was recorded before this call is projected."""
        self._run(calls.SyncCall(timeout=timeout))

    def brief(
        self,
        space: str,
        query: str | None = None,
        *,
        budget: int = 1000,
        speaker: str | None = None,
        as_of: When = None,
        known_at: When = None,
        after: str | None = None,
        counter: Callable[[str], float] | None = None,
    ) -> Brief:
        """What is known that bears on the query, in at most `budget` tokens.

        A token is four bytes of UTF-8, unless `counter` counts a text's tokens. `speaker` is who
        is asking. `as_of` asks what was true then; `known_at`, what Rehear had been told by then.
        """
        blank = isinstance(query, str) and not query.strip()
        return self._run(
            calls.BriefCall(
                space=space,
                query=None if blank else query,
                budget=budget,
                speaker=speaker,
                as_of=as_of,
                known_at=known_at,
                after=after,
                counter=counter,
            )
        )

    def search(
        self,
        space: str,
        query: str,
        *,
        limit: int = 10,
        speaker: str | None = None,
        as_of: When = None,
        known_at: When = None,
        after: str | None = None,
    ) -> list[Item]:
        """The memories and passages that bear on the query, best first."""
        return self._run(
            calls.SearchCall(
                space=space,
                query=query,
                limit=limit,
                speaker=speaker,
                as_of=as_of,
                known_at=known_at,
                after=after,
            )
        )

    def memories(
        self,
        space: str,
        *,
        status: str | None = "active",
        as_of: When = None,
        known_at: When = None,
        after: str | None = None,
    ) -> list[Memory]:
        """The memories with this status, or with any if it is None, in the order learned."""
        return self._run(
            calls.MemoriesCall(
                space=space, status=status, as_of=as_of, known_at=known_at, after=after
            )
        )

    def fact(
        self,
        space: str,
        key: str,
        *,
        as_of: When = None,
        known_at: When = None,
        after: str | None = None,
    ) -> Memory | None:
        """The memory that holds exactly this key, or None."""
        return self._run(
            calls.FactCall(space=space, key=key, as_of=as_of, known_at=known_at, after=after)
        )

    def why(self, space: str, memory_id: str, *, after: str | None = None) -> Why:
        """The turns and decisions behind a memory."""
        return self._run(calls.WhyCall(space=space, memory_id=memory_id, after=after))

    def sql(
        self, query: str, *, space: str | None = None, after: str | None = None
    ) -> list[dict[str, Any]]:
        """One read-only DuckDB query over the audit views, of one space or of all."""
        return self._run(calls.SqlCall(query=query, space=space, after=after))

    def status(self) -> Status:
        """Counts, lag and failures. It runs no stage and loads no model."""
        return self._run(calls.StatusCall())

    def _run(self, call: calls.Call[calls.Result]) -> calls.Result:
        if self._backend is None:
            raise RehearError("this Rehear is closed; open a new one")
        return self._backend.run(call)
