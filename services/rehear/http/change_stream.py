"""The change feed as server-sent events. Each event's id is its token, so a stream can resume."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from http import HTTPStatus
from typing import NamedTuple

import anyio
from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from rehear.api import calls, wire
from rehear.api.errors import RateLimitError, explained
from rehear.api.faults import Fault, status_of
from rehear.http.access import permitted
from rehear.http.gate import Gate
from rehear.http.keys import Key
from rehear_projections.feed.results import Changes
from rehear_streams.deadline import Deadline
from rehear_streams.domain.errors import InvalidInputError, RehearError

PATH = "/v1/changes/stream"
MAX_STREAMS = 256
MAX_STREAMS_PER_KEY = 64

_PAGE = 100
_THREADS = 32
_GLANCE_SECONDS = 0.25
"""How often a stream looks for a new event of its space, which is cheaper than reading the feed."""
_READ_SECONDS = 2
"""How often it reads the feed anyway, since a promotion and an expiry are not events."""
_WAIT_SECONDS = 2
"""For pending turns. A stream that waited longer would keep a thread from the others."""
_KEEP_ALIVE = b":\n\n"
_HEADERS = {"X-Accel-Buffering": "no"}
"""Without it, nginx holds events back."""


class Service(NamedTuple):
    """What the streams need of the service."""

    run: Callable[[calls.ChangesCall, float], Changes]
    last_event: Callable[[str], int]
    """A space's last position. It only hastens a read, so it may be out of date."""
    is_stopping: Callable[[], bool]


def route(service: Service, gate: Gate) -> Route:
    streaming = Route(PATH, _Streams(service, gate), include_in_schema=False)
    # Given to Route, GET would bring HEAD with it, whose answer would never end.
    streaming.methods = {"GET"}
    return streaming


class _Streams:
    """Its counts are used only on the event loop, so they need no lock."""

    def __init__(self, service: Service, gate: Gate) -> None:
        self._service, self._gate = service, gate
        self._threads = anyio.CapacityLimiter(_THREADS)
        self._open: Counter[str | None] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        call = permitted(_call_in(request), request.auth)
        key = request.auth.sha256 if isinstance(request.auth, Key) else None
        if self._open.total() >= MAX_STREAMS:
            raise RateLimitError(f"the service has {MAX_STREAMS} streams open; poll `changes`")
        if key and self._open[key] >= MAX_STREAMS_PER_KEY:
            raise RateLimitError(f"this key has {MAX_STREAMS_PER_KEY} streams open; poll `changes`")
        self._open[key] += 1
        try:
            # Before the answer begins, so that a bad token gets a status of its own.
            first = await self._read(request, call)
            if isinstance(first, RehearError) and not _may_pass(first):
                raise first
            events = self._events(request, call, first)
            response = StreamingResponse(events, headers=_HEADERS, media_type="text/event-stream")
            await response(scope, receive, send)
        finally:
            self._open[key] -= 1

    async def _events(
        self, request: Request, call: calls.ChangesCall, page: Changes | RehearError
    ) -> AsyncIterator[bytes]:
        head = None
        while True:
            if isinstance(page, Changes):
                yield _as_events(page, call.after)
                call = call.model_copy(update={"after": page.token})
            else:
                yield b"event: fault\ndata: %b\n\n" % wire.encoded(Fault.of(page))
                if not _may_pass(page):
                    return
            if not (isinstance(page, Changes) and page.more):
                head = await self._wait_for_news(call.space, head)
            if self._service.is_stopping():
                return
            page = await self._read(request, call)

    async def _wait_for_news(self, space: str, head: int | None) -> int | None:
        """Returns the position of the space's last event."""
        due, latest = Deadline(_READ_SECONDS), head
        while latest == head and due.left and not self._service.is_stopping():
            await anyio.sleep(_GLANCE_SECONDS)
            latest = await anyio.to_thread.run_sync(self._service.last_event, space)
        return latest

    async def _read(self, request: Request, call: calls.ChangesCall) -> Changes | RehearError:
        def read() -> Changes:
            # The key is checked each time, so that revoking it ends its streams.
            grant = self._gate.grant(request.headers)
            return self._service.run(permitted(call, grant), _WAIT_SECONDS)

        try:
            return await anyio.to_thread.run_sync(
                read, limiter=self._threads, abandon_on_cancel=True
            )
        except Exception as error:
            return explained(error)


def _call_in(request: Request) -> calls.ChangesCall:
    """A client that reconnects repeats its first address, so `Last-Event-ID` wins over `after`."""
    fields: dict[str, object] = dict(request.query_params)
    if fields.keys() - {"space", "after"}:
        raise InvalidInputError("the stream takes only the parameters `space` and `after`")
    if last := request.headers.get("last-event-id"):
        fields["after"] = last
    return calls.ChangesCall.parse(fields | {"limit": _PAGE})


def _as_events(page: Changes, after: str | None) -> bytes:
    events = [
        b"id: %b\nevent: %b\ndata: %b\n\n"
        % (change.token.encode(), change.type.encode(), wire.encoded(change))
        for change in page.changes
    ]
    if page.token != (page.changes[-1].token if page.changes else after):
        # An id without data moves the client's Last-Event-ID on, and is not shown as an event.
        events.append(b"id: %b\n\n" % page.token.encode())
    return b"".join(events) or _KEEP_ALIVE


def _may_pass(error: RehearError) -> bool:
    """The stream outlasts such a fault, since an EventSource that gets 503 gives up for good."""
    return status_of(error) == HTTPStatus.SERVICE_UNAVAILABLE
