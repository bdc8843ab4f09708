"""mem0's own clients against a real service."""

import subprocess

import pytest

from rehear import Rehear
from services.integrations.examples import PASSWORD, code_in, files_holding

pytestmark = pytest.mark.slow

LEEDS, DOG, BEES = "I live in Leeds.", "I have a dog called Biscuit.", "I keep bees."


def texts(page):
    return [memory["memory"] for memory in page["results"]]


def listed(client, **filters):
    return texts(client.get_all(filters=filters))


def stated(client, text, **options):
    return client.add(text, infer=False, **options)["results"][0]["id"]


@pytest.mark.parametrize("kind", ["sync", "async"])
def test_a_memory_keeps_its_id_and_labels_from_add_to_delete(client_with, service, user, kind):
    client, ids = (
        client_with(service.key(), kind),
        {"user_id": user, "agent_id": "A*", "run_id": "r"},
    )
    talk = [{"role": "user", "content": LEEDS}, {"role": "assistant", "content": "Noted."}]

    [added] = client.add(talk, metadata={"topic": "home"}, **ids)["results"]

    key = added["id"]
    assert added == {"id": key, "memory": LEEDS, "event": "ADD"}
    first = client.get(key)
    assert first.items() >= {**ids, "memory": LEEDS, "metadata": {"topic": "home"}}.items()
    client.update(key, text="I live in York.")
    client.update(key, metadata={"topic": "city"})
    client.update(key, text="I live in Hull.")
    last = client.get(key)
    assert last["updated_at"] > first["updated_at"]
    changed = {"memory": "I live in Hull.", "metadata": {"topic": "city"}}
    assert last == first | changed | {"updated_at": last["updated_at"]}
    [found] = client.search("Where do I live?", filters=ids)["results"]
    assert 0 < found.pop("score") < 1
    assert [found] == client.get_all(filters={"user_id": user})["results"] == [last]
    client.delete(key)
    assert listed(client, user_id=user) == []
    assert client.search("Where do I live?", filters=ids) == {"results": []}
    for method in (client.get, client.delete):
        with pytest.raises(RuntimeError, match=r"MemoryNotFoundError.* is forgotten"):
            method(key)
    assert [
        (row["event"], row["old_memory"], row["new_memory"]) for row in client.history(key)
    ] == [
        ("ADD", None, LEEDS),
        ("UPDATE", LEEDS, "I live in York."),
        ("UPDATE", "I live in York.", "I live in York."),
        ("UPDATE", "I live in York.", "I live in Hull."),
        ("DELETE", "I live in Hull.", None),
    ]
    client.add(talk, **ids)
    assert listed(client, user_id=user) == [LEEDS]
    client.delete_all(user_id=user)
    assert listed(client, user_id=user) == []


def test_filters_and_pages_reach_across_users_agents_and_runs(client, user):
    other, agent, run = f"{user}2", f"{user}-agent", f"{user}-run"
    stated(client, LEEDS, user_id=user, agent_id=agent, metadata={"n": 1}, timestamp=1772452800)
    stated(client, DOG, filters={"user_id": user, "run_id": run}, metadata={"n": 2})
    stated(client, BEES, user_id=other, agent_id=agent, run_id=run)
    own = stated(client, "The office opens at nine.", agent_id=agent)

    assert listed(client, user_id=user) == [LEEDS, DOG]
    assert listed(client, run_id=run) == [DOG, BEES]
    assert listed(client, AND=[{"agent_id": agent}, {"run_id": run}]) == [BEES]
    assert listed(client, user_id={"in": [user, other]}, metadata={"n": {"gt": 1}}) == [DOG]
    assert texts(client.get_all(filters={"user_id": user}, end_date="2026-03-02")) == [LEEDS]
    assert (client.get(own)["user_id"], client.get(own)["agent_id"]) == (None, agent)
    assert texts(client.search("my dog", filters={"run_id": run}, top_k=1)) == [DOG]
    assert DOG not in texts(client.search("my dog", filters={"user_id": user}, metadata={"n": 1}))
    assert texts(client.search("my dog", filters={"user_id": user}, threshold=1)) == []
    either = {"OR": [{"user_id": user}, {"agent_id": agent}]}
    pages = [client.get_all(filters=either, page=page, page_size=3) for page in (1, 2, 3)]
    assert [
        (p["count"], len(p["results"]), bool(p["next"]), bool(p["previous"])) for p in pages
    ] == [
        (4, 3, True, False),
        (4, 1, False, True),
        (4, 0, False, True),
    ]
    assert texts(pages[0]) + texts(pages[1]) == listed(client, **either)


