"""Several services and workers on one log."""

import os
import sys
from pathlib import Path

import httpx2
import pytest
from kafka_cluster import (
    REAL,
    Deployment,
    Kafka,
    Process,
    conversation,
    embedded_state,
    state_of,
    until,
)
from kafka_faults import Run, fault_run

from rehear_streams.models.onnx import DEFAULT_MODEL


@pytest.fixture(scope="module")
def services(running):
    return running.first_service, running.service().ready()


def turn(space, text="I keep bees.", **fields):
    return {"turns": [{"space": space, "text": text, **fields}]}


def test_a_read_sees_a_write_that_another_instance_took(services, space):
    for number in range(10):
        writer, reader = services if number % 2 else reversed(services)
        receipt = writer.call("record", **turn(space, f"My hive number is {number}{number}7."))
        brief = reader.call("brief", space=space, query="hive number", after=receipt["token"])
        assert f"{number}{number}7" in brief["text"]
        assert not brief["behind"]


def test_a_receipt_knows_ids_that_another_instance_took(services, space):
    services[0].call("record", **turn(space, id="t"))
    assert services[1].call("record", **turn(space, id="t"))["duplicates"] == ["t"]
    assert services[1].call("record", **turn(space, "I keep wasps.", id="t"))["conflicts"] == ["t"]


def test_a_token_of_another_memory_is_refused(services, space):
    with pytest.raises(httpx2.HTTPStatusError, match="token of a receipt"):
        services[0].call("brief", space=space, after="0123456789ab.0")


def test_every_instance_can_audit_a_served_brief(services, space):
    served = services[0].call("brief", space=space)
    for service in services:
        service.call("sync", timeout=60)
        found = service.call("sql", query="SELECT id FROM briefs", space=space)
        assert found == [{"id": served["id"]}]


def test_a_failing_extractor_holds_up_one_space_and_loses_nothing(running, services, space):
    service, switch = services[0], Path(running.variables["EXTRACTOR_DOWN"])
    switch.touch()
    try:
        service.call("record", turns=list(conversation(12, 1, name=space)))
        [failure] = until(lambda: services[1].call("status")["failures"])
        assert (failure["space"], failure["error"]) == (f"{space}-0", "RuntimeError")
        assert service.call("brief", space=f"{space}-0")["behind"]
        with pytest.raises(httpx2.HTTPStatusError, match="stays pending"):
            service.call("sync", timeout=60)
        # These cover every partition, so one of them shares the stuck space's.
        for number in range(12):
            service.call("record", **turn(f"calm-{number}", id="passes"))
            assert "bees" in service.call("brief", space=f"calm-{number}")["text"]
    finally:
        switch.unlink()
    service.call("sync", timeout=60)
    status = service.call("status")
    assert (status["pending"], status["failures"]) == (0, [])
    assert status["spaces"][f"{space}-0"]["turns"] == 12


def test_each_stage_runs_alone_and_status_shows_which_one_is_missing(kafka, tmp_path):
    with Deployment(kafka.address, tmp_path, REHEAR_TIMEOUT="0.5") as deployment:
        service = deployment.service().ready()
        deployment.publish(conversation(7, 3))
        with pytest.raises(httpx2.HTTPStatusError, match="still pending"):
            service.call("sync", timeout=0.2)
        stages = ["admit", "extract", "decide"]
        for stage in stages:
            waiting = {name: 7 * (name == stage) for name in stages}
            until(lambda: waiting.items() <= service.call("status")["lag"].items())  # noqa: B023
            assert service.call("brief", space="space-0")["behind"] == (stage != "admit")
            deployment.worker("--stage", stage).joined()
        service.call("sync", timeout=60)
        assert service.call("status")["turns"] == 7


def test_a_worker_with_another_model_takes_no_partitions(running, kafka):
    with Deployment(kafka.address, running.folder / "odd", REAL, **running.variables) as odd:
        worker = odd.worker("--model", DEFAULT_MODEL)
        assert worker.wait(120) == 1
        assert "made by hashing" in worker.said()


def test_the_same_turns_give_the_same_decisions_and_briefs_as_embedded(kafka, tmp_path):
    turns = list(conversation(120, 4))
    prose = "".join(f"I counted {n} swifts over the weir. " for n in range(40_000))[: 1 << 20]
    # As JSON, each control character takes six bytes.
    escapes = "I keep bees. ".ljust(1 << 20, "\x01")
    turns[40:40] = [
        {**turns[39], "id": "prose", "role": "user", "text": prose},
        {**turns[39], "id": "escapes", "role": "tool", "text": escapes},
        turns[3],
        {**turns[4], "text": "I live on a barge."},
    ]
    with Deployment(kafka.address, tmp_path / "kafka", REAL) as deployment:
        deployment.worker(), deployment.worker()
        service = deployment.service().ready()
        deployment.publish(turns[:80])
        service.call("sync", timeout=200)
        service.call("record", turns=turns[80:])
        service.call("sync", timeout=200)
        state = state_of(service, sorted({each["space"] for each in turns}))
    assert len(state["turns"]) == 122
    assert {"accepted", "merged", "conflict"} <= {row["outcome"] for row in state["decisions"]}
    assert state == embedded_state(tmp_path / "embedded", kafka.address, turns, REAL)


def test_faults_lose_nothing_and_change_nothing(needs, tmp_path):
    needs("java", "mvn")
    faults = Run.FAULTS.index(Run.kill_the_broker) + 1
    with Kafka(tmp_path / "kafka") as own:
        report = fault_run(own, tmp_path, turns=1400, faults=faults)
    assert report["problems"] == {}
    assert report["acknowledged"] >= 1400


def test_a_promotion_reaches_other_instances_and_the_workers(running, services, space):
    strict = {"capture": {"min_score": 1}, "redact": {"emails": True}}
    services[0].call("record", **turn(space))
    generation = services[0].call("replay", policy=strict)["generation"]
    services[0].call("promote", generation=generation)
    try:
        assert services[1].call("memories", space=space) == []
        running.publish([{"space": space, "id": "mail", "text": "I use kim@example.com."}])
        services[1].call("sync", timeout=60)
        found = services[1].call("sql", query="SELECT text FROM turns WHERE id = 'mail'")
        assert found == [{"text": "I use [redacted]."}]
    finally:
        services[1].call("rollback")
    assert services[0].call("memories", space=space)[0]["text"] == "I keep bees."


def test_a_worker_cannot_bring_another_policy(running, services, space, tmp_path):
    services[0].call("record", **turn(space))
    (tmp_path / "policy.toml").write_text("[capture]\nmin_score = 0.123\n")
    worker = running.worker("--policy", str(tmp_path / "policy.toml"))
    assert worker.wait(120) == 1
    assert "decided under another one" in worker.said()


CRASHES_ONCE = """
import os
from rehear.cli.main import main
from rehear_streams.kafka import worker

real = worker._check

def check(app, *arguments, was_member):
    if was_member and os.environ.pop("CRASH", None):
        app.crash_reason = AssertionError()
    real(app, *arguments, was_member=was_member)

worker._check = check
main()
"""


def test_a_worker_whose_faust_crashes_joins_again(kafka, tmp_path):
    flags = ["--kafka", kafka.address, "--kafka-prefix", "crashing", "--data", tmp_path]
    command = [sys.executable, "-c", CRASHES_ONCE, "worker", "--stage", "admit", *flags]
    worker = Process(command, os.environ | {"CRASH": "yes"}, tmp_path / "said")
    try:
        worker.wait_until(lambda: worker.said().count("Running") == 2)
    finally:
        worker.end()

    assert "restarting the worker" in worker.said()
