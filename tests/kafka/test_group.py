"""Two members of a group, beside a service that holds everything and gives the right answers."""

import base64
import io
import signal
from itertools import count, islice

import pyarrow.parquet as pq
import pytest

from following import Follower
from kafka.test_erasure import holding
from kafka.test_keys import rehear
from kafka_cluster import Deployment, balanced, held_by
from kafka_processes import until
from rehear import Rehear
from rehear_streams.runtime.kafka.records import partition_of
from services.http.serving import bearer
from services.http.test_change_stream import stream

PARTITIONS = 2
ADMIN = "a" * 32


def space_in(partition, name):
    names = (f"{name}{number}" for number in count())
    return next(each for each in names if partition_of(each, PARTITIONS) == partition)


def space_of(member, name):
    [partition] = held_by(member)
    return space_in(partition, name)


def remember(service, space, text, **turn):
    return service.call("remember", turn={"space": space, "text": text, **turn})


def key_for(group, *words):
    variables = group.variables | {"REHEAR_DATA": None}
    return bearer(rehear("keys", "create", "--access", "write", *words, env=variables)["key"])


@pytest.fixture(scope="module")
def group(kafka, tmp_path_factory):
    folder = tmp_path_factory.mktemp("group")
    variables = {"REHEAR_ADMIN_KEY": ADMIN, "REHEAR_TIMEOUT": "200"}
    with Deployment(kafka.address, folder, partitions=PARTITIONS, **variables) as group:
        worker, group.whole = group.worker(), group.service()
        group.members = balanced([group.member("a"), group.member("b")], PARTITIONS)
        worker.joined(), group.whole.ready()
        group.spaces = [space_of(member, "home") for member in group.members]
        for space, word in zip(group.spaces, ("zqxalpha", "zqxbeta"), strict=True):
            remember(group.whole, space, f"My locker code is {word}.", metadata={"floor": 3})
            remember(group.whole, space, f"I keep bees near {word}.")
        yield group


def test_each_member_stores_only_its_own_partitions(group):
    first, second = group.members
    first.call("sync")
    found = [[bool(holding(w, m.data)) for w in ("zqxalpha", "zqxbeta")] for m in (first, second)]
    assert found == [[True, False], [False, True]]


def test_any_member_answers_as_a_service_that_holds_everything(group):
    one, other = group.spaces
    asked = {"query": "What is my locker code?", "as_of": "2100-01-01"}
    checks = [{"space": space, "has": "zqxbeta", **asked} for space in (other, one, other)]
    questions = [
        ("memories", {"space": other}),
        ("brief", {"space": one, "also": [other], "core": True, **asked}),
        ("search", {"space": other, "also": [one], "explain": True, **asked}),
        ("turns", {}),
        ("evaluate", {"checks": checks}),
        ("generations", {}),
        ("status", {}),
    ]

    def answers(service):
        service.call("sync")
        found = {name: service.call(name, **body) for name, body in questions}
        del found["brief"]["id"], found["status"]["lag"]
        return found

    right = answers(group.whole)
    assert {item["space"] for item in right["brief"]["items"]} == {one, other}
    assert [bool(each["faults"]) for each in right["evaluate"]["verdicts"]] == [False, True, False]
    for member in group.members:
        assert answers(member) == right


def test_a_query_joins_and_sorts_across_members_and_keeps_its_types(group):
    query = """SELECT t.space, t.metadata.floor AS floor, t."at", m.turn_ids,
        count(*) OVER () AS n FROM turns t JOIN memories m ON m.turn_ids[1] = t.id
        WHERE t.space LIKE 'home%' ORDER BY t."at" DESC"""
    with (
        Rehear(group.whole.url, api_key=ADMIN) as whole,
        Rehear(group.members[0].url, api_key=ADMIN) as member,
    ):
        rows = member.sql(query)
        assert rows == whole.sql(query)
        assert [row["n"] for row in rows] == [4] * 4
        [first] = member.sql('SELECT min("at") AS first FROM turns', space=group.spaces[1])
        assert first["first"] == rows[1]["at"]


