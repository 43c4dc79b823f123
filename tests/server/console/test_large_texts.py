"""What a page shows is bounded by bytes, whatever was stored."""

import re
import tracemalloc

import pytest

from memhold.server.console.display import markdown
from tests.support.markup import Document

pytestmark = pytest.mark.slow

WIDE_TABLE = "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "x\n" * 250 + "\n"
ADDRESS = "[a]: https://example.com/" + "x" * 10_000
TITLE = '[a]: https://example.com "' + "x" * 10_000 + '"'


@pytest.mark.parametrize(
    "text",
    [WIDE_TABLE * 5, f"{ADDRESS}\n\n" + "[a] " * 500, f"{TITLE}\n\n" + "![a] " * 500, (">" * 18 + "a\n\n") * 1500],
    ids=["tables", "links", "images", "quotes"],
)
def test_markdown_that_would_grow_huge_is_shown_as_written(text):
    markdown.rendered("Loads the parser.")
    tracemalloc.start()
    try:
        html = markdown.rendered(text)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 15e6
    assert html.startswith("<pre>") and Document(html).text.split() == text.split()


def test_a_long_ordinary_table_is_still_a_table():
    table = "| host | port | owner |\n|---|---|---|\n" + "| db.internal | 5432 | billing |\n" * 1000
    assert markdown.rendered(table).count("<tr>") == 1001


def large(n):
    return f"{n} " * 100_000


def walk(visitor, address, next_page):
    for _ in range(10):
        page = visitor.get(address)
        assert len(page.html) < 1_500_000
        yield page.html
        if not (found := re.search(f'href="({next_page})', page.html)):
            return
        address = found[1]


def test_large_revisions_come_a_few_to_a_page_and_none_is_skipped(admin, ada):
    memory = ada.save(large(0))
    for n in range(1, 6):
        ada.ok("memory_update", id=memory, content=large(n))
    pages = list(walk(admin, f"/memories/{memory}", rf"/memories/{memory}\?below=\d+"))
    assert len(pages) == 3
    assert re.findall(r">Revision (\d)<", "".join(pages)) == list("654321")


def test_large_proposals_come_a_few_to_a_page_and_none_is_skipped(team, admin, ben):
    team.grant("user:ben", "handbook", "propose")
    ids = [ben.save(large(n), namespace="handbook") for n in range(5)]
    pages = list(walk(admin, "/inbox/proposals", r"/inbox/proposals\?after_id=\d+"))
    assert len(pages) == 2
    assert [int(n) for n in re.findall(r"/inbox/proposals/(\d+)/approve", "".join(pages))] == ids
