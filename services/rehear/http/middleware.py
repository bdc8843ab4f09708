"""Middleware that checks every request's Host, Origin, API key, body size and rate."""

import asyncio
from collections.abc import Callable

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rehear.api import wire
from rehear.api.errors import RateLimitError, explained
from rehear.api.faults import Fault, TooLargeError, UnknownKeyError, status_of
from rehear.console import files as console
from rehear.http.gate import Gate
from rehear.http.throttle import Throttle
from rehear_streams.domain.errors import InvalidInputError, RehearError

OPEN_PATHS = frozenset({"/healthz", "/readyz", "/openapi.json", *(r.path for r in console.ROUTES)})
"""Paths that need no API key. They reveal nothing about any space."""

_BODY_SECONDS = 120
_SILENT_SECONDS = 20
_THREADS = 32
_JSON_RPC_SERVER_ERROR = -32000
_RESPONSE_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]


class Guard:
    """Puts the request's grant in `scope["auth"]`, and answers every error with a `Fault`."""

    def __init__(
        self, app: ASGIApp, gate: Gate, is_member: Callable[[str], bool] | None = None
    ) -> None:
        """`is_member` checks the secret of a request from another service of the group."""
        self._app, self._gate, self._is_member = app, gate, is_member
        self._throttle, self._threads = Throttle(), anyio.CapacityLimiter(_THREADS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        answered = False

        async def answer(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                message["headers"] = [*message.get("headers", ()), *_RESPONSE_HEADERS]
            await send(message)

        try:
            await self._serve(Request(scope, receive), answer)
        except ClientDisconnect:
            pass
        except (Exception, asyncio.CancelledError) as error:
            fault = explained(error)
            if not answered:
                await refusal(fault, scope["path"])(scope, receive, answer)
        return None

    async def _serve(self, request: Request, send: Send) -> None:
        scope = request.scope
        self._gate.check_source(request.headers)
        if scope["path"] in OPEN_PATHS:
            return await self._app(scope, request.receive, send)
        if self._is_member and scope["path"].startswith(wire.GROUP_PATH):
            if not self._is_member(
                request.headers.get("authorization", "").removeprefix("Bearer ")
            ):
                raise UnknownKeyError("only the members of this service's group may use this path")
            # The sender has applied the limits of size and rate.
            return await self._app(scope, request.receive, send)
        scope["auth"] = await anyio.to_thread.run_sync(
            self._gate.grant, request.headers, limiter=self._threads, abandon_on_cancel=True
        )
        unread = [{"type": "http.request", "body": await _body(request)}]

        async def receive() -> Message:
            return unread.pop() if unread else await request.receive()

        async with self._throttle.admitting(scope["auth"], request.method, scope["path"]):
            return await self._app(scope, receive, send)


def refusal(error: RehearError, path: str = "") -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, UnknownKeyError) else {}
    body = Fault.of(error).model_dump()
    if isinstance(error, RateLimitError):
        headers["Retry-After"] = str(error.retry_after)
        body["message"] += f"; try again in {error.retry_after:,} s"
        if path == "/mcp":
            # An MCP client shows the reason only if it comes as a JSON-RPC error.
            reason = {"code": _JSON_RPC_SERVER_ERROR, "message": body["message"]}
            body = {"jsonrpc": "2.0", "id": None, "error": reason}
    return JSONResponse(body, status_of(error), headers)


async def _body(request: Request) -> bytes:
    too_large = TooLargeError(
        f"the body is over the limit of {wire.MAX_BODY_BYTES >> 20} MiB; split it into several"
    )
    if int(request.headers.get("content-length", 0)) > wire.MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    end = anyio.current_time() + _BODY_SECONDS
    with anyio.move_on_after(_SILENT_SECONDS) as waiting:
        async for chunk in request.stream():
            waiting.deadline = min(end, anyio.current_time() + _SILENT_SECONDS)
            body += chunk
            if len(body) > wire.MAX_BODY_BYTES:
                raise too_large
        return bytes(body)
    raise InvalidInputError(
        f"the body did not arrive within {_BODY_SECONDS} seconds, or paused for {_SILENT_SECONDS}"
    )
