import pytest

from tests.client.importing.samples import DECISIONS, JAN_5, read, read_one, write


def record(status, title="A choice"):
    return f"# {title}\n\n## Status\n\n{status}\n\n## Context\n\nIt was rejected before.\n\n## Decision\n\nDo it.\n"


def supersessions(found):
    return {(link.source[5:], link.target[5:]) for link in found.links if link.relation == "supersedes"}


def test_adr_tools(tmp_path):
    found = read(write(tmp_path, DECISIONS))
    old, new = found.items
    assert (new.title, new.content_type, new.occurred_at) == ("3. Keep sessions in Redis", "decision", JAN_5)
    assert new.metadata == {"status": "accepted", "decision": "Sessions are kept in Redis."}
    assert old.metadata["status"] == "superseded"
    assert supersessions(found) == {("adr/0003-redis.md", "adr/0002-files.md")}


@pytest.mark.parametrize(
    "text",
    [
        "---\nstatus: rejected\ndate: 2026-01-05\n---\n# Use X\n\n## Decision Outcome\n\nDo it.",
        "# Use X\n\n* Status: rejected\n* Date: 2026-01-05\n\n## Decision Outcome\n\nDo it.",
        "# Use X\n\n**Status:** ❌ Rejected\n**Date**: 5 January 2026\n\n## 2. Decision\n\nDo it.",
        "# Use X\n\n| Created | Status |\n|---|---|\n| 2026-01-05 | Rejected |\n\n## Decision\n\nDo it.",
        "Use X\n=====\n\nStatus\n------\n\nRejected on 2026-01-05\n\nDecision\n--------\n\nDo it.",
    ],
)
def test_each_way_of_stating_a_status(tmp_path, text):
    (item,) = read_one(tmp_path, text, "use-x.md").items
    assert (item.title, item.content_type, item.occurred_at, item.archived) == ("Use X", "decision", JAN_5, True)
    assert (item.metadata["status"], item.metadata["decision"]) == ("rejected", "Do it.")


@pytest.mark.parametrize(
    ("written", "status", "leaves_search"),
    [
        ("Proposed", "proposed", False),
        ("Deprecated.", "deprecated", True),
        ("Accepted\n\nSuperceded by [9. Gone](0009-gone.md)", "superseded", True),
        ("~~Accepted~~ Superseded", "superseded", True),
        ("Partially superseded by ADR-0009", "partly superseded", False),
        ("Accepted, but may be superseded by ADR-0009", "accepted", False),
        ("Accepted\n\nAmends [1. Drop deprecated calls](0001-x.md)", "accepted", False),
        ("Accepted\n\nSupersedes the rejected ADR 1", "accepted", False),
        ("Accepted. The old API is deprecated.", "accepted", False),
        ("Proposed <!-- proposed | rejected | deprecated -->", "proposed", False),
        ("Proposed | Accepted | Deprecated | Superseded", "", False),
        ("Not yet accepted", "proposed", False),
        ("Trial", "trial", False),
    ],
)
def test_what_a_status_means(tmp_path, written, status, leaves_search):
    (item,) = read_one(tmp_path, record(written), "0002-x.md").items
    assert (item.metadata.get("status", ""), item.archived or item.superseded) == (status, leaves_search)


@pytest.mark.parametrize(
    ("older", "newer", "replaced"),
    [
        ("Superseded by ADR-0002", "Accepted", True),
        ("Superseded by [[0002-b]]", "Accepted", True),
        ("Accepted", "Accepted. Supersedes 1", True),
        ("Accepted", "Proposed. Supersedes [one](0001-a.md)", False),
        ("Accepted", "Accepted. Partly supersedes [one](0001-a.md)", False),
        ("Superseded in part by [two](0002-b.md)", "Accepted\n\nSupersedes [one](0001-a.md)", False),
    ],
)
def test_only_a_whole_and_settled_replacement_supersedes(tmp_path, older, newer, replaced):
    found = read(write(tmp_path, {"0001-a.md": record(older), "0002-b.md": record(newer)}))
    assert supersessions(found) == ({("0002-b.md", "0001-a.md")} if replaced else set())
    assert not any(item.superseded or item.archived for item in found.items)


def test_a_notice_above_the_sections_and_a_peps_header(tmp_path):
    files = {
        "adr001-a.md": "---\ntitle: A\n---\n:::note\n\nThis ADR has been superseded by [B](./adr002-b.md).\n\n:::",
        "adr002-b.md": "---\ntitle: B\n---\n## Decision\n\nB it is.",
        "pep-0001.rst": "PEP: 1\nTitle: One\nStatus: Superseded\nType: Process\nCreated: 05-Jan-2026\n"
        "Superseded-By: 2\n\nAbstract\n========\n\nOld.",
        "pep-0002.rst": "PEP: 2\nTitle: Two\nStatus: Final\n\nAbstract\n========\n\nNew.",
    }
    found = read(write(tmp_path, files))
    assert supersessions(found) == {("adr002-b.md", "adr001-a.md"), ("pep-0002.rst", "pep-0001.rst")}
    assert (found.items[2].title, found.items[2].occurred_at) == ("One", JAN_5)


def test_templates_are_skipped_and_other_notes_are_left_alone(tmp_path):
    files = {
        "adr/template.md": record("STATUS"),
        "adr/0000-template.md": record("Proposed"),
        "adr/0007-template-engine.md": record("Accepted"),
        "adr/README.md": "# Decisions\n\nOne file each.",
        "jobs/001-acme.md": "---\nstatus: rejected\n---\nThey said no.",
    }
    found = read(write(tmp_path, files))
    assert [(item.content_type, item.archived) for item in found.items] == [("decision", False), *[("", False)] * 2]
    assert [skipped.place for skipped in found.skipped] == ["adr/0000-template.md", "adr/template.md"]
