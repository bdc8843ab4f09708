"""Keeps one API key from crowding out the others: its rate limit, and its share of each route."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from weakref import WeakValueDictionary

from rehear.api import calls, wire
from rehear.api.errors import RateLimitError
from rehear.http import change_stream
from rehear.http.keys import Grant, Key

MAX_REQUESTS_PER_KEY = 1000
"""Running or queued at one time."""

_MINUTE = 60
_CALL_PATHS = frozenset(map(wire.path_of, calls.CALLS))
_SHARE = 16
"""Half of a route's threads."""
_SMALLER_SHARES = {wire.path_of(calls.SqlCall): 1}
"""One of the two queries that the audit projection runs at once."""
_STREAMS = {("GET", "/mcp"), ("GET", change_stream.PATH)}
"""They stay open, so they would never give their turns back."""


class Throttle:
    """Used only on the event loop, so it needs no lock. It counts for this instance alone."""

    def __init__(self) -> None:
        self._buckets: dict[str, tuple[float, float]] = {}
        self._open: Counter[str] = Counter()
        self._shares: WeakValueDictionary[tuple[str, str], asyncio.Semaphore]
        self._shares = WeakValueDictionary()

    @asynccontextmanager
    async def admitting(self, grant: Grant, method: str, path: str) -> AsyncIterator[None]:
        """Refuse a request, or let it run in its turn. It waits here, where it holds no thread."""
        if not isinstance(grant, Key):
            yield
            return
        if self._open[grant.sha256] >= MAX_REQUESTS_PER_KEY:
            raise RateLimitError(f"this key has {MAX_REQUESTS_PER_KEY:,} requests under way")
        if grant.rate_limit:
            self._take_token(grant.sha256, grant.rate_limit)
        # A mounted app is one route, since its paths may hold ids.
        route = path if path in _CALL_PATHS else path.lstrip("/").partition("/")[0]
        share = asyncio.Semaphore(_SMALLER_SHARES.get(route, _SHARE))
        share = self._shares.setdefault((grant.sha256, route), share)
        self._open[grant.sha256] += 1
        try:
            async with nullcontext() if (method, path) in _STREAMS else share:
                yield
        finally:
            self._open[grant.sha256] -= 1

    def _take_token(self, sha256: str, per_minute: int) -> None:
        """A token bucket, which holds one minute's requests and refills evenly."""
        now = time.monotonic()
        tokens, then = self._buckets.get(sha256, (per_minute, now))
        tokens = min(per_minute, tokens + (now - then) * per_minute / _MINUTE)
        if tokens < 1:
            wait = (1 - tokens) * _MINUTE / per_minute
            raise RateLimitError(f"this key is limited to {per_minute:,} requests a minute", wait)
        self._buckets[sha256] = tokens - 1, now
