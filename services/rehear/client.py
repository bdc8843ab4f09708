"""The Python API."""

import os
import re
from typing import Self

from rehear.api import calls
from rehear.methods.history import HistoryMethods
from rehear.methods.reading import ReadingMethods
from rehear.methods.writing import WritingMethods
from rehear.per_process import PerProcess
from rehear.settings import Settings, place
from rehear_streams.domain.errors import InvalidInputError, RehearError
from rehear_streams.policy import Policy

_HOST_AND_PORT = re.compile(r"[\w.-]+:\d{1,5}/?")


class Rehear(WritingMethods, ReadingMethods, HistoryMethods):
    """A memory, in a folder or behind a service. Safe to share between threads, and to fork.

    `location` is a folder or an http(s) address, and defaults to the user's data folder. `model`
    is the embedding model's hub name or local folder; `policy` is a `Policy` or a TOML file.
    `timeout` is how many seconds a read waits for earlier writes.
    """

    def __init__(
        self,
        location: str | os.PathLike[str] | None = None,
        *,
        api_key: str | None = None,
        model: str | os.PathLike[str] | None = None,
        policy: Policy | str | os.PathLike[str] | None = None,
        timeout: float | None = None,
    ) -> None:
        if isinstance(location, str) and _HOST_AND_PORT.fullmatch(location):
            raise InvalidInputError("location: begin an address with http://, or a folder with ./")
        given, file = (policy, None) if isinstance(policy, Policy) else (None, policy)
        settings = Settings.load(
            **place(location),
            api_key=api_key,
            model=None if model is None else os.fspath(model),
            policy=file,
            timeout=timeout,
        )
        if settings.url and (model or policy):
            raise InvalidInputError("model, policy: a service has its own; leave them out")
        self._backend = PerProcess(lambda: open_backend(settings, given))
        self._backend.get()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the folder. Turns that are still pending are processed by the next read."""
        was_closed, self._closed = self._closed, True
        if not was_closed and (backend := self._backend.if_made()):
            backend.close()

    def _run(self, call: calls.Call[calls.Result]) -> calls.Result:
        if self._closed:
            raise RehearError("this Rehear is closed; open a new one")
        return self._backend.get().run(call)


def open_backend(settings: Settings, policy: Policy | None) -> calls.Backend:
    if settings.url:
        from rehear.api.remote import Remote

        timeout = settings.timeout if "timeout" in settings.model_fields_set else None
        key = settings.api_key.get_secret_value() if settings.api_key else None
        return Remote(settings.url, key, timeout)
    from rehear.wiring.embedded import embedded

    return embedded(settings, policy)
