"""A worker: the chosen stages, at work on their share of the partitions until told to stop."""

import asyncio
import logging
import signal
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from rehear_streams.errors import RehearError, describe
from rehear_streams.kafka.admitting import Admitting
from rehear_streams.kafka.agents import app_for
from rehear_streams.kafka.chores import Chore
from rehear_streams.kafka.deriving import Deriving
from rehear_streams.kafka.duties import Duties
from rehear_streams.kafka.log import KafkaLog
from rehear_streams.kafka.shift import Shift, Stage
from rehear_streams.policy.redact import Redact

_WATCH_SECONDS = 0.5
_NOTES_SECONDS = 0.5
_ERASURES_SECONDS = 1
_LEAVING_SECONDS = 5


class FaustCrashedError(RehearError):
    """Faust gave up after it had been working, as it can on waking past its session's end."""


def work(duties: Duties, folder: Path, stages: Collection[str], joined: Callable[[], None]) -> None:
    """Returns on SIGTERM or SIGINT. Being killed outright loses nothing either."""
    log = duties.log

    def redact() -> Redact:
        duties.follow_notes()
        return duties.live().policy.redact

    every: dict[str, Stage] = {
        "admit": Admitting(log.broker, log.layout, redact),
        "extract": Deriving("extract", duties),
        "decide": Deriving("decide", duties),
    }
    shifts = [Shift(name, stage, log.broker) for name, stage in every.items() if name in stages]
    # Their logs can quote a record, and so a user's words.
    for library in ("faust", "mode"):
        logging.getLogger(library).addHandler(logging.NullHandler())
    with (
        closing(Chore("following promotions", duties.follow_notes, _NOTES_SECONDS)),
        closing(Chore("applying erasures", duties.clear_erased, _ERASURES_SECONDS)),
    ):
        for shift in shifts:
            shift.start()
        try:
            asyncio.run(_run(shifts, log, folder, joined))
        finally:
            for shift in shifts:
                shift.end()
            for shift in shifts:
                shift.join(_LEAVING_SECONDS)


async def _run(
    shifts: Sequence[Shift], log: KafkaLog, folder: Path, joined: Callable[[], None]
) -> None:
    told = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, told.set)
    app = app_for(shifts, log.broker, folder / "faust")
    member = asyncio.Event()

    async def assigned(*_: Any, **__: Any) -> None:
        if not member.is_set():
            member.set()
            joined()

    app.on_partitions_assigned.connect(assigned, weak=False)
    starting = asyncio.create_task(app.start())
    try:
        while not told.is_set():
            _check(app, starting, shifts, was_member=member.is_set())
            if member.is_set():
                (folder / "alive").touch()
            with suppress(TimeoutError):
                await asyncio.wait_for(told.wait(), _WATCH_SECONDS)
    finally:
        await asyncio.wait([asyncio.create_task(app.stop())], timeout=_LEAVING_SECONDS)


def _check(
    app: Any, starting: asyncio.Task[None], shifts: Sequence[Shift], *, was_member: bool
) -> None:
    for shift in shifts:
        if shift.fault:
            raise RehearError(f"{shift.name} stopped: {describe(shift.fault)}") from shift.fault
    if fault := app.crash_reason or (starting.done() and starting.exception()):
        kind = FaustCrashedError if was_member else RehearError
        raise kind(f"Faust stopped: {describe(fault)}; start the worker again") from fault