def test_delete_all_takes_only_what_it_names(client, user):
    agent = f"{user}-agent"
    client.update(stated(client, "I play chess.", user_id=user, run_id="r1"), text="I play go.")
    for run in ("r1", "r2"):
        stated(client, LEEDS, user_id=user, run_id=run)
    stated(client, DOG, user_id=user, agent_id=agent)
    stated(client, BEES, user_id=user, metadata={"topic": "hobby"})

    client.delete_all(user_id=user, run_id="r1")
    assert listed(client, user_id=user) == [LEEDS, DOG, BEES]
    assert listed(client, user_id=user, run_id="r1") == []
    client.delete_all(agent_id=agent)
    assert listed(client, user_id=user) == [LEEDS, BEES]
    client.delete_all(filters={"user_id": user, "metadata": {"topic": "hobby"}})
    assert listed(client, user_id=user) == [LEEDS]


def test_add_says_what_it_has_added_replaced_and_restated(client, user):
    def events(role):
        added = client.add({"role": role, "content": text}, user_id=user, infer=False)
        return [(each["event"], each["id"]) for each in added["results"]]

    text = "The ferry to Aran leaves at nine."
    [(first, assistants)] = events("assistant")
    (second, users), replaced = events("user")

    assert (first, second, replaced) == ("ADD", "ADD", ("DELETE", assistants))
    assert events("user") == [("NONE", users)]


def test_a_replaced_memory_is_gone_and_delete_linked_forgets_it(client, service, admin, user):
    with Rehear(service.url, api_key=admin) as memory:
        memory.remember(user, "Leeds", key="home")
        [old] = client.get_all(filters={"user_id": user})["results"]
        memory.remember(user, "York", key="home")
        [new] = client.get_all(filters={"user_id": user})["results"]

        assert [row["event"] for row in client.history(old["id"])] == ["ADD", "DELETE"]
        client.delete(new["id"], delete_linked=True)

        assert [each.status for each in memory.memories(user, status=None)] == ["forgotten"] * 2


IMAGE = [{"role": "user", "content": {"type": "image_url", "image_url": {"url": "data:,"}}}]


@pytest.mark.parametrize(
    ("call", "fault"),
    [
        (lambda c, u: c.add(DOG), "give at least one"),
        (lambda c, u: c.add(DOG, user_id=u, enable_graph=True), "enable_graph: Rehear does not"),
        (lambda c, u: c.add(DOG, filters={"user_id": u, "app_id": "a"}), "app_id: Rehear does not"),
        (lambda c, u: c.add(DOG, user_id=u, metadata={"mem0": 1}), "is Rehear's own"),
        (lambda c, u: c.add(IMAGE, user_id=u), "reads only text"),
        (lambda c, u: c.add({"role": "system", "content": DOG}, user_id=u), "hold no text"),
        (lambda c, u: c.search("dog", filters={"user_id": u}, rerank=True), "rerank"),
        (lambda c, u: c.get_all(filters={"user_id": "*"}), "must name a user_id"),
        (lambda c, u: c.get_all(filters={"user_id": u}, page=0), "page"),
        (lambda c, u: c.update("any", expiration_date="2030-01-01"), "expiration_date: Rehear"),
        (lambda c, u: c.delete_all(), "must name a user_id"),
        (lambda c, u: c.delete_all(user_id=u, app_id="a"), "app_id: Rehear does not"),
        (lambda c, u: c.delete_all(user_id=["x", u]), "given twice"),
        (lambda c, u: c.delete(""), "does not support this method"),
        (lambda c, u: c.delete_users(user_id=u), "does not support this method"),
        (lambda c, u: c.batch_delete([]), "does not support this method"),
        (lambda c, u: c.reset(), "does not support this method"),
    ],
)
def test_what_is_not_supported_is_an_error_and_changes_nothing(client, user, call, fault):
    stated(client, LEEDS, user_id=user)

    with pytest.raises(RuntimeError, match=f"ValidationError.*{fault}"):
        call(client, user)

    assert listed(client, user_id=user) == [LEEDS]


def test_an_id_from_elsewhere_is_not_found(client):
    for key in ("a1b2c3d4-0001", "m_0.YQ", "m_0.é"):
        with pytest.raises(RuntimeError, match="MemoryNotFoundError"):
            client.get(key)


