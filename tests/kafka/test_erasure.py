"""Erasure on a broker that really compacts."""

import json
import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path

import pytest
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from click.testing import CliRunner

from kafka_cluster import CHEAP, Deployment, conversation, state_of
from kafka_processes import until
from rehear.cli.main import main
from rehear_streams.runtime.kafka.broker import Broker
from rehear_streams.runtime.kafka.dead_letters import DeadLetters
from rehear_streams.runtime.kafka.mirror import Mirror
from rehear_streams.runtime.kafka.partition_reader import RecordRange, read
from rehear_streams.runtime.kafka.records import Partition
from rehear_streams.runtime.kafka.settings import KafkaSettings
from rehear_streams.runtime.kafka.topics import BY_SPACE, broker_setting

MARKER, OTHER = "qzxvkjw", "wjkvxzq"


def holding(marker, *folders):
    found = set()
    # Unlike `rglob`, it bears a folder's vanishing meanwhile.
    for parent, _, names in chain.from_iterable(map(os.walk, folders)):
        for path in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                if marker.encode() in path.read_bytes():
                    found.add(path)
    return found


def everything_on(deployment):
    broker, places = deployment.broker, deployment.layout.partitions_of(*BY_SPACE, "notes")
    found = {place: [] for place in places}
    for place, stretch in read(broker, broker.starts(places), broker.ends(places)):
        found[place] += stretch.records
    return found


def test_turns_that_waited_while_their_space_was_erased_do_not_begin_it_again(deployment):
    service = deployment.service().ready()
    old = {"space": "s", "id": "old", "text": "I keep wasps."}
    deployment.publish([old, old | {"role": "keeper"}])
    service.http.headers["Rehear-Timeout"] = "0"
    receipt = service.call("erase", space="s", everything=True)
    del service.http.headers["Rehear-Timeout"]
    new = {"space": "s", "id": "new", "text": "I keep bees."}
    deployment.publish([new, new | {"role": "keeper"}])
    deployment.worker("--data", str(deployment.folder / "far")).joined()
    service.call("sync", timeout=60)
    assert service.call("sql", query="SELECT id FROM turns") == [{"id": "new"}]

    def mirrors():
        stores = service.call("verify", space="s", erasure_id=receipt["id"])["stores"]
        return [store["instance"] for store in stores if store["store"] == "mirror"]

    deployment.processes[-1].end()
    [worker] = mirrors()
    letters = DeadLetters(deployment.broker, deployment.layout)
    until(lambda: len(letters.standing()) < 2, pause=0.2)
    assert [json.loads(dead.value)["id"] for dead in letters.standing().values()] == ["new"]
    assert CliRunner().invoke(main, ["retire", worker], env=deployment.variables).exit_code == 0
    assert mirrors() == []


def test_an_erasure_by_session_or_id_waits_for_the_turns_in_the_topic(deployment):
    deployment.variables["REHEAR_TIMEOUT"] = "240"
    deployment.worker("--stage=extract", "--stage=decide").joined()
    service = deployment.service().ready()
    secret = {"space": "a", "id": "waiting", "session": "private", "text": "I own a quokka."}
    service.call("record", turns=[secret | {"id": "admitted"}])
    service.call("sync")
    others = [{"space": space, "id": "other", "text": "I keep bees."} for space in "ab"]
    deployment.publish([secret, secret | {"space": "b"}, *others])
    targets = [{"space": "a", "session": "private"}, {"space": "b", "turn_id": "waiting"}]

    for target in targets:
        refused = service.http.post("/v1/erase", json=target, headers={"Rehear-Timeout": "0.5"})
        assert (refused.status_code, refused.json().get("error")) == (503, "BehindError")
        assert service.call("erasures", space=target["space"]) == []
    with ThreadPoolExecutor() as callers:
        receipts = callers.map(lambda target: service.call("erase", **target), targets)
        deployment.worker("--stage=admit")

    assert [receipt["turn_ids"] for receipt in receipts] == [["admitted", "waiting"], ["waiting"]]
    service.call("sync")
    assert service.call("sql", query="SELECT id FROM turns") == [{"id": "other"}] * 2
    for space in "ab":
        assert "quokka" not in service.call("brief", space=space, query="What do I own?")["text"]


