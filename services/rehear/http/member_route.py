"""The route on which a member of a group takes calls from the others. It never forwards them.

The sender has checked the caller's key, and has narrowed the call to what that key allows.
"""

from collections import defaultdict
from http import HTTPStatus
from typing import Any

from anyio import CapacityLimiter, to_thread
from pydantic_core import from_json
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from rehear.api import calls, wire
from rehear.api.errors import RateLimitError, explained
from rehear.api.faults import Fault, status_of
from rehear.http import bodies
from rehear.routing.errors import NotHeldError
from rehear.routing.holdings import Holdings
from rehear.routing.steps import BY_NAME
from rehear_streams.domain.errors import NotFoundError, RehearError

_THREADS_PER_CALL = 64


def add_route(app: Starlette, holdings: Holdings) -> None:
    # Each kind has its own threads, since a brief here may wait for its shares there.
    threads: dict[str, CapacityLimiter] = defaultdict(lambda: CapacityLimiter(_THREADS_PER_CALL))

    def answer(request: Request, kind: type[calls.Call[Any]], body: bytes) -> Response:
        call = kind.parse(from_json(body))
        engine = holdings.engine(request.path_params["partition"])
        result = engine.run(call, float(request.headers[wire.TIMEOUT_HEADER]))
        return bodies.response_to(call, result, request.headers.get("accept", ""))

    async def route(request: Request) -> Response:
        if not (kind := BY_NAME.get(request.path_params["name"])):
            raise NotFoundError("a member runs an older Rehear, which lacks this call; upgrade it")
        body = await request.body()
        try:
            return await to_thread.run_sync(
                answer, request, kind, body, limiter=threads[kind.name], abandon_on_cancel=True
            )
        except Exception as error:
            return _refusal(explained(error))

    path = wire.GROUP_PATH + "{partition:int}/{name}"
    app.add_route(path, route, ["POST"], include_in_schema=False)


def _refusal(error: RehearError) -> Response:
    """With the message as it is, since the sender raises the error again."""
    status = HTTPStatus.MISDIRECTED_REQUEST if isinstance(error, NotHeldError) else status_of(error)
    headers = {"Retry-After": str(error.retry_after)} if isinstance(error, RateLimitError) else {}
    return JSONResponse(Fault.of(error).model_dump(), status, headers)