def test_every_method_goes_by_the_keys_grant(client, client_with, service, user):
    agent = f"{user}-agent"
    key = stated(client, LEEDS, user_id=user, agent_id=agent)
    reads = [
        lambda c: c.get(key),
        lambda c: c.history(key),
        lambda c: c.get_all(filters={"user_id": user}),
        lambda c: c.search("Leeds", filters={"user_id": user}),
    ]
    writes = [
        lambda c: c.add(DOG, user_id=user),
        lambda c: c.add(DOG, user_id=user, infer=False),
        lambda c: c.update(key, text=DOG),
        lambda c: c.update(key, metadata={"a": 1}),
        lambda c: c.delete(key),
        lambda c: c.delete_all(user_id=user),
    ]
    before = client.get(key)
    stranger = client_with(service.key(spaces=("another",)))
    reader, capped = client_with(service.key("read")), client_with(service.key(role="assistant"))

    for refused, calls in (stranger, reads + writes), (reader, writes), (capped, writes):
        for call in calls:
            with pytest.raises(RuntimeError, match=r"AuthenticationError.*(key|an assistant may)"):
                call(refused)

    assert all(read(reader) for read in reads)
    assert listed(stranger, agent_id=agent) == []
    stranger.delete_all(agent_id=agent)
    assert client.get_all(filters={"user_id": user})["results"] == [before]
    for kind in ("sync", "async"):
        with pytest.raises(RuntimeError, match="API key is unknown"):
            client_with("m0-unknown", kind).get(key)


def test_a_keys_rate_limit_quota_and_prefix_hold(client, client_with, service, user):
    agent = f"{user}-agent"
    for space in (f"{user}:own", f"other:{user}"):
        stated(client, LEEDS, user_id=space, agent_id=agent)
    prefixed = client_with(service.key(spaces=(), space_prefixes=(f"{user}:",)))
    rationed = client_with(service.key(space_quota=1))

    found = prefixed.get_all(filters={"agent_id": agent})["results"]

    assert [each["user_id"] for each in found] == [f"{user}:own"]
    for infer in (True, False):
        with pytest.raises(RuntimeError, match=r"RateLimitError.*quota"):
            rationed.add(DOG, user_id=f"{user}:own", infer=infer)
    # The client's opening ping takes the minute's one request.
    with pytest.raises(RuntimeError, match=r"RateLimitError.*requests a minute"):
        client_with(service.key(rate_limit=1)).get(found[0]["id"])


def test_the_services_own_checks_and_metrics_cover_these_routes(service, admin):
    path, key = "/mem0/v3/memories/add/", {"Authorization": f"Token {admin}"}

    answers = [
        service.http.post(path, json={}),
        service.http.post(path, json={}, headers=key | {"Origin": "https://example.com"}),
        service.http.post(path, content=b" " * (9 << 20), headers=key),
        service.http.post(path, content=b"[", headers=key),
        service.http.post("/v1/status", headers=key),
    ]

    assert [answer.status_code for answer in answers] == [401, 403, 413, 400, 401]
    assert all(answer.json()["detail"] for answer in answers[:-1])
    metrics = service.http.get("/metrics", headers={"Authorization": f"Bearer {admin}"})
    assert 'rehear_calls_total{call="mem0_add",code="400"}' in metrics.text


def test_memories_are_redacted_audited_replayed_and_erased(client, service, admin, folder, user):
    key = stated(client, f"My password is {PASSWORD}", user_id=user, metadata={"secret": PASSWORD})
    client.update(key, text="I live on Kestrel Lane.", metadata={"token": PASSWORD})

    with Rehear(service.url, api_key=admin) as memory:
        memory.promote(memory.replay().generation)

        assert client.get(key)["metadata"] == {"token": "[redacted]"}
        assert client.history(key)[0]["new_memory"] == "My password is [redacted]"
        assert files_holding(folder, PASSWORD) == []
        assert memory.sql("SELECT count(*) AS n FROM turns", space=user) == [{"n": 3}]
        assert files_holding(folder, "Kestrel")
        assert memory.erase(user, everything=True).state == "erased"
    assert listed(client, user_id=user) == []
    assert files_holding(folder, "Kestrel") == []


def test_the_manuals_example_runs(python, variables, service):
    [code] = code_in("mem0.md", "python")
    command = [python, "-c", code.replace("http://127.0.0.1:8377", service.url)]
    keyed = variables | {"MEM0_API_KEY": service.key()}

    assert subprocess.check_output(command, env=keyed, text=True) == "I am allergic to sesame.\n"
