from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from memhold.engine.ranking.dates import period_of

WEDNESDAY = datetime(2026, 3, 18, 12, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("text", "first", "after_last"),
    [
        ("what broke yesterday?", "2026-03-17", "2026-03-18"),
        ("the day before yesterday", "2026-03-16", "2026-03-17"),
        ("Last week's deploys", "2026-03-09", "2026-03-16"),
        ("this month", "2026-03-01", "2026-04-01"),
        ("last quarter", "2025-10-01", "2026-01-01"),
        ("three days ago", "2026-03-15", "2026-03-16"),
        ("in the last 7 days", "2026-03-11", "2026-03-19"),
        ("in the last week", "2026-03-11", "2026-03-19"),
        ("last Wednesday", "2026-03-11", "2026-03-12"),
        ("on Monday", "2026-03-16", "2026-03-17"),
        ("last weekend", "2026-03-14", "2026-03-16"),
        ("in May 2023", "2023-05-01", "2023-06-01"),
        ("in May", "2025-05-01", "2025-06-01"),
        ("on 8th of May, 2023", "2023-05-08", "2023-05-09"),
        ("Dec. 31, 2023", "2023-12-31", "2024-01-01"),
        ("outage 2026-03-14.", "2026-03-14", "2026-03-15"),
        ("Q2 2025", "2025-04-01", "2025-07-01"),
        ("in 2024", "2024-01-01", "2025-01-01"),
        ("since February", "2026-02-01", "2026-03-18"),
    ],
)
def test_periods(text, first, after_last):
    period = period_of(text, WEDNESDAY, UTC)
    assert [datetime.fromtimestamp(at, UTC).date().isoformat() for at in (period.start, period.end)] == [
        first,
        after_last,
    ]


@pytest.mark.parametrize(
    "text", ["may I deploy", "port 2049", "2026-13-45", "release-2026-03", "date.today()", "only 2 may run", "marching"]
)
def test_other_words_and_numbers_are_no_period(text):
    assert period_of(text, WEDNESDAY, UTC) is None


def test_a_day_is_as_long_as_the_zone_makes_it():
    period = period_of("2026-03-08", WEDNESDAY, ZoneInfo("America/Los_Angeles"))
    assert period.end - period.start == 23 * 3600