def test_exports_hold_every_members_spaces(group):
    member, events, cursor = group.members[1], [], None
    while True:
        page = member.call("events", cursor=cursor)
        events += page["events"]
        if not (cursor := page["cursor"]):
            break
    assert sorted(events, key=lambda event: event["space"]) == group.whole.call("events")["events"]
    file = base64.urlsafe_b64decode(member.call("parquet", view="turns")["content"])
    ids = pq.read_table(io.BytesIO(file))["id"].to_pylist()
    assert sorted(ids) == sorted(event["origin"]["id"] for event in events)


def test_a_write_to_one_member_is_read_at_once_from_the_other(group):
    first, second = group.members
    near, far = (space_of(member, "notes") for member in group.members)
    said = [(far, "1", "Ferries leave at noon."), (near, "2", "Trams stop at ten.")]
    turns = [{"space": space, "id": id_, "text": text} for space, id_, text in said]
    assert first.call("record", turns=turns)["ids"] == ["1", "2"]
    brief = second.call("brief", space=near, also=[far], query="Ferries leave at noon.")
    assert "Ferries" in brief["text"]
    assert "Ferries" in first.call("served", space=far, brief_id=brief["id"])["text"]

    again = second.call("record", turns=[turns[0], turns[1] | {"text": "Trams never stop."}])
    assert (again["duplicates"], again["conflicts"]) == (["1"], ["2"])
    missing = first.http.post("/v1/why", json={"space": far, "turn_id": "none"})
    assert (missing.status_code, missing.json()["error"]) == (404, "NotFoundError")


def test_a_forwarded_call_keeps_the_limits_of_its_key(group):
    member = group.members[0]
    near, far = (space_of(each, "acme:") for each in group.members)
    key = key_for(group, "--space-prefix", "acme:", "--role", "assistant", "--space-quota", 1)

    def post(path, **body):
        return member.http.post(path, json=body, headers=key)

    assert post("/v1/record", turns=[{"space": far, "text": "Found it."}]).is_success
    refused = post("/v1/record", turns=[{"space": s, "text": "More."} for s in (near, far)])
    assert refused.status_code == 429
    assert int(refused.headers["Retry-After"]) > 3600
    rows = post("/v1/sql", query="SELECT space, role FROM turns").json()
    assert rows == [{"space": far, "role": "assistant"}]
    assert list(post("/v1/status").json()["spaces"]) == [far]
    assert post("/v1/brief", space=far, also=group.spaces[1:]).status_code == 403
    for headers in (key, bearer(ADMIN)):
        assert member.http.post("/group/0/status", headers=headers).status_code == 401


def test_mcp_and_mem0_reach_another_members_space(group):
    member, space = group.members[0], group.spaces[1]
    search = {"name": "search", "arguments": {"query": "My locker code"}}
    answer = member.http.post(
        f"/mcp?space={space}",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": search},
        headers={"Accept": "application/json, text/event-stream"},
    )
    assert "zqxbeta" in answer.text
    listed = member.http.post("/mem0/v3/memories/", json={"filters": {"user_id": space}})
    assert "zqxbeta" in listed.text


def test_metrics_count_each_turn_on_one_member(group):
    def turns(service):
        lines = service.http.get("/metrics").text.splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith("rehear_turns "))

    group.members[0].call("sync"), group.whole.call("sync")
    counts = [turns(member) for member in group.members]
    assert all(counts)
    assert sum(counts) == turns(group.whole)


def test_the_feed_and_its_stream_are_the_same_through_any_member(group):
    near, far = group.members
    space = space_of(far, "feed")

    def say(member, city):
        member.call("remember", turn={"space": space, "text": city}, statement={"key": "city"})

    say(near, "Oslo")
    with stream(near, ADMIN, space=space) as forwarded, stream(far, ADMIN, space=space) as own:
        say(far, "Lima")
        events = list(islice(forwarded, 3))
        assert events == list(islice(own, 3))
    assert [kind for kind, _, _ in events] == ["added", "superseded", "added"]

    rest = group.whole.call("changes", space=space, after=events[0][1])
    assert rest["changes"] == [data for _, _, data in events[1:]]
    assert near.call("changes", space=space, after=events[0][1]) == rest


