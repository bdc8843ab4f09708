"""The FastAPI app: a route for each call, plus health checks and metrics."""

import time
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeAlias

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.exceptions import HTTPException
from starlette.routing import Route

import rehear.mem0.routes as mem0
from rehear.api import calls, wire
from rehear.api.errors import explained
from rehear.api.faults import Fault
from rehear.api.reports import Status
from rehear.api.turns import TurnsCall
from rehear.background_projector import BackgroundProjector
from rehear.console import files as console
from rehear.engine import Engine
from rehear.http import bodies, change_stream, openapi
from rehear.http.access import permitted
from rehear.http.gate import Gate
from rehear.http.metrics import Metrics
from rehear.http.middleware import Guard, refusal
from rehear_streams.domain.errors import InvalidInputError, NotFoundError

if TYPE_CHECKING:
    from rehear.routing.holdings import Holdings
    from rehear.routing.router import Router

Answerer: TypeAlias = "Engine | Router"
"""Runs calls: on its own, or as a member of a group."""
Background: TypeAlias = "BackgroundProjector | Holdings"

_THREADS_PER_ROUTE = 32
_KEYLESS: dict[str, Any] = {"security": []}


def create_app(engine: Answerer, projector: Background, gate: Gate, timeout: float) -> FastAPI:
    """Build the app. Every route is behind `Guard`, and finds its grant in `request.auth`."""
    app = FastAPI(
        title="Rehear",
        summary="Long-term memory for AI agents, kept as an event log",
        version=version("rehear"),
        # FastAPI's own pages load their scripts from other sites.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers={HTTPException: _no_such_route},
    )
    if isinstance(engine, Engine):
        app.add_middleware(Guard, gate=gate)
    else:
        from rehear.http import member_route

        app.add_middleware(Guard, gate=gate, is_member=engine.membership.knows)
        member_route.add_route(app, engine.holdings)
    metrics = Metrics()
    served: list[type[calls.Call[Any]]] = [*calls.CALLS, TurnsCall]
    for kind in served:
        route = _route(kind, engine, metrics, timeout)
        app.add_route(wire.path_of(kind), route, ["POST"], include_in_schema=False)
    _add_operators_routes(app, engine, projector, metrics)
    app.router.routes += console.ROUTES
    streamed = change_stream.Service(engine.run, engine.last_event, projector.is_stopping)
    app.router.routes.append(change_stream.route(streamed, gate))
    _add_mcp(app, engine)
    mem0.add_routes(
        app, lambda grant, call: engine.run(permitted(call, grant), timeout), metrics.count
    )
    document = openapi.with_calls(app.openapi(), calls.CALLS)
    app.openapi = lambda: document  # type: ignore[method-assign]
    return app


def _route(
    kind: type[calls.Call[Any]], engine: Answerer, metrics: Metrics, timeout: float
) -> Callable[[Request], Awaitable[Response]]:
    # Each route has its own threads, so that slow queries or syncs block no brief or write.
    threads = CapacityLimiter(_THREADS_PER_ROUTE)

    def answer(request: Request, body: bytes) -> Response:
        call = permitted(bodies.call_in(body, kind), request.auth)
        result = engine.run(call, _wait(request, timeout))
        return bodies.response_to(call, result, request.headers.get("accept", ""))

    async def route(request: Request) -> Response:
        began, body = time.perf_counter(), await request.body()
        try:
            response = await to_thread.run_sync(
                answer, request, body, limiter=threads, abandon_on_cancel=True
            )
        except Exception as error:
            response = refusal(explained(error))
        metrics.count(kind.name, int(response.status_code), time.perf_counter() - began)
        return response

    return route


def _add_mcp(app: FastAPI, engine: Answerer) -> None:
    async def without_the_extra(_request: Request) -> Response:
        raise NotFoundError('/mcp needs the mcp extra; run pip install ".[mcp]" in a clone')

    if find_spec("mcp") is None:
        app.add_route("/mcp", without_the_extra, ["GET", "POST"], include_in_schema=False)
        return
    from rehear.http.mcp_route import Tools

    tools = Tools(engine.run)
    app.router.routes.append(Route("/mcp", tools, include_in_schema=False))
    app.router.lifespan_context = lambda _: tools.running()


def _add_operators_routes(
    app: FastAPI, engine: Answerer, projector: Background, metrics: Metrics
) -> None:
    scrapes = CapacityLimiter(_THREADS_PER_ROUTE)

    def status_of(call: calls.StatusCall) -> Status:
        """Prometheus adds the members up, and must see each one while another is down."""
        return engine.run(call) if isinstance(engine, Engine) else engine.own_status(call)

    @app.get("/healthz", operation_id="healthz", openapi_extra=_KEYLESS)
    async def healthz() -> dict[str, str]:
        """The process is alive."""
        return {"status": "ok"}

    @app.get("/readyz", operation_id="readyz", openapi_extra=_KEYLESS)
    def readyz() -> JSONResponse:
        """200 once the model is loaded and the stores have caught up with the log, else 503."""
        reason = projector.waiting_for()
        return JSONResponse({"status": reason or "ok"}, 503 if reason else 200)

    @app.get("/metrics", operation_id="metrics", response_class=PlainTextResponse)
    async def scrape(request: Request) -> Response:
        """Figures for Prometheus, over the key's spaces."""
        call = permitted(calls.StatusCall(), request.auth)
        status = await to_thread.run_sync(status_of, call, limiter=scrapes, abandon_on_cancel=True)
        text = metrics.text(status, with_traffic=request.auth.spaces is None)
        return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _wait(request: Request, limit: float) -> float:
    try:
        if (seconds := float(request.headers.get(wire.TIMEOUT_HEADER, limit))) >= 0:
            return min(seconds, limit)
    except ValueError:
        pass
    raise InvalidInputError(f"{wire.TIMEOUT_HEADER}: must be a number of seconds")


async def _no_such_route(_request: Request, error: HTTPException) -> Response:
    message = f"{error.detail}: a call is POST /v1/NAME, and GET /openapi.json lists them"
    fault = Fault(error="RehearError", message=message)
    return JSONResponse(fault.model_dump(), error.status_code, error.headers)
