"""The HTTP client behind `Rehear("http://…")`."""

import time
import uuid
from collections.abc import Iterable, Iterator
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from typing import Any

import httpx2
from pydantic import BaseModel, ValidationError

from rehear.api import calls, typed_rows, wire
from rehear.api.errors import RateLimitError, UnreachableError
from rehear.api.faults import Fault
from rehear.api.reports import Receipt
from rehear.api.token_budget import fitted
from rehear_projections.results import Brief, Memory
from rehear_streams.backoff import Backoff
from rehear_streams.domain.errors import InvalidInputError, RehearError
from rehear_streams.domain.events import Turn

_PAGE = 1000
_BATCH_TURNS = 2000
_BATCH_BYTES = wire.MAX_BODY_BYTES // 2
_ATTEMPTS = 4
_BACKOFF = Backoff(first=0.3, longest=2)
_CONNECT_SECONDS = 5
_USUAL_WAIT_SECONDS = 30
_WORK_SECONDS = 60
"""What a call may take on top of its wait for earlier writes."""
_LONGEST_TIMER_SECONDS = 86_400
_LONGEST_PAUSE_SECONDS = 60
"""The most that one request waits in all for a rate limit or a quota."""
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout)
_GATEWAY_STATUSES = (502, 503, 504)


class Remote:
    """`timeout` is how long a read waits for earlier writes, and a request for a rate limit."""

    def __init__(self, url: str, api_key: str | None = None, timeout: float | None = None) -> None:
        self._url = _service_url(url)
        self._wait = _USUAL_WAIT_SECONDS if timeout is None else timeout
        headers = {"Content-Type": "application/json"}
        if timeout is not None:
            headers[wire.TIMEOUT_HEADER] = str(timeout)
        if api_key:
            if not wire.KEY_SHAPE.fullmatch(api_key.strip()):
                raise InvalidInputError("api_key: must be a key as `rehear keys create` prints it")
            headers["Authorization"] = f"Bearer {api_key.strip()}"
        # A proxy named in the environment would carry a local memory off the machine.
        local = wire.is_loopback(self._url.host)
        self._http = httpx2.Client(base_url=self._url, headers=headers, trust_env=not local)

    def close(self) -> None:
        self._http.close()

    def run(self, call: calls.Call[calls.Result]) -> calls.Result:
        result: Any
        match call:
            case calls.RecordCall():
                result = self._record(call)
            case calls.RememberCall():
                result = self._ask(call.model_copy(update={"turn": with_id(call.turn)}))
            case calls.MemoriesCall(limit=None):
                result = self._every_memory(call)
            case calls.BriefCall():
                result = self._brief(call)
            case calls.SqlCall():
                rows = self._post(call, _json(call), accept=typed_rows.MEDIA_TYPE)
                result = typed_rows.untagged(rows)
            case _:
                result = self._ask(call)
        return result  # type: ignore[no-any-return]

    def _record(self, call: calls.RecordCall) -> Receipt:
        turns = [with_id(turn) for turn in call.turns]
        receipts: list[Receipt] = []
        for batch in _batches(map(_json, turns)):
            try:
                receipts.append(self._post(call, b'{"turns":[%b]}' % b",".join(batch)))
            except RehearError as error:
                if not receipts:
                    raise
                done = sum(len(receipt.ids) for receipt in receipts)
                error.args = (f"the first {done} turns are recorded; then: {error}",)
                raise
        # An id made here can only be a duplicate of this call's own retry.
        made = {sent.id for sent, given in zip(turns, call.turns, strict=True) if not given.id}
        return Receipt(
            ids=[id_ for receipt in receipts for id_ in receipt.ids],
            token=receipts[-1].token,
            duplicates=[id_ for r in receipts for id_ in r.duplicates if id_ not in made],
            conflicts=[id_ for receipt in receipts for id_ in receipt.conflicts],
        )

    def _every_memory(self, call: calls.MemoriesCall) -> list[Memory]:
        memories: list[Memory] = []
        cursor = call.cursor
        while True:
            page = self._ask(call.model_copy(update={"cursor": cursor, "limit": _PAGE}))
            memories += page
            if len(page) < _PAGE:
                return memories
            cursor = page[-1].id

    def _brief(self, call: calls.BriefCall) -> Brief:
        if call.counter is None:
            return self._ask(call)
        return fitted(
            lambda budget: self._ask(call.model_copy(update={"budget": budget})),
            call.budget,
            call.counter,
        )

    def _ask(self, call: calls.Call[calls.Result]) -> calls.Result:
        result: calls.Result = self._post(call, _json(call))
        return result

    def _post(self, call: calls.Call[Any], body: bytes, accept: str = "application/json") -> Any:
        response = self._send_within_limits(call, body, accept)
        try:
            if not response.is_success:
                raise Fault.model_validate_json(response.content).raised()
            # A newer service may return fields that this client does not know.
            return wire.result_of(type(call)).validate_json(response.content, extra="ignore")
        except ValueError as error:
            if isinstance(error, RehearError):
                raise
            raise UnreachableError(
                f"{self._url} answered with status {response.status_code}, and not as a Rehear "
                "service does; check the URL, and any proxy on the way"
            ) from None

    def _send_within_limits(
        self, call: calls.Call[Any], body: bytes, accept: str
    ) -> httpx2.Response:
        """Obey `Retry-After`. A call that got 429 changed nothing, so any may be sent again."""
        patience = min(self._wait, _LONGEST_PAUSE_SECONDS)
        while True:
            response = self._send(call, body, accept)
            if response.status_code != HTTPStatus.TOO_MANY_REQUESTS:
                return response
            limited = rate_limit_error(response)
            if (patience := patience - limited.retry_after) < 0:
                raise limited
            time.sleep(limited.retry_after)

    def _send(self, call: calls.Call[Any], body: bytes, accept: str) -> httpx2.Response:
        """Send the call. Retry if it was never sent, or if it is idempotent."""
        repeatable = call.access == "read" or isinstance(
            call, calls.RecordCall | calls.RememberCall | calls.MessagesCall
        )
        timeout = httpx2.Timeout(timeout_for(call, self._wait), connect=_CONNECT_SECONDS)

        def may_resend(error: BaseException) -> bool:
            cut_off = isinstance(error, httpx2.RequestError) and not isinstance(
                error, httpx2.TimeoutException
            )
            return isinstance(error, _NEVER_SENT) or (repeatable and cut_off)

        post = _BACKOFF.retrying(
            self._http.post,
            _ATTEMPTS,
            on_error=may_resend,
            on_result=lambda response: repeatable and _is_unavailable(response),
        )
        try:
            path, headers = wire.path_of(type(call)), {"Accept": accept}
            return post(path, content=body, headers=headers, timeout=timeout)
        except httpx2.RequestError as error:
            raise self._unreachable(call, error) from error

    def _unreachable(self, call: calls.Call[Any], error: httpx2.RequestError) -> UnreachableError:
        cause = str(error) or type(error).__name__
        if isinstance(error, _NEVER_SENT):
            return UnreachableError(
                f"cannot reach {self._url} ({cause}); check the URL, and that `rehear serve` runs"
            )
        doubt = "" if call.access == "read" else ", so the call may or may not have taken effect"
        return UnreachableError(f"{self._url} gave no answer ({cause}){doubt}; try again")