@contextmanager
def cleaning_often(kafka):
    """Topics that are made meanwhile take this lag from the broker, and keep it."""
    name = "log.cleaner.max.compaction.lag.ms"
    with closing(Broker(KafkaSettings.load(kafka=kafka.address))) as broker:

        def set_lag(milliseconds):
            resource = ConfigResource(ConfigResourceType.BROKER, "1", {name: str(milliseconds)})
            broker.run(broker.admin.alter_configs([resource]))
            until(lambda: broker_setting(broker, name) == milliseconds)

        usual = broker_setting(broker, name)
        set_lag(2000)
        try:
            yield
        finally:
            set_lag(usual)


@pytest.fixture(scope="module")
def erased(kafka, tmp_path_factory):
    """A history with three erasures, seen before them, once they are done, and in between."""
    folder = tmp_path_factory.mktemp("erasure")
    with cleaning_often(kafka):
        log = Deployment(kafka.address, folder / "log", CHEAP, 1, REHEAR_KAFKA_SESSION_TIMEOUT="3")
    with log:
        log.kafka, away = kafka, ("--data", str(folder / "log" / "away"))
        workers = [log.worker("--stage", "decide"), log.worker("--stage=admit", "--stage=extract")]
        service, offline = log.service(), log.service(*away)
        talk = [turn | {"space": "s"} for turn in conversation(20, 1)]
        secret = {"space": "s", "id": "x", "session": "private", "text": f"I own a {MARKER}."}
        asked = secret | {"id": "q", "role": "assistant", "text": f"Do you like {MARKER}?"}
        answer = secret | {"id": "a", "text": "Yes, I do."}
        clash = secret | {"text": f"I sold my {MARKER}."}
        whole = {"space": "gone", "text": f"I own a {OTHER}."}
        log.publish([*talk[:10], secret, secret, asked, answer, clash, *talk[10:], whole])
        log.publish([secret | {"role": "owner"}, whole | {"role": "owner"}, {"space": "s"}])
        service.ready().call("sync", timeout=120)
        service.call("retract", space="s", turn_id="t3")
        service.call("replay")
        service.call("brief", space="s", query=f"Do I own a {MARKER}?")
        service.call("brief", space="gone")
        log.kept_brief = service.call("brief", space="s", query="zebra", budget=0)["id"]
        service.call("sync", timeout=120)
        offline.ready().call("sync", timeout=120)
        offline.end()
        # The cleaner cannot yet have taken anything: no tombstone exists.
        log.before = holding(MARKER, kafka.folder, log.folder)
        log.uncompacted = everything_on(log)

        log.receipts = [
            service.call("erase", space="s", turn_id="x"),
            service.call("erase", space="s", turn_id="q"),
            service.call("erase", space="gone", everything=True),
        ]
        service.call("record", turns=[secret, {"space": "gone", "text": "I keep bees."}])
        # Killed with its tombstones unwritten or half written, and its disk lost.
        service.end()
        shutil.rmtree(next(log.folder.glob("data/mirrors/*/service-1")))
        workers[0].end()
        spare = log.worker("--stage", "decide", "--data", str(folder / "log" / "spare"))
        log.main = log.service().ready()
        spare.joined()

        def pending():
            asked = [{"space": r["space"], "erasure_id": r["id"]} for r in log.receipts]
            stores = [s for each in asked for s in log.main.call("verify", **each)["stores"]]
            return {(s["store"], s["instance"]) for s in stores if s["state"] == "pending"}

        def only_the_absent():
            log.pending_while_away = pending()
            return all("/away/" in instance for _, instance in log.pending_while_away)

        until(only_the_absent, pause=2)
        log.returned = log.service(*away).ready()
        log.left_on_return = holding(MARKER, log.folder / "away")
        until(lambda: not pending(), pause=1)
        yield log


