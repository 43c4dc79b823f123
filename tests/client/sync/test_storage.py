"""What sync stores goes through erasure, replication and an upgrade, and shows in the console."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.console import press
from tests.support.replicas import files_holding, replicated_server
from tests.support.repositories import NAMESPACE, Repository, changes, mirrored
from tests.support.s3 import MemoryObjects
from tests.support.servers import Agent, MovableClock, ThreadServer
from tests.support.sign_in import join

FILES = {"quokka.md": "# Quokkas\n\nThey smile.", "wombat.py": "DIG_DEPTH = 30"}


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "billing", FILES, "git@github.com:numbat/billing.git")


def with_a_stale_note(agent, repo):
    repo.sync(agent)
    note = agent.save("Burrows are in wombat.py.", namespace=NAMESPACE)
    repo.commit({"wombat.py": None})
    assert list(repo.sync(agent).marked) == [note]
    return note


@pytest.mark.sqlite
def test_a_mirror_survives_a_lost_disk_and_leaves_no_trace_when_erased(repo, tmp_path):
    with replicated_server(tmp_path, MemoryObjects(MovableClock())) as server:
        team = server.team()
        admin = team.admin()
        note = with_a_stale_note(admin, repo)
        server.stop()
        shutil.rmtree(server.data)
        server.start()
        again = repo.sync(admin)
        assert (changes(again), again.batch, again.stale) == ({}, None, 1)
        assert "wombat.py was deleted" in admin.ok("memory_get", id=note)["stale"]

        assert admin.api("POST", "/erase", {"namespace": NAMESPACE})["erased"] == 2
        assert admin.api("GET", "/sync")["mirrors"] == []
        assert [files_holding(server.data, word) for word in ("quokka", "wombat", "numbat")] == [[], [], []]


def test_erasing_a_namespace_frees_it_for_another_repository(team, repo, tmp_path):
    admin = team.admin()
    with_a_stale_note(admin, repo)
    admin.api("POST", "/erase", {"namespace": NAMESPACE})
    assert changes(Repository(tmp_path / "other", {"a.md": "Words."}, None).sync(admin)) == {"a.md": "added"}


@pytest.mark.sqlite
def test_a_vault_and_a_project_file_from_the_first_release_take_a_sync(cli, repo, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[2] / "formats/version-1.zip", tmp_path / "sample")
    repo.commit({".memhold.toml": 'version = 1\nproject = "old"\nshare = ["decision"]\ncapture = true\n'})
    with ThreadServer(tmp_path / "sample") as server:
        ada = Agent(server.url, json.loads((tmp_path / "sample/facts.json").read_text())["key"])
        assert cli.json(ada, "sync", repo.root)["added"] == 1
        assert mirrored(ada, "projects/old").keys() == {"quokka.md"}


def test_the_console_shows_the_mark_and_the_file(team, repo):
    visitor, ada = join(team, "ada", "admin"), team.agent("ada-code", "ada")
    note = with_a_stale_note(ada, repo)
    page = visitor.get(f"/memories/{mirrored(ada)['quokka.md']['id']}")
    assert "https://github.com/numbat/billing/blob/main/quokka.md" in page.html and "/edit" not in page.html
    assert "wombat.py was deleted" in visitor.get(f"/memories/{note}").text
    assert "wombat.py was deleted" in visitor.get("/inbox").text
    assert f"#{note} is confirmed" in press(visitor, "It still holds").text
    assert "No note is stale" in visitor.get("/inbox/stale").text


def test_a_key_narrowed_to_the_project_syncs_it_and_nothing_else(team, ada, cli, repo):
    bot = team.agent("billing-sync", namespaces=[NAMESPACE])
    team.grant("agent:billing-sync", NAMESPACE, "write")
    assert cli.json(bot, "sync", repo.root)["added"] == 1
    assert mirrored(ada)["quokka.md"]["author"] == "billing-sync"
    assert "may not sync in shared" in cli.fails(bot, "sync", repo.root, "--namespace", "shared")
