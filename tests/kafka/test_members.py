"""A group's only member, run in this process so that a test can stop it at a chosen step."""

import threading
from contextlib import contextmanager

import pytest

from kafka_cheap import cheap_models
from kafka_processes import free_port, until
from rehear import BehindError, ModelError, Policy, Turn, UnreachableError
from rehear.api import calls
from rehear.routing.settings import GroupSettings
from rehear.runtime.generations import rules_for
from rehear.runtime.kafka import generations
from rehear.runtime.kafka.runtime import KafkaRuntime
from rehear.settings import Settings
from rehear.wiring.group import in_group
from rehear_streams.models import factory
from rehear_streams.runtime.generation_registry import GenerationRegistry
from rehear_streams.runtime.kafka import replay_orders
from rehear_streams.runtime.kafka.following_log import FollowingLog
from rehear_streams.runtime.kafka.records import Partition, Record

IN_0, IN_1 = "bob", "alice"
"""A space in each of the two partitions."""


@pytest.fixture
def member(deployment, tmp_path, monkeypatch):
    monkeypatch.setattr(factory, "models_for", cheap_models)

    @contextmanager
    def running(name="a"):
        settings = Settings.load(data=tmp_path / name, timeout=200)
        place = GroupSettings("main", f"http://127.0.0.1:{free_port()}")
        with in_group(settings, deployment.settings, place) as router, router.holdings:
            until(lambda: router.holdings.partitions() == [0, 1])
            yield router

    return running


def record(router, *spaces):
    router.run(calls.RecordCall(turns=[Turn(space=each, text="I keep bees.") for each in spaces]))


def test_a_mirror_that_has_yet_to_read_an_erasure_shows_nothing(deployment, member, monkeypatch):
    deployment.worker().joined()
    secret = Turn(space=IN_0, id="t", text="My safe word is zqxsecret.")
    briefs = [
        calls.BriefCall(space=IN_0, core=True),
        calls.BriefCall(space=IN_1, also=[IN_0], query=secret.text),
    ]
    with member("old") as router:
        router.run(calls.RememberCall(turn=secret, statement={"pinned": True}))
        assert ["zqxsecret" in router.run(each).text for each in briefs] == [True, True]
    with member("new") as router:
        router.run(calls.EraseCall(space=IN_0, turn_id="t"))

    start = FollowingLog.start
    monkeypatch.setattr(FollowingLog, "start", lambda log: log.layout.only == 0 or start(log))
    with member("old") as router:
        answers = [router.run(each, timeout=1) for each in briefs]
    assert [(each.behind, each.items) for each in answers] == [(True, [])] * 2


def test_a_sync_that_waits_for_admit_lets_its_partition_go(deployment, member, monkeypatch):
    deployment.publish([{"space": IN_0, "text": "No worker admits this."}])
    wait, waiting, errors = KafkaRuntime.await_admission, threading.Event(), []

    def await_admission(runtime, deadline):
        if threading.current_thread() is syncing:
            waiting.set()
        wait(runtime, deadline)

    def sync():
        with pytest.raises(UnreachableError) as raised:
            engine.run(calls.SyncCall(timeout=60))
        errors.append(raised.value.__context__)

    syncing = threading.Thread(target=sync)
    monkeypatch.setattr(KafkaRuntime, "await_admission", await_admission)
    with member() as router:
        engine = router.holdings.engine(0)
        syncing.start()
        until(waiting.is_set)
    syncing.join()
    assert ["is stopping" in str(error) for error in errors] == [True]


def test_a_replay_waits_while_the_workers_are_at_other_partitions(deployment, member, monkeypatch):
    looks = []

    def work_on_partition_1_for_a_while(*_):
        looks.append(None)
        if len(looks) <= 3:
            deployment.broker.publish({Partition("decisions", 1): [Record(b"key", None)]})

    monkeypatch.setattr(generations, "_STALL_SECONDS", 0)
    monkeypatch.setattr(generations, "_PROGRESS_SECONDS", 0)
    monkeypatch.setattr(replay_orders, "failure_of", work_on_partition_1_for_a_while)
    with member() as router:
        record(router, IN_0)
        number = GenerationRegistry(router.log).add(rules_for(Policy()))
        with pytest.raises(BehindError, match="decided nothing"):
            router.holdings.engine(0).run(calls.DiffCall(generation=number))
    assert len(looks) == 4


def test_a_partition_that_goes_does_not_close_the_others_llm(member):
    policy = Policy(extractor={"url": f"http://127.0.0.1:{free_port()}/v1", "model": "m"})
    with member() as router:
        record(router, IN_0, IN_1)
        number = GenerationRegistry(router.log).add(rules_for(policy))
        for partition, space in enumerate((IN_0, IN_1)):
            engine = router.holdings.engine(partition)
            check = {"space": space, "query": "bees", "has": "bees"}
            with pytest.raises(ModelError, match="cannot connect"):
                engine.run(calls.EvaluateCall(checks=[check], generation=number))
            engine.close()
