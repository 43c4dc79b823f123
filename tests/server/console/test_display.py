from datetime import UTC
from itertools import combinations
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memhold.engine import analyzer
from memhold.schemas.memories import MemoryHeading
from memhold.schemas.reading import GraphEdge
from memhold.server.console.display import charts, diagram, markdown, wording
from memhold.server.console.display.highlight import highlighted
from tests.support.markup import Document

MARKDOWN_TAGS = {"p", "br", "hr", "a", "em", "strong", "s", "code", "pre", "ul", "ol", "li", "blockquote", "span"}
MARKDOWN_TAGS |= {"div", "table", "thead", "tbody", "tr", "th", "td", "h2", "h3", "h4", "h5", "h6"}
PIECES = [
    *("<script>", "<img src=x onerror=y>", "<b>", "<!--", "[a]", "![a]", "(javascript:x)", "(JaVa&#83;cript:x)"),
    *("(data:image/png;base64,x)", "(https://example.com/a)", '(https://example.com "t\\" x=")', "(//example.com)"),
    *("(/account)", "<javascript:x>", "<https://example.com>", ": vbscript:x", "```", '" x="', "# ", "> ", "- ", "**"),
    *("\n", "\n\n", " ", "|a|b|\n|:-|-:|\n", "`", "&lt;", "\\"),
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), max_size=20).map("\n\n".join))
def test_markdown_makes_only_harmless_elements(text):
    for element in Document(markdown.rendered(text)).elements:
        assert element.tag in MARKDOWN_TAGS
        assert set(element.attributes) <= {"href", "rel", "class", "tabindex", "start"}
        assert element.attributes.get("href", "https://").startswith("https://")


def test_markdown_keeps_its_ordinary_uses():
    html = markdown.rendered("# Plan\n**Do** `this`\n[docs](https://example.com/a?b=1&c=2)\n\n|a|\n|-:|\n|1|")
    assert "<h2>Plan</h2>" in html and "<strong>Do</strong> <code>this</code><br" in html
    assert '<a href="https://example.com/a?b=1&amp;c=2" rel="noopener noreferrer nofollow">docs</a>' in html
    assert '<td class="align-right">1</td>' in html


@pytest.mark.parametrize("text", ["<b>bold</b>", "[go](javascript:alert(1))", "[go](/account)", "<i>" * 20_000])
def test_what_markdown_refuses_stays_readable(text):
    assert Document(markdown.rendered(text)).text == text


def test_an_image_is_named_and_not_loaded():
    page = Document(markdown.rendered("![the <plan>](https://example.com/a.png)"))
    assert page.text == "Image, not loaded: the <plan> (https://example.com/a.png)"
    assert not page.find("img")


def test_a_snippet_loses_marks_and_keeps_code():
    assert markdown.plain("## Steps\n**Run** `make a*b` in __init__.py") == "Steps · Run make a*b in __init__.py"


@pytest.mark.parametrize(
    ("query", "text", "expected"),
    [
        ("the deploy", "<We> deployed the API", "&lt;We&gt; <mark>deployed</mark> the API"),
        ("user", "call getUser now", "call <mark>getUser</mark> now"),
        ("東京", "明日は東京で会議", "明日は<mark>東京</mark>で会議"),
        ("mark amp", "a & <mark>", "a &amp; &lt;<mark>mark</mark>&gt;"),
    ],
)
def test_matches_are_marked_as_the_search_reads_them(query, text, expected):
    assert highlighted(text, analyzer.terms(query)) == expected


def test_bars_stack_to_the_scale_and_small_series_are_pooled():
    chart = charts.stacked(["2026-03-01", "2026-03-02"], {f"agent{n}": [1, 0] for n in range(10)})
    assert [series.name for series in chart.series][-2:] == ["agent6", "3 others"]
    assert chart.rules == [(100, 0), (50, 5), (0, 10)]
    assert sum(bar.height for bar in chart.bars) == 100 and chart.bars[-1].tip == "1 Mar: 3 · 3 others"
    assert charts.stacked(["2026-03-01"], {}).bars == []


@given(st.lists(st.tuples(st.integers(1, 25), st.integers(1, 25)).filter(lambda e: e[0] != e[1]), unique=True))
def test_a_diagram_shows_every_memory_and_link_and_no_boxes_overlap(ends):
    nodes = [MemoryHeading.model_construct(id=number) for number in {end for pair in ends for end in pair}]
    drawn = diagram.diagrams(nodes, [GraphEdge(source=a, target=b, relation="related") for a, b in ends])
    assert sum(len(one.boxes) for one in drawn) == len(nodes)
    assert sum(len(one.arrows) for one in drawn) == len(ends)
    for one in drawn:
        for ((x1, y1), _), ((x2, y2), _) in combinations(one.boxes, 2):
            assert abs(x1 - x2) >= diagram.BOX_WIDTH or abs(y1 - y2) >= diagram.BOX_HEIGHT


def test_times_are_told_in_the_teams_zone():
    noon = 1_773_489_600  # 2026-03-14T12:00Z
    calendar = wording.Calendar(noon, ZoneInfo("Asia/Tokyo"))
    assert calendar.relative("2026-03-14T11:00:00Z") == "1 hour ago"
    assert calendar.relative("2026-03-17T12:00:00Z") == "in 3 days"
    assert calendar.exact("2026-01-01T20:00:00Z") == "2 Jan 2026, 05:00 JST"
    assert calendar.day("2026-03-13T16:00:00Z") == "Today"
    assert wording.Calendar(noon, UTC).day("2026-03-13T16:00:00Z") == "Yesterday"


def test_a_message_keeps_its_cause_and_drops_advice_for_agents():
    shown = wording.message("`<title>` is too long. Use memory_update(id=3). Shorten it.")
    assert shown == "<code>&lt;title&gt;</code> is too long. Shorten it."
