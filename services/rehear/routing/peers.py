"""The HTTP client with which a member forwards a call to a partition's owner."""

import ssl
from concurrent.futures import wait
from contextlib import ExitStack
from functools import partial
from http import HTTPStatus
from typing import Any

import httpx2
from anyio.from_thread import start_blocking_portal
from pydantic import ValidationError

from rehear.api import calls, typed_rows, wire
from rehear.api.errors import UnreachableError
from rehear.api.faults import Fault
from rehear.api.remote import rate_limit_error, timeout_for
from rehear.routing.assignment import Member
from rehear.routing.errors import NotHeldError
from rehear.routing.membership import Membership
from rehear_streams.domain.errors import RehearError

_CONNECT_SECONDS = 2
_WATCH_SECONDS = 0.2


class Peers:
    def __init__(self, membership: Membership) -> None:
        self._membership, self._resources = membership, ExitStack()
        # Requests run on an event loop, so that one to a frozen member can be given up.
        self._portal = self._resources.enter_context(start_blocking_portal())
        self._resources.callback(self._portal.call, self._portal.stop, True)
        self._http = httpx2.AsyncClient(
            headers={
                "Authorization": f"Bearer {membership.secret}",
                "Accept": typed_rows.MEDIA_TYPE,
            },
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=100),
            # A proxy named in the environment would see every memory. SSL_CERT_FILE still counts.
            trust_env=False,
            verify=ssl.create_default_context(),
        )
        self._resources.callback(self._portal.call, self._http.aclose)

    def close(self) -> None:
        self._resources.close()

    def run(
        self, owner: Member, partition: int, call: calls.Call[calls.Result], seconds: float
    ) -> calls.Result:
        """Raises NotHeldError if the call did not run, and UnreachableError if it may have."""
        response = self._post(owner, partition, call, seconds)
        try:
            if not response.is_success:
                raise _error_in(response)
            result: Any = wire.result_of(type(call)).validate_json(response.content, extra="ignore")
        except ValidationError:
            raise UnreachableError(
                f"{owner.url} answered with status {response.status_code}, and not as a member "
                "does; check its --advertise"
            ) from None
        return typed_rows.untagged(result) if isinstance(call, calls.SqlCall) else result  # type: ignore[return-value]

    def _post(
        self, owner: Member, partition: int, call: calls.Call[Any], seconds: float
    ) -> httpx2.Response:
        request = partial(
            self._http.post,
            f"{owner.url}{wire.GROUP_PATH}{partition}/{call.name}",
            content=wire.encoded(call, exclude_unset=True),
            headers={wire.TIMEOUT_HEADER: f"{seconds:.3f}"},
            timeout=httpx2.Timeout(timeout_for(call, seconds), connect=_CONNECT_SECONDS),
        )
        answer = self._portal.start_task_soon(request)
        while not wait([answer], _WATCH_SECONDS).done:
            if owner not in self._membership.assignment.members:
                answer.cancel()
                raise UnreachableError(f"{owner.url} left the group during the call")
        try:
            return answer.result()
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            raise NotHeldError(f"its owner cannot be reached at {owner.url}") from None
        except httpx2.RequestError as error:
            raise UnreachableError(f"{owner.url} gave no answer ({type(error).__name__})") from None


def _error_in(response: httpx2.Response) -> RehearError:
    if response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
        return rate_limit_error(response)
    fault = Fault.model_validate_json(response.content)
    match response.status_code:
        case HTTPStatus.UNAUTHORIZED:
            return NotHeldError(f"{response.url.netloc.decode()} does not know this member")
        case HTTPStatus.MISDIRECTED_REQUEST:
            return NotHeldError(fault.message)
    return fault.raised()
