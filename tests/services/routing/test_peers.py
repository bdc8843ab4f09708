from contextlib import closing
from types import SimpleNamespace
from unittest.mock import AsyncMock

import httpx2
import pytest

from rehear import RateLimitError
from rehear.api import calls
from rehear.routing.assignment import Assignment, Member
from rehear.routing.peers import Peers


@pytest.mark.parametrize(("header", "seconds"), [("7200", 7200), ("soon", 1)])
def test_a_rate_limit_of_the_proxy_before_a_member_reaches_the_caller(monkeypatch, header, seconds):
    refusal = httpx2.Response(429, headers={"Retry-After": header}, text="<html>")
    monkeypatch.setattr(httpx2.AsyncClient, "post", AsyncMock(return_value=refusal))
    owner = Member(url="http://localhost", sha256="0")
    membership = SimpleNamespace(secret="s", assignment=Assignment(members=[owner], owners=[0]))

    with closing(Peers(membership)) as peers, pytest.raises(RateLimitError) as raised:
        peers.run(owner, 0, calls.StatusCall(), 1)

    assert raised.value.retry_after == seconds
