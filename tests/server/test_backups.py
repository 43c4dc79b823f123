"""Backups to a file, which need no bucket, and what a rewind leaves alone."""

import stat
import subprocess
import sys
import threading
import zipfile
from types import SimpleNamespace

import pytest

from memhold.auth.principals import Operator
from memhold.clock import iso
from memhold.errors import Conflict
from memhold.server.backups import progress, running
from memhold.storage.replica.errors import Fenced
from tests.support.replicas import files_holding, replicated_server
from tests.support.s3 import MemoryObjects
from tests.support.servers import Agent, ThreadServer

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def replicated(tmp_path_factory):
    with replicated_server(tmp_path_factory.mktemp("replicated"), MemoryObjects()) as server:
        yield server


def copied_moment(server, cli, team):
    cli.text(server.operator, "backup", "now", "--tenant", team.name)
    server.clock.advance(1)
    moment = iso(server.clock())
    server.clock.advance(1)
    return moment


@pytest.mark.sqlite
def test_a_file_restores_everything_elsewhere_or_one_tenant_in_place(own_server, cli, tmp_path):
    server, backup = own_server, tmp_path / "backup.zip"
    team, other = server.team(), server.team()
    ada, ben, cy = team.agent("ada-code", "ada"), team.agent("ben-code", "ben"), other.agent("cy-code", "cy")
    kept, doomed = ada.save("Deploys are on Tuesdays"), ada.save("The quokka is the door code")
    assert cli.json(server.operator, "backup", "save", backup)["tenants"] == 2
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert [found["memories"] for found in cli.json(None, "backup", "verify", backup)["databases"]] in ([2, 0], [0, 2])
    later, theirs = ada.save("After the backup"), cy.save("Theirs, after the backup")
    ada.ok("memory_forget", id=doomed, erase=True)
    team.api("DELETE", f"/keys/{ben.key_id}")
    server.stop()

    in_place = ["backup", "restore", backup, "--data", server.data]
    assert "--yes" in cli.fails(None, *in_place, "--tenant", team.name)
    cli.text(None, *in_place, "--tenant", team.name, "--yes")
    server.start()
    assert (ada.timeline(), cy.timeline(), ben.post("tools/list").status) == ([kept], [theirs], 401)
    assert ada.save("New") > later
    server.stop()

    assert "Revoke again" in cli.json(None, *in_place, "--yes")["warnings"][0]
    assert files_holding(server.data, "quokka") == []
    server.start()
    assert (ada.timeline(), cy.timeline()) == ([kept], [])
    assert len(cli.json(server.operator, "backup", "status")["set_aside"]) == 4

    cli.text(None, "backup", "restore", backup, "--data", tmp_path / "elsewhere/data")
    with ThreadServer(tmp_path / "elsewhere") as elsewhere:
        assert kept in Agent(elsewhere.url, ada.token).search("when do we deploy")


def test_a_bad_file_is_named_and_replaces_nothing(replicated, cli, tmp_path):
    team, good, data = replicated.team(), tmp_path / "good.zip", tmp_path / "data"
    cli.text(replicated.operator, "backup", "save", good)
    cli.text(None, "backup", "restore", good, "--data", data)
    before = {path: path.read_bytes() for path in data.rglob("*.sqlite")}
    whole, member = good.read_bytes(), f"vaults/{team.id}.sqlite"
    with zipfile.ZipFile(good) as archive:
        inside = archive.getinfo(member).header_offset + 300
    for content, said in (
        (whole[:-50], "is cut short"),
        (b"not a zip file", "was not made by"),
        (whole[:inside] + b"spoiled" + whole[inside + 7 :], f"{member} is damaged"),
    ):
        (tmp_path / "bad.zip").write_bytes(content)
        assert said in cli.fails(None, "backup", "verify", tmp_path / "bad.zip")
        assert said in cli.fails(None, "backup", "restore", tmp_path / "bad.zip", "--data", data, "--yes")
    assert {path: path.read_bytes() for path in data.rglob("*.sqlite")} == before
    assert "Cannot read" in cli.fails(None, "backup", "verify", tmp_path / "absent.zip")
    assert "Cannot write" in cli.fails(replicated.operator, "backup", "save", tmp_path / "absent/backup.zip")


def test_a_download_is_in_each_tenants_audit_log(replicated, cli, tmp_path):
    admins = {team.name: team.admin() for team in (replicated.team(), replicated.team())}
    cli.text(replicated.operator, "backup", "save", tmp_path / "backup.zip")
    for name, admin in admins.items():
        (entry,) = admin.api("GET", "/audit", {"action": "backup.*"})["entries"]
        assert (entry["actor"], entry["action"], entry["target"]) == ("(operator)", "backup.save", name)


