"""What the readers find, as it reaches a real server and leaves it again."""

import json
import shutil
from pathlib import Path

import pytest

from tests.client.importing import samples
from tests.client.importing.samples import write
from tests.support.servers import Agent, ThreadServer

TOKEN = "ghp_" + "Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0LmNbVc"


def test_only_standing_decisions_are_found(cli, ada, tmp_path):
    others = {
        "adr/0004-cookies.md": "# Keep sessions in cookies\n\nStatus: Rejected",
        "adr/0005-ram.md": "# Keep sessions in RAM\n\nStatus: Superseded by ADR-0099",
    }
    assert cli.json(ada, "import", write(tmp_path, samples.DECISIONS | others))["imported"] == 4
    assert ada.search("where are sessions kept") == [2]
    assert ada.ok("memory_get", id=1)["superseded_by"] == 2
    assert ada.timeline(as_of="2022-01-01", metadata={"status": "superseded"}) == [1]


def test_an_issue_is_found_by_its_key_and_its_columns(cli, ada, tmp_path):
    cli.json(ada, "import", write(tmp_path, {"Jira.csv": samples.JIRA}), "--type", "project", "--tag", "jira")
    assert ada.search("PAY-12")[0] == 2
    assert ada.timeline(metadata={"Sprint": "S2"}, tags=["jira"], content_type="project") == [1]


def test_a_dry_run_shows_memories_as_they_would_be_stored(cli, ada, tmp_path):
    path = write(
        tmp_path, {"a.json": {"by": "x", "notes": [{"text": f"Use {TOKEN}", "region": "north", "auth": TOKEN}]}}
    )
    (shown,) = cli.json(ada, "import", path, "--dry-run", "--tag", "t")["preview"]
    text = cli.text(ada, "import", path, "--dry-run")
    assert TOKEN not in text and '"region":"north"' in text and "Left out: field `by` (1)" in text
    cli.json(ada, "import", path, "--tag", "t")
    stored = ada.ok("memory_get", id=1)
    assert all(shown[name] == stored[name] for name in ("content", "tags", "metadata", "namespace", "content_type"))


def test_a_slack_thread_that_has_grown_supersedes_itself(cli, ada, tmp_path):
    cli.json(ada, "import", write(tmp_path, samples.SLACK))
    write(tmp_path, {"ops/2026-01-07.json": [samples.slack_message("U1", "Thanks", 2 * 86400, thread=0)]})
    assert cli.json(ada, "import", tmp_path)["imported"] == 1
    assert sorted(ada.timeline()) == [1, 3]


@pytest.mark.sqlite
def test_an_import_that_release_0_1_0_made_adds_only_what_it_dropped(cli, tmp_path):
    """See write_release_sample.py."""
    shutil.unpack_archive(Path(__file__).with_name("release-0.1.0.zip"), tmp_path)
    with ThreadServer(tmp_path) as server:
        ada = Agent(server.url, (tmp_path / "key").read_text())
        before = set(ada.timeline(limit=100))
        summaries = [cli.json(ada, "import", path) for path in sorted((tmp_path / "files").iterdir())]
        added = [ada.ok("memory_get", id=number)["title"] for number in set(ada.timeline(limit=100)) - before]
    assert sorted(added) == ["Policy", "Same text", "Without text", "paste.txt"]
    assert all(any("Release 0.1.0" in note["message"] for note in summary["warnings"]) for summary in summaries)


def test_exports_are_safe_to_print_and_lose_nothing(cli, ada, ben, tmp_path):
    marks = "\x1b[31m\x9b\u202e\u2066\x7f"
    fields = {"title": f"Card {marks}.", "tags": [f"t{marks}."], "metadata": {"n": 1, "s": "1", "m": marks}}
    ada.save(f"Text {marks}.", key="entity:card", **fields)
    saved = ada.ok("memory_get", id=1)
    printed = cli.text(ada, "export", "-")
    assert json.loads(printed.split("\n")[1])["content"] == saved["content"]
    cli.json(ada, "export", tmp_path / "vault", "--format", "markdown")
    pages = "".join(path.read_text().replace(saved["content"], "") for path in (tmp_path / "vault").rglob("*.md"))
    assert not set("\x1b\x9b\u202e\u2066\x7f") & set(printed + pages)
    cli.json(ben, "import", tmp_path / "vault")
    again = ben.ok("memory_get", id=2)
    assert all(again[name] == saved[name] for name in ("content", *fields))