def test_a_marker_is_found_in_every_store_and_then_in_none(erased):
    where = " ".join(map(str, erased.before))
    topics = [f".{topic}-0/" for topic in (*BY_SPACE, "dead-letters")]
    mirrors = ["worker-1/log.sqlite", "worker-2/log.sqlite", "service-1/log.sqlite", "/away/"]
    assert [s for s in [*topics, *mirrors, "/recall/", "/audit/"] if s not in where] == []
    assert [receipt["state"] for receipt in erased.receipts] == ["pending"] * 3
    for marker in (MARKER, OTHER):
        assert holding(marker, erased.kafka.folder, erased.folder) == set()
    # A store may compress its text, so each is asked too.
    assert MARKER not in json.dumps(state_of(erased.main, ["s"]))


def test_an_offline_instance_keeps_the_receipt_pending_and_is_clean_before_it_is_ready(erased):
    assert [store for store, _ in erased.pending_while_away] == ["mirror"]
    assert erased.left_on_return == set()


def test_what_was_not_named_survives(erased):
    assert [
        dead.value for dead in DeadLetters(erased.broker, erased.layout).standing().values()
    ] == ['{"space": "s"}']
    assert erased.main.call("served", space="s", brief_id=erased.kept_brief)
    assert [m["text"] for m in erased.main.call("memories", space="gone")] == ["I keep bees."]
    assert erased.main.call("status")["spaces"]["s"]["turns"] == 21


def test_a_service_built_from_the_compacted_log_agrees_and_refuses_the_turn_again(erased):
    fresh = erased.service().ready()
    assert fresh.call("record", turns=[{"space": "s", "id": "x", "text": "Hi."}])["duplicates"]
    assert state_of(fresh, ["s", "gone"]) == state_of(erased.returned, ["s", "gone"])


def test_mirrors_agree_however_far_compaction_has_come_and_in_whichever_order(erased, tmp_path):
    erased.main.call("sync", timeout=60)
    now = everything_on(erased)
    states = []
    for seed in range(40):
        chance, unread = random.Random(seed), {}
        for place, records in now.items():
            left = {record.offset for record in records}
            removed = [r for r in erased.uncompacted[place] if r.offset not in left]
            lingering = [r for r in removed if seed and chance.random() < seed % 4 / 3]
            unread[place] = sorted(records + lingering, key=lambda record: record.offset)
        with closing(Mirror(tmp_path / f"{seed}.sqlite", "id")) as mirror:
            for _ in range(5000):
                if not (places := [place for place in unread if unread[place]]):
                    break
                place = chance.choice(places)
                some = unread[place][: chance.choice([1, 5, 100])]
                mirror.absorb(place, RecordRange(some, some[-1].offset + 1))
                unread[place] = [r for r in unread[place] if r.offset >= mirror.offset(place)]
            assert not places, f"seed {seed}: records wait for ever"
            states.append([mirror.db.rows(query) for query in TABLES])
        assert MARKER not in repr(states[-1])
        assert states[-1] == states[0], f"seed {seed}"


TABLES = [
    "SELECT space, position, id, type, repeat, body FROM events ORDER BY 1, 2",
    "SELECT space, generation, position, unpacked(body) FROM candidates ORDER BY 1, 2, 3",
    "SELECT space, generation, position, unpacked(body) FROM decisions ORDER BY 1, 2, 3",
    "SELECT body FROM briefs ORDER BY 1",
    "SELECT * FROM heads WHERE position >= 0",
    "SELECT * FROM voids",
]


def test_a_dropped_generation_leaves_the_topics(erased):
    def generations():
        records = everything_on(erased)[Partition("decisions", 0)]
        return {json.loads(record.value)["generation"] for record in records if record.value}

    assert generations() == {1, 2}
    erased.main.call("drop", generation=2)
    until(lambda: generations() == {1}, pause=0.5)
