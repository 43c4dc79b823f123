"""PDF, Word and HTML, long texts, and the reader that mirrors a folder."""

import subprocess
import sys

import pytest

from memhold.client.importing import parts
from memhold.client.importing.documents import DocumentReader
from memhold.client.importing.entries import Failed, Skipped
from memhold.client.importing.limits import Limits
from tests.client.importing import samples
from tests.client.importing.documents import paragraph, pdf, word
from tests.client.importing.samples import JAN_5, NINE, read, read_one, write

PAGE = """<!doctype html><title>Runbook | Wiki</title><meta name=author content=Ada><script>track()</script>
<nav>Home</nav><main><h1>Runbook<a href="#top">¶</a></h1><p>Restart the <a href="plan.html">worker_pool</a>
<ul><li>Drain<li>Stop</ul><img src="data:image/png;base64,AAAA" alt="The pool"></main><footer>Imprint</footer>"""
PROSE = [(10, f"Line {number} of the rules for keeping audit logs in the archive.") for number in range(50)]
FILES = {
    "policy.pdf": pdf(
        [(24, "Retention"), (10, "Logs are kept for 400 days.")],
        [],
        [(16, "Exceptions"), (10, "Legal holds last longer than that.")],
        info="/Author (Ada) /CreationDate (D:20260105)",
    ),
    "long.pdf": pdf(*([(16, f"Rule {number}"), *PROSE] for number in range(1, 16)), info="/Title (Rules)"),
    "scan.pdf": pdf([]),
    "locked.pdf": pdf([(10, "Secret")], locked=True),
    "locked.docx": b"\xd0\xcf\x11\xe0" + bytes(500),
    "cut.pdf": pdf(PROSE)[:150],
    "plan.docx": word(
        paragraph("Launch plan", "Title"), paragraph("We ship in May."), paragraph("Risks", "Heading2", new_page=True)
    ),
    "deep.docx": word("<w:tbl><w:tr><w:tc>" * 2000, paragraph("Deep"), "</w:tc></w:tr></w:tbl>" * 2000),
    "deep.html": "<div>" * 5000 + "Deep",
    "runbook.html": PAGE,
    "plan.html": '<meta charset="windows-1252"><p>Café at nine'.encode("cp1252"),
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """One folder, since each import starts a process that converts."""
    return read(write(tmp_path_factory.mktemp("documents"), FILES))


def items(found, name):
    return [item for item in found.items if item.place.startswith(name)]


def reason(entries, name):
    return next(entry.reason for entry in entries if entry.place == name)


def test_a_pdf_keeps_its_headings_and_page_numbers(found):
    (item,) = items(found, "policy.pdf")
    assert item.content.split("\n\n") == [
        *("[page 1]", "# Retention", "Logs are kept for 400 days."),
        *("[page 3]", "## Exceptions", "Legal holds last longer than that."),
    ]
    assert (item.title, item.occurred_at, item.source) == ("Retention", JAN_5, "pdf, by Ada")
    assert any(notice.message.endswith("were left out: 2") for notice in found.notices)


def test_a_long_pdf_becomes_linked_parts_that_name_their_pages(found):
    first, second = items(found, "long.pdf")
    assert (first.title, second.title) == ("Rules (part 1 of 2)", "Rules (part 2 of 2)")
    page = second.metadata["first_page"]
    assert (first.metadata["last_page"], second.metadata["last_page"]) == (page - 1, 15)
    assert second.content.startswith(f"[page {page}]\n\n# Rule {page}\n")
    assert second.metadata["section"] == f"Rule {page}"
    assert (second.names[0], "continues", first.names[0]) in [(x.source, x.relation, x.target) for x in found.links]


def test_a_word_document_keeps_its_headings_and_page_numbers(found):
    (item,) = items(found, "plan.docx")
    assert item.content == "[page 1]\n\n# Launch plan\n\nWe ship in May.\n\n[page 2]\n\n## Risks"
    assert (item.title, item.occurred_at, item.source) == ("Launch plan", NINE, "word, by Ada")


def test_a_web_page_keeps_its_own_content(found):
    (item,) = items(found, "runbook.html")
    assert item.content == "# Runbook\n\nRestart the [worker_pool](plan.html)\n\n- Drain\n- Stop\n\n[image: The pool]"
    assert (item.title, item.metadata["document_title"]) == ("Runbook", "Runbook | Wiki")
    assert ("file:runbook.html", "file:plan.html") in [(link.source, link.target) for link in found.links]
    assert items(found, "plan.html")[0].content == "Café at nine"
    assert {"images and other media", "pages' navigation and surroundings"} <= {one.what for one in found.left_out}


def test_what_cannot_be_read_says_why(found, tmp_path):
    assert "scanned" in reason(found.skipped, "scan.pdf")
    assert all("locked" in reason(found.skipped, name) for name in ("locked.pdf", "locked.docx"))
    assert "damaged" in reason(found.failed, "cut.pdf")
    assert all("nested" in reason(found.failed, name) for name in ("deep.docx", "deep.html"))
    assert "locked" in read_one(tmp_path, FILES["locked.docx"], "alone.docx").failed[0].reason


def test_a_document_that_needs_too_much_memory_costs_only_itself(tmp_path):
    files = {"a.html": "<p>" + "x" * (15 << 20), "b.html": "<p>Tea"}
    found = read(write(tmp_path, files), limits=Limits(converting_bytes=80 << 20))
    assert ("more than 80 MB" in found.failed[0].reason, found.texts) == (True, ["Tea"])


def test_sizes_are_checked_before_converting(tmp_path):
    small = Limits(document_bytes=100, document_characters=100)
    found = read(write(tmp_path, {"a.pdf": pdf(PROSE), "b.html": PAGE, "c.md": "x" * 101}), limits=small)
    assert ["larger than" in failure.reason for failure in found.failed] == [True] * 3


def test_the_libraries_are_not_imported_until_a_document_needs_them():
    code = "import sys, memhold.client.importing.documents; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pypdfium2", "mammoth", "bs4", "lxml", "markdownify", "re2"} & set(loaded)


