"""The diff, and a caller's own queries over two generations."""

from random import Random

import pytest

from rehear import InvalidInputError, Policy, Rehear
from rehear_projections import differences
from rehear_projections.audit import gathered
from services.http.serving import service_on_a_thread

DENYING = Policy(trust={"deny_sources": ["web:*"]})


def test_the_diff_lists_exactly_the_memories_that_a_promotion_changes(memory, monkeypatch):
    monkeypatch.setattr(differences, "_RECORDS_PER_QUERY", 60)
    monkeypatch.setattr(differences, "_RECORDS_PER_READ", 7)
    chance, spaces = Random(1), ["a", "b", "c"]
    for _ in range(60):
        space, key = chance.choice(spaces), chance.choice("xy")
        turn = {
            "at": f"2026-01-0{chance.randint(1, 9)}",
            "source": chance.choice(["web:x", "chat"]),
        }
        kept = memory.remember(space, chance.choice(["red", "blue", "grey"]), key=key, **turn)
        if chance.random() < 0.1:
            memory.forget(space, kept.id)

    def standings():
        return {
            m.id: (f"{m.status} {m.kind}", set(m.turn_ids), m.valid_to, m.superseded_by)
            for space in spaces
            for m in memory.memories(space, status=None)
        }

    before, replay = standings(), memory.replay(DENYING)
    memory.promote(replay.generation)
    after = standings()

    found = [*replay.added, *replay.removed, *replay.changed]
    assert {d.memory_id: (d.before, d.after) for d in found if d.memory_id} == {
        id_: (before.get(id_, [None])[0], after.get(id_, [None])[0])
        for id_ in before | after
        if before.get(id_) != after.get(id_)
    }
    assert all((replay.added, replay.removed, replay.changed))


def test_each_difference_gives_its_reason_and_only_the_setting_behind_it(memory):
    for source in ("chat", "chat", "web:x"):
        memory.remember("s", "Oslo", key="city", source=source)
    memory.record("s", "Fog. " * 100, role="tool", source="web:x")
    policy = Policy(trust={"deny_sources": ["web:*"]}, capture={"min_score": 0.01})

    replay = memory.replay(policy)
    memory.promote(replay.generation)
    back = memory.diff(1)

    denied, allowed = (
        '[trust.deny_sources: [] to ["web:*"]]',
        '[trust.deny_sources: ["web:*"] to []]',
    )
    assert [(d.text, d.before, d.after) for d in (*replay.changed, *replay.removed)] == [
        ("Oslo", "active fact", "active fact"),
        ("Oslo", "passage", None),
        ("Fog. " * 40, "passage", None),
    ]
    assert replay.changed[0].reason.startswith("1 of its turns no longer count towards it [")
    assert replay.removed[0].reason == f"the policy denies its source {denied}"
    assert back.added[0].reason.startswith("its source is now allowed")
    assert back.added[0].reason.endswith(allowed)


@pytest.fixture(scope="module")
def tenant(tmp_path_factory):
    """May read the spaces that begin with `mine`. Generation 2 denies a source."""
    with service_on_a_thread(tmp_path_factory.mktemp("compare"), "k" * 32) as service:
        with Rehear(service.url, api_key="k" * 32) as admin:
            for space in ("mine", "theirs"):
                admin.remember(space, "Oslo", key="city", source="web:x")
            admin.replay(DENYING)
        key = service.key("read", spaces=[], space_prefixes=["mine"])
        with Rehear(service.url, api_key=key) as opened:
            yield opened


def test_a_key_compares_only_its_own_spaces_and_sees_no_policy(tenant):
    rows = tenant.sql(
        "SELECT space, reason FROM differences UNION ALL SELECT space, text FROM other.turns"
        " UNION ALL SELECT space, text FROM turns ORDER BY ALL",
        compare=2,
    )

    assert [tuple(row.values()) for row in rows] == [
        ("mine", "Oslo"),
        ("mine", "Oslo"),
        ("mine", "the policy denies its source"),
    ]


def test_a_comparison_runs_in_the_sandbox(tenant, tmp_path):
    (tmp_path / "note.txt").write_text("private")

    with pytest.raises(InvalidInputError, match="disabled"):
        tenant.sql(f"FROM other.turns, read_text('{tmp_path}/note.txt')", compare=2)


def test_a_comparison_of_too_much_is_refused(tenant, monkeypatch):
    monkeypatch.setattr(gathered, "_MAX_BYTES", 100)

    with pytest.raises(InvalidInputError, match="name a space"):
        tenant.sql("FROM other.turns", compare=2)
