"""The Python API for asyncio: each method of `Rehear`, run on a thread."""

import asyncio
import contextvars
import functools
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from rehear.client import Rehear
from rehear.per_process import PerProcess
from rehear_streams.domain.errors import RehearError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_THREADS = 32


def _with_arguments_of(
    _opener: Callable[_Arguments, Rehear],
) -> Callable[[Callable[..., None]], Callable[Concatenate["AsyncRehear", _Arguments], None]]:
    return functools.wraps(Rehear.__init__, assigned=())


def _awaitable(
    method: Callable[Concatenate[Rehear, _Arguments], _Result],
) -> Callable[Concatenate["AsyncRehear", _Arguments], Coroutine[Any, Any, _Result]]:
    @functools.wraps(method)
    async def call(
        self: "AsyncRehear", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> _Result:
        return await self._worker.get().run(lambda memory: method(memory, *args, **kwargs))

    return call


class _Worker:
    """A `Rehear` and threads of its own, so that waiting reads never fill the loop's pool."""

    def __init__(self, open_memory: Callable[[], Rehear]) -> None:
        self._open, self._opening = open_memory, threading.Lock()
        self._memory: Rehear | None = None
        self._threads = ThreadPoolExecutor(_THREADS, "rehear-async")
        self._closed = False

    async def run(self, work: Callable[[Rehear], _Result]) -> _Result:
        if self._closed:
            raise RehearError("this Rehear is closed; open a new one")
        return await asyncio.get_running_loop().run_in_executor(
            self._threads, contextvars.copy_context().run, lambda: work(self._opened())
        )

    async def close(self) -> None:
        self._closed = True
        await asyncio.to_thread(self._finish)

    def _opened(self) -> Rehear:
        with self._opening:
            self._memory = self._memory or self._open()
            return self._memory

    def _finish(self) -> None:
        self._threads.shutdown()
        if self._memory:
            self._memory.close()


class AsyncRehear:
    """`Rehear` with every method awaitable. It takes the same arguments, and opens on first use.

    Cancelling a call stops the wait, not the work: a write that has begun is still recorded.
    """

    @_with_arguments_of(Rehear)
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._worker = PerProcess(lambda: _Worker(lambda: Rehear(*args, **kwargs)))

    async def __aenter__(self) -> Self:
        await self._worker.get().run(lambda _: None)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Let the calls that are under way finish, then release the folder or the connections."""
        await self._worker.get().close()

    record = _awaitable(Rehear.record)  # type: ignore[arg-type]
    record_many = _awaitable(Rehear.record_many)
    record_messages = _awaitable(Rehear.record_messages)
    context = _awaitable(Rehear.context)
    remember = _awaitable(Rehear.remember)  # type: ignore[arg-type]
    correct = _awaitable(Rehear.correct)
    forget = _awaitable(Rehear.forget)
    approve = _awaitable(Rehear.approve)
    reject = _awaitable(Rehear.reject)
    pin = _awaitable(Rehear.pin)
    unpin = _awaitable(Rehear.unpin)
    sync = _awaitable(Rehear.sync)
    brief = _awaitable(Rehear.brief)
    search = _awaitable(Rehear.search)
    memories = _awaitable(Rehear.memories)
    fact = _awaitable(Rehear.fact)
    changes = _awaitable(Rehear.changes)
    why = _awaitable(Rehear.why)
    sql = _awaitable(Rehear.sql)
    status = _awaitable(Rehear.status)
    served = _awaitable(Rehear.served)
    export_parquet = _awaitable(Rehear.export_parquet)
    retract = _awaitable(Rehear.retract)
    erase = _awaitable(Rehear.erase)
    verify = _awaitable(Rehear.verify)
    erasures = _awaitable(Rehear.erasures)
    replay = _awaitable(Rehear.replay)
    diff = _awaitable(Rehear.diff)
    promote = _awaitable(Rehear.promote)
    rollback = _awaitable(Rehear.rollback)
    generations = _awaitable(Rehear.generations)
    drop = _awaitable(Rehear.drop)
    evaluate = _awaitable(Rehear.evaluate)