@pytest.mark.parametrize("text", ["## Step\n\nTurn it off.\n\n" * 90, "word " * 500, "字" * 2500, "a\n" * 900])
def test_parts_are_bounded_and_lose_nothing(text):
    found = parts.split(text, 300)
    assert max(len(part.text) for part in found) <= 300
    assert "".join(part.text for part in found).replace("\n", "") == text.replace("\n", "")


def test_any_text_over_the_limit_becomes_parts(tmp_path):
    rows = [{"text": "é" * 140_000, "title": "Log", "key": "log"}, {"text": "y" * 200_000}]
    *pieces, whole = read_one(tmp_path, rows).items
    assert "".join(piece.content for piece in pieces) == rows[0]["text"]
    assert [piece.key for piece in pieces] == ["log", "log#2", "log#3", "log#4", "log#5"]
    assert whole.content == rows[1]["text"]


def test_a_folders_documents_one_at_a_time(tmp_path):
    files = samples.DECISIONS | {
        "guide.rst": ".. _guide:\n\n=====\nGuide\n=====\n\n:Date: 2026-01-05\n\nRead on.",
        "rules/style.mdc": "---\ndescription: Style\nglobs: *.ts\nalwaysApply: true\n---\nUse tabs.",
        "NOTES": "One.\n\nTwo.",
        "big.md": "# Big\n\n" + "".join(f"## Step {number}\n\n{'word ' * 4000}\n\n" for number in range(15)),
        "empty.md": "",
        "bad.md": "---\na: " + "[" * 50 + "]" * 50 + "\n---\nText",
    }
    root = write(tmp_path / "checkout", files)
    (root / "out.md").symlink_to(write(tmp_path, {"private.md": "Private"}) / "private.md")
    with DocumentReader(root, [*files, "out.md"]) as reader:
        old, new = (reader.read(path) for path in samples.DECISIONS)
        assert (old.content_type, old.status, old.retired) == ("decision", "superseded", True)
        assert (old.superseded_by, new.supersedes, new.retired) == ([new.path], [old.path], False)
        guide = reader.read("guide.rst")
        assert (guide.title, guide.occurred_at) == ("Guide", JAN_5)
        assert reader.read("rules/style.mdc").parts[0].metadata["alwaysApply"] is True
        assert [part.content for part in reader.read("NOTES").parts] == ["One.\n\nTwo."]
        assert [part.metadata["section"] for part in reader.read("big.md").parts[:3]] == ["Big", "Step 1", "Step 2"]
        assert [type(reader.read(path)) for path in ("empty.md", "out.md", "bad.md")] == [Skipped, Skipped, Failed]
