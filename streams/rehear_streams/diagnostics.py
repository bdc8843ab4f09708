"""Structured diagnostics on stderr. Pass them counts and positions, never a user's words."""

import logging
import sys
from typing import Literal

import structlog
from structlog.typing import EventDict, FilteringBoundLogger

Level = Literal["debug", "info", "warning", "error"]

_threshold = logging.WARNING


class _Stderr:
    """Looks the stream up on each call, since progress bars and test runners swap it."""

    def msg(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    debug = info = warning = error = msg


def set_level(level: Level) -> None:
    global _threshold  # noqa: PLW0603
    _threshold = logging.getLevelNamesMapping()[level.upper()]


def _at_level(_logger: object, level: str, event: EventDict) -> EventDict:
    if logging.getLevelNamesMapping()[level.upper()] < _threshold:
        raise structlog.DropEvent
    return event


# Wrapped, not configured: structlog's global configuration belongs to the host application.
logger: FilteringBoundLogger = structlog.wrap_logger(
    _Stderr(),
    processors=[
        _at_level,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.LogfmtRenderer(key_order=["timestamp", "level", "event"]),
    ],
    wrapper_class=structlog.make_filtering_bound_logger(logging.DEBUG),
)
