import pytest

from rehear import InvalidInputError

VIEWS = ["turns", "candidates", "decisions", "memories", "provenance", "briefs"]


def test_every_view_has_the_spaces_rows(memory, space):
    for name in (space, space + "2"):
        memory.record(name, "I keep bees.")
        memory.brief(name, "bees")
    query = " UNION ALL ".join(f"SELECT '{view}' AS v, space FROM {view}" for view in VIEWS)

    rows = memory.sql(query, space=space)

    assert sorted((row["v"], row["space"]) for row in rows) == sorted((v, space) for v in VIEWS)


def test_a_served_brief_is_kept_as_it_was_served(memory, space):
    memory.record(space, "I keep bees.")
    brief = memory.brief(space, "bees")

    rows = memory.sql("SELECT id, text, memory_ids FROM briefs", space=space)

    assert rows == [{"id": brief.id, "text": brief.text, "memory_ids": [brief.items[0].memory_id]}]


def test_columns_of_one_name_are_all_kept(memory):
    assert memory.sql("SELECT 1 AS a, 2 AS a") == [{"a": 1, "a_1": 2}]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM turns",
        "SELECT 1; SELECT 2",
        "SELECT * FROM audit.store.events",
        "SELEC 1",
    ],
)
def test_only_one_read_of_the_views_is_allowed(memory, space, query):
    with pytest.raises(InvalidInputError, match=r"^query: "):
        memory.sql(query, space=space)
