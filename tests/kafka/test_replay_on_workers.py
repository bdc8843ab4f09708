"""Workers run a replay, and the feed is the same on every service. They share a deployment."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from following import Follower
from kafka_cluster import CHEAP, Deployment
from kafka_processes import free_port, until
from rehear import ModelError, NotFoundError, Policy, Rehear

DENYING = Policy(trust={"deny_sources": ["web:*"]})
SPACES = [f"space-{number}" for number in range(8)]


@pytest.fixture(scope="module")
def cluster(kafka, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replays")
    with Deployment(kafka.address, folder, CHEAP, 2, REHEAR_KAFKA_SESSION_TIMEOUT="3") as log:
        log.worker("--stage=admit", "--stage=extract")
        log.decider, services = log.worker("--stage=decide"), [log.service(), log.service()]
        with Rehear(services[0].ready().url) as log.one, Rehear(services[1].ready().url) as log.two:
            log.decider.joined()
            for space in SPACES:
                log.one.remember(space, "Oslo", key="city")
                log.one.remember(space, "Lima", key="city", source="web:x")
            yield log


@pytest.fixture
def one(cluster):
    yield cluster.one
    cluster.one.promote(1)
    for generation in cluster.one.generations()[1:]:
        cluster.one.drop(generation.number)


def test_a_replay_waits_for_a_worker_and_shows_each_partition(cluster, one):
    def unfinished():
        return next((each for each in cluster.two.generations() if not each.complete), None)

    cluster.decider.end()
    with ThreadPoolExecutor(2) as threads:
        abandoned = threads.submit(one.replay)
        one.drop(until(unfinished).number)
        with pytest.raises(NotFoundError, match="no generation"):
            abandoned.result()

        replaying = threads.submit(one.replay, DENYING)
        until(unfinished)
        with pytest.raises(TimeoutError):
            replaying.result(2)
        waiting = unfinished()
        cluster.decider = cluster.worker("--stage=decide")
        replay = replaying.result()

    assert (waiting.pending, sum(waiting.pending_by_partition.values())) == (16, 16)
    assert sorted(d.space for d in replay.removed) == SPACES
    assert one.generations()[-1].pending_by_partition == {0: 0, 1: 0}


def test_workers_run_a_replays_own_models_and_live_turns_go_on_if_those_fail(cluster, one):
    unreachable = Policy(extractor={"url": f"http://127.0.0.1:{free_port()}/v1", "model": "m"})
    one.record("talk", "I keep bees.")

    with pytest.raises(ModelError, match=r"a worker gave up on .* extract failed"):
        one.replay(unreachable)

    assert one.remember("talk", "Rex", key="dog").status == "active"
    # The stand-in embedder ignores the name, but a new name has all turns extracted again.
    replay = one.replay(model="another")
    assert (replay.added, replay.removed, replay.changed) == ([], [], [])


def test_a_consumer_may_change_services_at_every_page(cluster, one):
    follower, two = Follower(SPACES[0]), cluster.two
    assert one.changes(SPACES[0]) == two.changes(SPACES[0])

    def follow():
        known = len(follower.seen)
        while follower.read(one, limit=1).more:
            follower.read(two, limit=1)
        assert follower.catch_up(two) == []
        return [change.type for change in follower.seen[known:]]

    assert follow() == ["added", "superseded", "added"]
    replay = one.replay(DENYING)
    rex = one.remember(SPACES[0], "Rex", key="dog")
    assert follow() == ["added"]
    two.erase(SPACES[0], turn_id=rex.turn_ids[0])
    assert follow() == ["removed"]
    two.promote(replay.generation)
    assert follow() == ["added", "removed"]
    assert "Rex" not in one.changes(SPACES[0]).model_dump_json()