def timeout_for(call: calls.Call[Any], usual_wait: float) -> float | None:
    """The HTTP timeout in seconds. None for calls whose work grows with the log."""
    wait = call.timeout if isinstance(call, calls.SyncCall) else usual_wait
    open_ended = call.access == "admin" or isinstance(call, calls.EvaluateCall)
    if open_ended or wait is None or wait > _LONGEST_TIMER_SECONDS:
        return None
    return wait + _WORK_SECONDS


def _service_url(url: str) -> httpx2.URL:
    try:
        parsed = httpx2.URL(url)
        parsed.raw_host.decode().encode("idna")
    except (httpx2.InvalidURL, UnicodeError):
        parsed = httpx2.URL()
    in_range = 0 <= (parsed.port or 0) < 1 << 16
    if parsed.scheme not in ("http", "https") or not parsed.host or not in_range:
        raise InvalidInputError("url: must look like http://127.0.0.1:8377")
    if parsed.userinfo or parsed.query:
        raise InvalidInputError("url: must hold no password or query; pass the key as api_key")
    return parsed


def _is_unavailable(response: httpx2.Response) -> bool:
    """Whether the service says that it is stopping, or a proxy says that it has stopped."""
    if response.status_code not in _GATEWAY_STATUSES:
        return False
    try:
        return Fault.model_validate_json(response.content).error == UnreachableError.__name__
    except ValidationError:
        return True


def rate_limit_error(response: httpx2.Response) -> RateLimitError:
    """From the service, or from a proxy, whose `Retry-After` may be a date or missing."""
    header = response.headers.get("retry-after", "")
    try:
        date = parsedate_tz(header)
        seconds = int(mktime_tz(date) - time.time() + 1 if date else header)
    except (ValueError, OverflowError):
        seconds = 1
    seconds = min(max(1, seconds), _LONGEST_TIMER_SECONDS)
    try:
        message = Fault.model_validate_json(response.content).message
    except ValidationError:
        message = f"a proxy refused the request as one too many; try again in {seconds:,} s"
    return RateLimitError(message, seconds)


def _json(model: BaseModel) -> bytes:
    """Omit unset fields, so that a turn with no role can take its API key's role."""
    return wire.encoded(model, exclude_unset=True)


def with_id(turn: Turn) -> Turn:
    """So that sending it again cannot record it twice."""
    return turn if turn.id else turn.model_copy(update={"id": f"t_{uuid.uuid4().hex}"})


def _batches(turns: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Split turns into requests. Always at least one: a call with no turns still gets a token."""
    batch: list[bytes] = []
    size = 0
    for turn in turns:
        if batch and (len(batch) == _BATCH_TURNS or size + len(turn) > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(turn)
        size += len(turn)
    yield batch
