"""Which parts of a memory are shown for a query."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memhold.engine.excerpts import room
from memhold.engine.excerpts.excerpt import Passage, excerpt, for_query

FILLER = "\n\n".join(f"Paragraph {n} is about nothing in particular, and goes on for a while." for n in range(30))
ROWS = "\n".join(f"| plan-{n} |   {n * 7} seats   | {n} GB |" for n in range(60))
MANUAL = f"""# Hosting<a name="hosting"></a>

{FILLER}

## Plans<a name="plans"></a>

| Plan | Seats | Disk |
| ---------- | --- | --- |
{ROWS}

## Backups

{FILLER}

We advise against these modes:
+ Simple mode
+ Offline mode, see [the vendor's page](https://example.com/modes_(old).html#offline "Modes")
+ Read-only mode

{FILLER}

## Restoring

Run this on the primary:

```sh
# stop the workers first
systemctl stop workers

pg_restore --clean latest.dump
```

{FILLER}
"""
RECORD = f"""# 7. Queue for the mailer

## Status

Superseded by [ADR 9](0009-outbox.md)

## Context

The mailer needs a queue, since sending in the request makes checkout slow.

{FILLER}

## Decision Drivers

* Few moving parts

## Decision Outcome

We will use Dramatiq.

## Consequences

{FILLER}
"""


def test_a_short_memory_is_shown_as_it_was_saved():
    text = "The board is at [Grafana](https://example.com/d/42)\\.\n\n\n  Ask Mina."
    assert for_query(text, "board", 400) == (text, None)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_row_comes_with_its_header_and_section(line_end):
    text, section = for_query(MANUAL.replace("\n", line_end), "how many seats has plan-41", 500)
    assert text.replace("\r", "").startswith("## Plans\n\n| Plan | Seats | Disk |\n| --- | --- | --- |\n")
    assert "| plan-41 | 287 seats | 41 GB |" in text
    assert section == "Plans"


def test_an_item_comes_with_its_lead_in_and_without_link_targets():
    text, section = for_query(MANUAL, "offline", 500)
    assert "We advise against these modes:" in text
    assert "+ Offline mode, see the vendor's page\n" in text
    assert section == "Backups"
    assert "https://example.com/modes" in for_query(MANUAL, "link about offline", 500).text


def test_a_code_block_comes_whole_and_its_comments_are_no_headings():
    text, section = for_query(MANUAL, "pg_restore", 500)
    assert "Run this on the primary:\n\n```sh\n# stop the workers first\n" in text
    assert "pg_restore --clean latest.dump\n```" in text
    assert section == "Restoring"


def test_a_tickets_code_macro_is_a_code_block():
    macro = "{code:java}\nint size = 1;\n\n// grow it\n\n\nbuffer.append(size);\n{code}"
    text = for_query(f"{FILLER}\n\nIt fails here:\n{macro}\n{FILLER}", "buffer", 320).text
    assert f"It fails here:\n{macro}".split() == text[text.index("It fails") : text.rindex("{code}") + 6].split()


def test_part_of_a_long_code_block_stays_fenced():
    code = "\n".join(f"setting_{n} = compute({n})" for n in range(200))
    text = for_query(f"The settings:\n\n```py\n{code}\n```\n", "setting_150", 500).text
    assert (text.count("```"), "setting_150 = compute(150)" in text) == (2, True)


def test_several_passages_are_shown_in_their_order():
    text = for_query(MANUAL, "pg_restore offline", 900).text
    assert text.index("Offline mode") < text.index("\n…\n## Restoring") < text.index("pg_restore")


@pytest.mark.parametrize("length", [150, 600])
def test_a_decision_record_gives_its_decision_and_says_that_it_is_superseded(length):
    text, section = for_query(RECORD, "why is checkout slow when the mailer sends", length)
    assert section == "Decision Outcome"
    assert "We will use Dramatiq." in text
    assert "Superseded by ADR 9" in text


def test_backslashes_go_only_where_a_converter_escaped_everything():
    escaped = f"{FILLER}\n\nUse a t3\\.micro \\(or larger\\) for staging\\. Match it with `t3\\.`"
    assert "Use a t3.micro (or larger) for staging. Match it with `t3\\.`" in for_query(escaped, "staging", 300).text
    meant = f"{FILLER}\n\nStaging reads C:\\.config and calls handlers[0](request.body)"
    assert "C:\\.config and calls handlers[0](request.body)" in for_query(meant, "staging", 300).text


def test_text_without_spaces_is_cut_near_the_match():
    text = "今天天气很好。" * 200 + "明天更换数据库密码。" + "今天天气很好。" * 200
    assert "明天更换数据库密码。" in for_query(text, "密码", 200).text


_MARKDOWN = st.lists(
    st.sampled_from(
        [
            "\n",
            "\n\n",
            "# ",
            "## Decision\n",
            "- ",
            "  1. ",
            "| a ",
            "|\n",
            "```",
            "[key](a.md)",
            "key ",
            ". ",
            "x" * 90,
        ]
    ),
    max_size=150,
).map("".join)


@given(_MARKDOWN, st.integers(40, 900))
def test_an_excerpt_fits_its_room(text, length):
    assert len(for_query(text, "key", length).text) <= length


def test_the_best_results_get_the_room():
    rooms = room.shared([0, 0.1, 0.2, *[0.5] * 7], [30_000, 30_000, 300, *[30_000] * 7], room.REPLY)
    assert rooms[0] > 2 * rooms[1] > 4 * rooms[3]
    assert rooms[2] == 300
    assert sum(rooms) <= room.REPLY + 300


def test_passages_deep_in_one_long_paragraph_are_shown_as_whole_sentences():
    sentences = [f"Reading number {n} of the gauge was taken as usual, and nothing came of it." for n in range(2500)]
    sentences[1200], sentences[2400] = "The boiler is serviced in March.", "The boiler's key hangs in the cellar."
    content = " ".join(sentences)
    found = [Passage(content.index(text), content.index(text) + len(text), 1.0) for text in sentences[1200::1200]]
    shown = excerpt(content, {"boiler": 1.0}, 600, found).text
    assert shown.count(sentences[1200]) == shown.count(sentences[2400]) == 1
    assert set(re.findall(r"[^\s…][^.…]*\.?", shown)) <= set(sentences)
