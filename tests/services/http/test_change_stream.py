import json
import threading
from contextlib import ExitStack, contextmanager

import pytest

from rehear import Rehear
from rehear.background_projector import BackgroundProjector
from rehear.http import change_stream
from rehear.http.keys import Grant
from services.http.serving import bearer, eventually, service_on_a_thread, stages_held_up


@contextmanager
def stream(service, key=None, last=None, **parameters):
    headers = bearer(key) | ({"Last-Event-ID": last} if last else {})
    with service.http.stream("GET", change_stream.PATH, params=parameters, headers=headers) as got:
        assert got.status_code == 200, got.read()
        assert got.headers["content-type"].startswith("text/event-stream")
        yield events_in(got.iter_bytes())


def events_in(chunks):
    """Those that an EventSource would dispatch, each as its type, its id and its data."""
    unread = b""
    for chunk in chunks:
        *blocks, unread = (unread + chunk).split(b"\n\n")
        for block in blocks:
            fields = dict(line.decode().partition(": ")[::2] for line in block.splitlines())
            if "data" in fields:
                yield fields["event"], fields.get("id"), json.loads(fields["data"])


def test_a_stream_gives_the_past_then_the_news_and_resumes_at_its_last_id(service, remote, space):
    awkward = "Oslo\n\nevent: reset\r\ndata: x"
    remote.remember(space, awkward, key="city")
    start = remote.changes(f"{space}-2").token
    with stream(service, space=space) as events:
        kind, first, data = next(events)
        assert (kind, data["memory"]["text"], data["token"]) == ("added", awkward, first)
        lima = remote.remember(space, "Lima", key="city")
        kind, last, _ = next(events)
        assert kind == "superseded"

    with stream(service, space=space, after=first, last=last) as events:
        assert next(events)[2]["memory_id"] == lima.id
        remote.retract(space, turn_id=lima.turn_ids[0])
        assert {next(events)[0] for _ in range(2)} == {"added", "removed"}
    assert (
        service.http.get(change_stream.PATH, params={"space": space, "after": start}).status_code
        == 400
    )


@pytest.mark.parametrize("query", ["", "space=", "space=s&after=x", "space=s&quota=1"])
def test_bad_parameters_are_refused_before_the_stream_begins(service, query):
    response = service.http.get(f"{change_stream.PATH}?{query}")

    assert (response.status_code, response.json()["error"]) == (400, "InvalidInputError")
    assert service.http.head(f"{change_stream.PATH}?space=s").status_code == 405


def test_a_stream_needs_a_key_for_its_space_and_ends_when_that_is_revoked(locked, space):
    record, key = locked.keys.create(Grant(access="read", spaces=[space]))

    def status(name, key):
        params = {"space": name}
        return locked.http.get(change_stream.PATH, params=params, headers=bearer(key)).status_code

    assert (status(space, None), status("theirs", key)) == (401, 403)
    with (
        stream(locked, key, space=space) as events,
        Rehear(locked.url, api_key=locked.key()) as user,
    ):
        locked.keys.revoke(record.id)
        user.remember(space, "Oslo", key="city")
        assert [(kind, data["error"]) for kind, _, data in events] == [("fault", "AccessError")]


@pytest.mark.parametrize("limit", ["MAX_STREAMS", "MAX_STREAMS_PER_KEY"])
def test_streams_are_limited_and_a_closed_one_makes_room(locked, space, monkeypatch, limit):
    monkeypatch.setattr(change_stream, limit, 1)
    key = locked.key()

    def status():
        path = f"{change_stream.PATH}?space={space}&after=x"
        return locked.http.get(path, headers=bearer(key)).status_code

    eventually(lambda: status() == 400)
    with stream(locked, key, space=space):
        assert status() == 429
    eventually(lambda: status() == 400)


def test_a_stream_outlasts_pending_turns_and_ends_with_the_service(folder, monkeypatch):
    monkeypatch.setattr(change_stream, "_WAIT_SECONDS", 0.05)
    stopping = threading.Event()
    monkeypatch.setattr(BackgroundProjector, "is_stopping", lambda _: stopping.is_set())
    with service_on_a_thread(folder) as service, ExitStack() as held:
        held.enter_context(stages_held_up(folder))
        service.call("record", turns=[{"space": "s", "text": "Thanks."}])
        with stream(service, space="s") as events:
            assert next(events)[2]["error"] == "BehindError"
            held.close()
            service.call("remember", turn={"space": "s", "text": "Oslo"})
            assert next(kind for kind, *_ in events if kind != "fault") == "added"
            stopping.set()
            assert list(events) == []
