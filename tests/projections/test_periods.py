from datetime import UTC, datetime

import pytest

from rehear_projections.recall.periods import period

NOW = datetime(2026, 3, 18, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("query", "first", "after_last"),
    [
        ("What broke on 2025-11-03?", "2025-11-03", "2025-11-04"),
        ("Who rang on the 3rd of Nov, 2024?", "2024-11-03", "2024-11-04"),
        ("Who rang on March 20?", "2025-03-20", "2025-03-21"),
        ("What did I sow in December?", "2025-12-01", "2026-01-01"),
        ("What did I sow in February 2024?", "2024-02-01", "2024-03-01"),
        ("Where was I in 2019?", "2019-01-01", "2020-01-01"),
        ("What did I buy 10 days ago?", "2026-03-08", "2026-03-09"),
        ("What did I buy a couple of weeks ago?", "2026-03-01", "2026-03-08"),
        ("Whom did I see in the past two weeks?", "2026-03-04", "2026-03-19"),
        ("Whom did I see last Friday?", "2026-03-13", "2026-03-14"),
        ("What failed yesterday?", "2026-03-17", "2026-03-18"),
    ],
)
def test_a_query_names_a_period(query, first, after_last):
    named = period(query, NOW)

    days = [datetime.fromtimestamp(time, UTC).date().isoformat() for time in named[:2]]

    assert days == [first, after_last]


@pytest.mark.parametrize("query", ["May I march?", "Port 2048", "on 2025-13-40", "in marble"])
def test_other_words_and_impossible_dates_name_none(query):
    assert period(query, NOW) is None
