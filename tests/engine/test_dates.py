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
        ("since Monday", "2026-03-16", "2026-03-18"),
        ("since 2024", "2024-01-01", "2026-03-18"),
        ("from March 2025 onwards", "2025-03-01", "2026-03-18"),
        ("notes from March 2025 on caching", "2025-03-01", "2025-04-01"),
        ("after June 2025", "2025-07-01", "2026-03-18"),
        ("after the 3rd of March", "2026-03-04", "2026-03-18"),
        ("what happened before July", "1900-01-01", "2025-07-01"),
        ("prior to 2024", "1900-01-01", "2024-01-01"),
        ("before last week", "1900-01-01", "2026-03-09"),
        ("until 2025-06-12", "1900-01-01", "2025-06-13"),
        ("the week before 7 July 2023", "2023-06-30", "2023-07-07"),
        ("two days after 7 July 2023", "2023-07-08", "2023-07-10"),
        ("between June 10 2025 and June 12 2025", "2025-06-10", "2025-06-13"),
        ("between June 10 and June 12, 2024", "2024-06-10", "2024-06-13"),
        ("between 10 and 12 June", "2025-06-10", "2025-06-13"),
        ("between November and February 2025", "2024-11-01", "2025-03-01"),
        ("between 2022 and 2023", "2022-01-01", "2024-01-01"),
        ("from 2025-06-10 to 2025-06-12", "2025-06-10", "2025-06-13"),
        ("from February to April", "2026-02-01", "2026-05-01"),
        ("from December 2024 until January", "2024-12-01", "2025-02-01"),
        ("from Monday to yesterday", "2026-03-16", "2026-03-18"),
        ("from last month until now", "2026-02-01", "2026-03-19"),
        ("June 10 to 12, 2024", "2024-06-10", "2024-06-13"),
        ("10-12 June 2024", "2024-06-10", "2024-06-13"),
        ("June 10-12", "2025-06-10", "2025-06-13"),
        ("between the api and the db in May", "2025-05-01", "2025-06-01"),
        ("in 2024 was it slow", "2024-01-01", "2025-01-01"),
    ],
)
def test_periods(text, first, after_last):
    period = period_of(text, WEDNESDAY, UTC)
    assert [datetime.fromtimestamp(at, UTC).date().isoformat() for at in (period.start, period.end)] == [
        first,
        after_last,
    ]


@pytest.mark.parametrize(
    "text",
    [
        "may I deploy",
        "port 2049",
        "2026-13-45",
        "release-2026-03",
        "date.today()",
        "only 2 may run",
        "marching",
        "in 2000 requests",
        "a limit of 2000",
        "the last 2000 lines",
        "after 2000 ms",
        "since 1999 users",
        "in 2048",
        "between 1900 and 2000 rows",
        "from 2000 to 2048",
        "from 10 to 12",
        "after 3",
        "after Jan left",
        "from May",
    ],
)
def test_other_words_and_numbers_are_no_period(text):
    assert period_of(text, WEDNESDAY, UTC) is None


def test_a_day_is_as_long_as_the_zone_makes_it():
    period = period_of("2026-03-08", WEDNESDAY, ZoneInfo("America/Los_Angeles"))
    assert period.end - period.start == 23 * 3600
