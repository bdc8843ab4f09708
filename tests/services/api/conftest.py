"""One set of API tests for every door. They share a memory, so each takes a space of its own."""

import asyncio
import uuid

import pytest

from rehear import AsyncRehear, Rehear
from services.http.serving import service_on_a_thread


class Blocking:
    """An `AsyncRehear` whose calls return their results."""

    def __init__(self, memory):
        self._memory = memory

    def __getattr__(self, name):
        method = getattr(self._memory, name)
        return lambda *args, **kwargs: asyncio.run(method(*args, **kwargs))


DOORS = ["embedded", *(pytest.param(door, marks=pytest.mark.slow) for door in ("http", "async"))]


@pytest.fixture(scope="session", params=DOORS)
def memory(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    if request.param == "embedded":
        with Rehear(folder) as opened:
            yield opened
    elif request.param == "http":
        key = uuid.uuid4().hex
        with service_on_a_thread(folder, key) as served, Rehear(served.url, api_key=key) as opened:
            yield opened
    else:
        opened = Blocking(AsyncRehear(folder))
        yield opened
        opened.close()