def test_a_replay_makes_one_generation_for_the_whole_group(group):
    first, second = group.members
    for space in group.spaces:
        remember(first, space, "The gate is painted teal.", source="rumour")
    replay = first.call("replay", policy={"trust": {"deny_sources": ["rumour"]}})
    assert {each["space"] for each in replay["removed"]} == set(group.spaces)
    assert [each["number"] for each in second.call("generations")] == [1, replay["generation"]]

    remember(first, group.spaces[1], "The gate is locked.")
    waiting = first.call("generations")[1]
    assert (waiting["pending"], waiting["pending_by_partition"]) == (
        1,
        {str(n): int(n == partition_of(group.spaces[1], PARTITIONS)) for n in range(PARTITIONS)},
    )

    def compared(service, **options):
        query = """SELECT space, text FROM differences WHERE memory_id NOTNULL UNION ALL
            SELECT space, metadata.floor::TEXT FROM other.turns WHERE metadata.floor NOTNULL"""
        rows = service.call("sql", query=query, compare=replay["generation"], **options)
        return sorted(tuple(row.values()) for row in rows)

    right = [(s, text) for s in sorted(group.spaces) for text in ("3", "The gate is painted teal.")]
    assert compared(first) == compared(group.whole) == right
    assert compared(second, space=right[0][0]) == right[:2]
    key = key_for(group, "--space", group.spaces[0], "--space-prefix", "nobody")
    body = {"query": "SELECT DISTINCT space FROM differences", "compare": replay["generation"]}
    assert second.http.post("/v1/sql", json=body, headers=key).json() == [
        {"space": group.spaces[0]}
    ]

    def believed():
        return ["teal" in str(first.call("memories", space=space)) for space in group.spaces]

    assert second.call("promote", generation=replay["generation"])["live"]
    assert believed() == [False, False]
    first.call("rollback")
    assert believed() == [True, True]
    second.call("drop", generation=replay["generation"])


def test_a_partition_moves_with_no_wrong_answer_and_leaves_no_text(group):
    stays, goes = group.members
    space = space_of(goes, "moving")
    remember(stays, space, "My safe word is zqxsecret.", id="secret")
    remember(stays, space, "My cat is called zqxkept.")
    stays.call("sync")
    assert holding("zqxsecret", goes.data)
    follower = Follower(space)
    with Rehear(stays.url, api_key=ADMIN) as memory:
        follower.catch_up(memory)
    right = group.whole.call("brief", space=space)
    assert right["found"]

    def hurried(name, **body):
        return stays.http.post(f"/v1/{name}", json=body, headers={"Rehear-Timeout": "0"})

    def answered():
        brief = hurried("brief", space=space).json()
        assert brief["behind"] or brief["text"] == right["text"]
        status = hurried("status")
        assert status.status_code == 503 or status.json()["spaces"][space]["turns"] == 2
        return not brief["behind"] and status.is_success

    goes.end()
    assert hurried("brief", space=space).json()["behind"]
    assert hurried("brief", space=group.spaces[0], also=[space]).json()["behind"]
    assert hurried("memories", space=space).json()["error"] == "BehindError"
    until(answered, pause=0.2)

    def state_of_the_absent():
        stores = stays.call("verify", space=space, erasure_id=erasure)["stores"]
        return {each["state"] for each in stores if str(goes.data) in each["instance"]}

    erasure = stays.call("erase", space=space, turn_id="secret")["id"]
    assert state_of_the_absent() == {"pending"}
    with Rehear(stays.url, api_key=ADMIN) as memory:
        assert [kind for kind, _ in follower.catch_up(memory)] == ["removed"]

    # It gets back the partition that it still has, which the other then deletes.
    goes = group.member(goes.name, goes.port)
    balanced([stays, goes], PARTITIONS)
    assert not holding("zqxkept", stays.data)
    assert state_of_the_absent() == {"erased"}
    assert not holding("zqxsecret", stays.data, goes.data)

    # A call that is under way when its owner freezes is sent again to the next owner.
    goes.send(signal.SIGSTOP)
    assert "zqxkept" in str(stays.call("memories", space=space))
    goes.send(signal.SIGCONT)
    assert "zqxkept" in str(goes.call("memories", space=space))
    for member in (goes, stays):
        member.send(signal.SIGTERM)
        assert member.wait() == 0, member.said()