def test_a_server_that_takes_no_writes_still_gives_its_backup(replicated, cli, tmp_path, monkeypatch, caplog):
    def refuse(tx, entry):
        raise Fenced

    replicated.team()
    monkeypatch.setattr("memhold.storage.audit.append", refuse)
    cli.text(replicated.operator, "backup", "save", tmp_path / "backup.zip")
    assert "backup not in the audit log" in caplog.text


def test_only_the_operator_reaches_backups(replicated, cli, tmp_path):
    admin = replicated.team().admin()
    for words in (["status"], ["now"], ["list"], ["verify"], ["purge", "--yes"], ["restore", "--at", "1h"]):
        assert "Only the operator" in cli.fails(admin, "backup", *words)
    assert "Only the operator" in cli.fails(admin, "backup", "save", tmp_path / "backup.zip")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.sqlite
def test_without_a_bucket_or_on_another_back_end_each_command_says_what_to_use(server, cli):
    assert "memhold backup save FILE" in cli.text(server.operator, "backup", "status")
    assert "memhold backup save FILE" in cli.fails(server.operator, "backup", "now")
    assert "Say what to restore" in cli.fails(None, "backup", "restore")
    assert "a time with --at" in cli.fails(None, "backup", "restore", "--tenant", "acme")
    assert "pg_dump" in cli.fails(None, "backup", "restore", MEMHOLD_DATABASE_URL="postgresql://127.0.0.1:1/unused")
    with pytest.raises(Conflict, match="pg_dump"):
        running.verify(SimpleNamespace(store=object()), Operator(), running.InTenant())


def test_a_rewind_shows_a_new_holder_of_a_name_nothing_of_the_old_one(replicated, cli):
    team = replicated.team()
    first = team.agent("ada-code", "ada")
    private = first.save("The first Ada's diary")
    moment = copied_moment(replicated, cli, team)
    first.ok("memory_forget", id=private, erase=True)
    with replicated.runtime.services.store.accounts.write() as tx:  # as if an earlier rewind had removed it instead
        tx.execute("DELETE FROM erased_memories WHERE tenant_id = ?", team.id)
    with replicated.runtime.services.store.vault(team.id).write() as tx:
        tx.execute("DELETE FROM erasures")
    team.api("DELETE", "/users/ada")
    team.user("ada")
    second = team.agent("ada-chat", "ada")

    done = cli.json(replicated.operator, "backup", "restore", "--tenant", team.name, "--at", moment)
    assert done["memories"] == 1 and "users/ada has changed hands" in done["warnings"][0]
    assert second.timeline() == [] and second.search("diary") == []
    same_words = second.ok("memory_save", content="The first Ada's diary")
    assert (same_words["status"], same_words["namespace"]) == ("saved", "users/ada")


def test_a_rewind_does_not_bring_back_what_a_leaver_wrote_before_sharing_it(replicated, cli):
    team = replicated.team()
    ada, ben = team.agent("ada-code", "ada"), team.agent("ben-code", "ben")
    draft = ada.save("A private quokka draft", title="Plan")
    moment = copied_moment(replicated, cli, team)
    ada.ok("memory_update", id=draft, content="The shared plan", namespace="shared")
    team.api("DELETE", "/users/ada")
    cli.text(replicated.operator, "erase", "--leaver", "ada", "--tenant", team.name, "--yes")

    rewind = ["backup", "restore", "--tenant", team.name, "--at"]
    done = cli.json(replicated.operator, *rewind, moment)
    assert files_holding(replicated.data, "quokka") == []
    cli.json(replicated.operator, *rewind, done["undo_at"])
    assert ben.ok("memory_get", id=draft)["content"] == "The shared plan"


def test_long_work_sends_heartbeats_and_a_fault_ends_the_stream_as_an_error():
    seen = threading.Event()

    def work():
        seen.wait()
        raise KeyError("a detail that callers must not see")

    events = (event.as_json() for event in progress.Job(heartbeat=0.001).start(work))
    assert [next(events), next(events)] == [{"progress": {"done": 0, "total": 1}}] * 2
    seen.set()
    *_, last = events
    assert last["error"] == "error" and "detail" not in last["message"]


def test_boto3_is_not_imported_without_a_bucket():
    code = "import sys, memhold.server.app, memhold.server.api.backups; sys.exit('boto3' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
