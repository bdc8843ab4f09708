from rehear import Policy

NOW = "2026-03-10"
PROJECT = [
    "Always run the linter before you commit.",
    "We decided to use SQLite because the app must work offline.",
    "We tried caching the tiles, but it didn't work.",
    "I still need to write the migration guide.",
    "My laptop is a ThinkPad.",
]


def tell(memory):
    memory.remember("a", "The client is the harbour board.", pin=True, at="2020-01-01")
    for text in PROJECT:
        memory.record("a", text, session="s1", at="2026-03-01")
    memory.record("a", "Why is the chart blank?", session="s2", at="2026-03-09T10:00")
    memory.record("a", "Looking at the axis code.", role="assistant", session="s2", at=NOW)
    memory.record("a", "axis.py: 200 lines", role="tool", session="s2", at=NOW)


def test_a_brief_without_a_query_opens_a_session(memory):
    tell(memory)

    assert memory.brief("a", as_of=NOW).text.splitlines() == [
        "Pinned:",
        "- 2020-01-01 user: The client is the harbour board.",
        "Standing instructions:",
        f"- 2026-03-01 user: {PROJECT[0]}",
        "Recent decisions:",
        f"- 2026-03-01 user: {PROJECT[1]}",
        "Dead ends:",
        f"- 2026-03-01 user: {PROJECT[2]}",
        "Open tasks:",
        f"- 2026-03-01 user: {PROJECT[3]}",
        "Memories:",
        f"- 2026-03-01 user: {PROJECT[4]}",
        "Where the last session stopped:",
        "- 2026-03-09 user: Why is the chart blank?",
        "- 2026-03-10 assistant: Looking at the axis code.",
    ]


def test_each_kind_fades_at_its_own_rate(memory):
    tell(memory)

    a_year_on = memory.brief("a", as_of="2027-03-01").text

    assert [text in a_year_on for text in PROJECT] == [True, True, False, False, True]
    assert PROJECT[3] in memory.brief("a", "migration guide", as_of="2027-03-01").text


def test_many_of_one_kind_do_not_crowd_out_the_others(memory):
    tell(memory)
    for number in range(30):
        memory.record("a", f"Never touch the folder named vault{number}.", at="2026-03-02")

    assert PROJECT[3] in memory.brief("a", as_of=NOW, budget=200).text


def test_of_two_equal_matches_the_fresher_comes_first_unless_the_other_is_pinned(memory):
    def first():
        return memory.search("a", "hives", as_of=NOW)[0].speaker

    old = memory.remember("a", "I inspect my hives.", speaker="Ada", at="2019-01-01")
    memory.remember("a", "I inspect my hives.", speaker="Bo", at="2025-01-01")
    assert first() == "Bo"

    memory.pin("a", old.id)
    assert first() == "Ada"

    memory.promote(memory.replay(Policy(recall={"recency_weight": 0})).generation)
    assert first() == "Bo"
