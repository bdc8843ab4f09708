import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from conversations import default_models
from rehear import BehindError, ModelError
from rehear.runtime.folder import Folder
from rehear_streams.backoff import Backoff
from rehear_streams.domain.chains import FIRST_GENERATION, START
from rehear_streams.runtime.embedded.log import SqliteLog

BEES, WASPS, HENS = "I keep bees.", "I keep wasps.", "I keep hens."


def kept(memory, space="a"):
    return [each.text for each in memory.memories(space)]


def extractors(folder):
    log = SqliteLog(Folder(folder).log)
    names = [record.extractor for record in log.store.candidates("a", FIRST_GENERATION, START, 99)]
    log.close()
    return names


def test_the_models_choice_is_recorded_and_never_asked_for_again(
    opened, server, folder, monkeypatch
):
    monkeypatch.setenv("REHEAR_EXTRACTOR_API_KEY", "not-a-key\n")
    memory = opened()
    memory.record("a", BEES)
    memory.record("a", "Bees have five eyes.", role="tool")
    assert [(each.text, each.kind) for each in memory.memories("a")] == [(BEES, "decision")]
    assert kept(opened()) == [BEES]
    assert not memory.replay().changed

    [request] = server.requests
    assert request["headers"]["Authorization"] == "Bearer not-a-key"
    assert request["body"]["response_format"]["type"] == "json_schema"
    assert extractors(folder) == ["llm/1:tiny"] * 2


def test_fields_that_an_endpoint_refuses_can_be_left_out(opened, server):
    memory = opened(omit=["temperature", "max_tokens", "response_format"])
    memory.record("a", BEES)
    memory.sync()
    assert set(server.requests[0]["body"]) == {"model", "messages"}


def test_passing_faults_are_overcome(opened, server, folder):
    faults = [(500, {}, b""), server.says('{"claims": [')]
    server.script = lambda text: faults.pop() if faults else None
    memory = opened()
    memory.record("a", BEES)
    assert (kept(memory), extractors(folder)) == ([BEES], ["llm/1:tiny"])


def test_no_request_comes_sooner_than_retry_after_allows(opened, server):
    times = []

    def script(text):
        times.append(time.monotonic())
        return (429, {"Retry-After": "1"}, b"") if len(times) == 1 else None

    server.script = script
    memory = opened()
    memory.record("a", BEES)
    assert kept(memory) == [BEES]
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize("until", ["600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_retry_after_is_reported_and_kept_to(opened, server, until):
    server.script = lambda text: (429, {"Retry-After": until}, b"")
    memory = opened()
    memory.record("a", BEES)
    for _ in range(2):
        with pytest.raises(ModelError, match="asks for a pause"):
            memory.sync()
    assert len(server.requests) == 1


def dripping():
    while True:
        time.sleep(0.02)
        yield b" "


OUTAGES = {
    "401; check REHEAR_EXTRACTOR_API_KEY": lambda: (401, {}, BEES.encode()),
    "403; check REHEAR_EXTRACTOR_API_KEY": lambda: (403, {}, BEES.encode()),
    "400; check extractor.model": lambda: (400, {}, BEES.encode()),
    "429": lambda: (429, {"Retry-After": "nan"}, b""),
    "302": lambda: (302, {"Location": "/elsewhere"}, b""),
    "no chat completion": lambda: (200, {}, b"<html>"),
    "broke off": lambda: (200, {"Content-Length": "99"}, b"{"),
    "over the limit": lambda: (200, {}, b" " * (2 << 20)),
    "no answer in 2 s": lambda: (200, {}, dripping()),
}


@pytest.mark.parametrize("complaint", OUTAGES)
@pytest.mark.slow
def test_while_the_endpoint_is_at_fault_turns_stay_pending(opened, server, folder, complaint):
    server.script = lambda text: OUTAGES[complaint]()
    memory = opened(attempts=1, timeout=2 if "no answer" in complaint else 30)
    memory.record("a", BEES)
    with pytest.raises(ModelError, match=complaint) as raised:
        memory.sync()
    assert "bees" not in str(raised.value)
    assert extractors(folder) == []

    server.script = lambda text: None
    memory.sync()
    assert (kept(memory), extractors(folder)) == ([BEES], ["llm/1:tiny"])


def test_an_endpoint_that_is_not_running_is_named(opened):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        memory = opened(url=f"http://127.0.0.1:{unlistening.getsockname()[1]}", attempts=1)
        memory.record("a", BEES)
        with pytest.raises(ModelError, match=r"cannot connect to http://127\.0\.0\.1"):
            memory.sync()


def test_reads_leave_a_failed_space_to_rest(opened, server, monkeypatch):
    monkeypatch.setattr("rehear_streams.runtime.pipeline._BACKOFF", Backoff(60, 60))
    server.script = lambda text: (401, {}, b"")
    memory = opened()
    memory.record("a", BEES)
    assert [memory.brief("a", "bees").behind for _ in range(3)] == [True] * 3
    assert len(server.requests) == 1

    server.script = lambda text: None
    memory.sync()
    assert not memory.brief("a", "bees").behind


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (("Sure!",), "broken answers"),
        (400, "refused or timed out"),
        (403, "refused or timed out"),
        (([], "error"), "refused or timed out"),
        (([], "length"), "cut off at max_tokens"),
        (([], "content_filter"), "cut off by a content filter"),
        (400, "too long"),
    ],
)
def test_a_turn_that_the_model_cannot_read_goes_to_the_built_in_extractor(
    opened, server, folder, answer, why
):
    awkward = "I keep wasps" + " and more wasps" * 9 + "."
    fault = (answer, {}, b"") if isinstance(answer, int) else server.says(*answer)
    server.script = lambda text: fault if text == awkward else None
    memory = opened(attempts=2, max_characters=100 if why == "too long" else 8000)
    memory.record_many({"space": "a", "text": text} for text in (BEES, awkward, HENS))

    memory.sync()
    first, second, third = extractors(folder)
    assert first == third == "llm/1:tiny"
    assert second == f"{default_models().tagger.name} for llm/1:tiny ({why})"


def test_a_space_that_hangs_holds_up_no_other_and_is_asked_for_once(opened, server):
    server.script = lambda text: server.hangs() if "wasps" in text else None
    memory = opened(timeout=600, concurrency=2)
    memory.record_many({"space": "a", "text": f"I keep {n} wasps."} for n in range(20))
    with ThreadPoolExecutor(1) as threads:
        syncing = threads.submit(memory.sync)
        try:
            while len(server.requests) < 2:
                time.sleep(0.01)
            memory.record("b", BEES)
            assert kept(memory, "b") == [BEES]
            other = opened()
            other.record("c", HENS)
            assert kept(other, "c") == [HENS]
            assert len(server.requests) == 4
        finally:
            server.released.set()
        syncing.result()
    assert memory.status().pending == 0
    assert len(server.requests) == 22


def test_a_read_keeps_its_deadline_and_the_call_is_not_wasted(opened, server):
    server.script = lambda text: server.hangs()
    memory = opened(wait=0.2, timeout=600)
    memory.record("a", BEES)
    assert memory.brief("a", "bees").behind
    with pytest.raises(BehindError):
        memory.sync(timeout=0.1)

    server.released.set()
    memory.sync()
    assert server.asked(BEES) == 1


def test_closing_ends_the_calls_under_way_and_loses_nothing(opened, server):
    server.script = lambda text: server.hangs()
    memory = opened(wait=0.1, timeout=3600)
    memory.record("a", WASPS)
    while not server.requests:
        memory.brief("a", "wasps")
    memory.close()

    server.released.set()
    assert kept(opened()) == [WASPS]
