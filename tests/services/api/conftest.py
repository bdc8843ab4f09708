"""One set of API tests for every door. They share a memory, so each takes a space of its own."""

import uuid

import pytest

from rehear import Rehear


@pytest.fixture(scope="session")
def memory(tmp_path_factory):
    with Rehear(tmp_path_factory.mktemp("api")) as opened:
        yield opened


@pytest.fixture
def space():
    return f"space-{uuid.uuid4().hex}"
