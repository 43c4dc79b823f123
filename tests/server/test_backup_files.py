"""Backup files: damaged vaults, encryption, erasures made after the backup, and the owner of restored files."""

import base64
import os
import shutil
import zipfile

import pytest

from memhold.errors import Unavailable
from memhold.server.backups.progress import Job
from tests.support.replicas import files_holding, zero_a_page
from tests.support.s3 import BACKUP_KEY
from tests.support.servers import Agent, ThreadServer

pytestmark = pytest.mark.sqlite

OTHER_KEY = base64.urlsafe_b64encode(bytes(32)).decode()


@pytest.fixture
def keyed(tmp_path):
    with ThreadServer(tmp_path, backup_key=BACKUP_KEY) as server:
        yield server


def rewritten(backup, member, change):
    with zipfile.ZipFile(backup) as source, zipfile.ZipFile(path := backup.with_stem("changed"), "w") as target:
        for name in source.namelist():
            target.writestr(name, change(source.read(name)) if name == member else source.read(name))
    return path


def test_a_damaged_vault_is_named_and_left_out_and_the_others_restore(keyed, cli, tmp_path):
    sick, healthy, backup = keyed.team("sick"), keyed.team("healthy"), tmp_path / "all.zip"
    ada, bot = sick.agent("ada-code", "ada"), healthy.agent("bot")
    theirs, kept = ada.save("Saved before the damage"), bot.save("Deploys are on Tuesdays")
    cli.text(keyed.operator, "backup", "save", backup)
    store = keyed.runtime.services.store
    with store.files.closed(sick.id):
        zero_a_page(store.path(sick.id), "links")

    saved = cli.run(keyed.operator, "backup", "save", backup)
    assert saved.exit_code == 1 and "FAILED sick" in saved.stdout and "damaged" in saved.stderr
    checked = cli.run(None, "backup", "verify", backup)
    assert checked.exit_code == 1 and "FAILED sick" in checked.stdout and "healthy" in checked.stdout

    into = ["--data", tmp_path / "new/data", "--yes"]
    done = cli.json(None, "backup", "restore", backup, *into)
    assert done["tenants"] == 1 and done["warnings"][-1].startswith("sick is NOT restored")
    [earlier] = tmp_path.glob("all-*.zip")
    cli.text(None, "backup", "restore", earlier, "--tenant", "sick", *into)
    with ThreadServer(tmp_path / "new") as new:
        assert [Agent(new.url, agent.token).timeline() for agent in (ada, bot)] == [[theirs], [kept]]

    # Release 0.1.0 saved a damaged vault without noticing.
    unsound = rewritten(earlier, f"vaults/{sick.id}.sqlite", lambda data: data[:8192] + bytes(4096) + data[12288:])
    result = cli.run(None, "backup", "restore", unsound, "--data", tmp_path / "third")
    assert result.exit_code == 1 and "sick is NOT restored" in result.stderr
    assert [path.stem for path in (tmp_path / "third/vaults").iterdir()] == [healthy.id]


def test_an_encrypted_file_opens_only_whole_and_with_its_key(keyed, cli, tmp_path):
    team, backup, second = keyed.team("quokkateam"), tmp_path / "all.zip", tmp_path / "second.zip"
    ada = team.agent("ada-code", "ada")
    saved = ada.save("The quokka is the door code")
    assert cli.json(keyed.operator, "backup", "save", "--encrypt", backup)["encrypted"]
    cli.text(keyed.operator, "backup", "save", "--encrypt", second)
    member = f"vaults/{team.id}.sqlite"
    with zipfile.ZipFile(backup) as archive, zipfile.ZipFile(second) as other:
        inside, foreign = b"".join(map(archive.read, archive.namelist())), other.read(member)
    assert b"quokka" not in inside and b"SQLite" not in inside

    assert "Set MEMHOLD_BACKUP_KEY" in cli.fails(None, "backup", "verify", backup)
    assert "another key" in cli.fails(None, "backup", "verify", backup, MEMHOLD_BACKUP_KEY=OTHER_KEY)
    restore = ["backup", "restore", "--data", tmp_path / "new/data"]
    for change in (
        lambda data: data[: 4 + int.from_bytes(data[:4])],
        lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:],
        lambda data: foreign,
    ):
        changed = rewritten(backup, member, change)
        assert "is damaged" in cli.fails(None, *restore, changed, MEMHOLD_BACKUP_KEY=BACKUP_KEY)
    cli.text(None, *restore, backup, MEMHOLD_BACKUP_KEY=OTHER_KEY, MEMHOLD_BACKUP_PREVIOUS_KEYS=BACKUP_KEY)
    with ThreadServer(tmp_path / "new") as new:
        assert Agent(new.url, ada.token).timeline() == [saved]
        assert "no key to encrypt with" in cli.fails(new.operator, "backup", "save", "--encrypt", second)


@pytest.mark.parametrize("how", ["everything", "everything twice", "one tenant", "by hand"])
def test_no_restore_brings_back_what_a_leaver_wrote_before_sharing_it(keyed, cli, tmp_path, how):
    team, backup = keyed.team(), tmp_path / "all.zip"
    ada, ben = team.agent("ada-code", "ada"), team.agent("ben-code", "ben")
    draft = ben.save("A private quokka draft", title="Plan")
    ben.ok("memory_update", id=draft, content="The shared plan", namespace="shared")
    cli.text(keyed.operator, "backup", "save", backup)
    team.api("DELETE", "/users/ben")
    cli.text(keyed.operator, "erase", "--leaver", "ben", "--tenant", team.name, "--yes")
    keyed.stop()

    restore = ["backup", "restore", backup, "--data", keyed.data, "--yes"]
    if how == "by hand":
        with zipfile.ZipFile(backup) as archive:
            archive.extract(f"vaults/{team.id}.sqlite", keyed.data)
    else:
        cli.text(None, *restore, *["--tenant", team.name] * (how == "one tenant"))
    if how == "everything twice":
        shutil.rmtree(keyed.data / "set-aside")
        cli.text(None, *restore)
    keyed.start()
    assert ada.ok("memory_get", id=draft)["content"] == "The shared plan"
    assert files_holding(keyed.data, "quokka") == []

    # Whoever has the name now keeps what they write, through a restart and through a restore.
    if not how.startswith("everything"):
        team.user("ben")
        ben = team.agent("ben-chat", "ben")
    own = ben.save("A new private note")
    cli.text(keyed.operator, "backup", "save", backup)
    keyed.stop()
    cli.text(None, *restore)
    keyed.start()
    assert ben.ok("memory_get", id=own)["namespace"] == "users/ben"


def test_what_is_put_in_a_leavers_namespace_after_its_erasure_is_kept(keyed, cli, tmp_path):
    team, backup = keyed.team(), tmp_path / "all.zip"
    admin = team.admin()
    team.agent("ben-code", "ben").save("A diary")
    team.api("DELETE", "/users/ben")
    cli.text(keyed.operator, "erase", "--leaver", "ben", "--tenant", team.name, "--yes")
    team.grant("user:root", "users/ben", "write")
    note = admin.save("A handover note", namespace="users/ben")
    cli.text(keyed.operator, "backup", "save", backup)
    keyed.stop()
    cli.text(None, "backup", "restore", backup, "--data", keyed.data, "--yes")
    keyed.start()
    assert admin.timeline() == [note]


def test_a_shared_memory_that_the_leaver_had_taken_is_restored_as_the_team_knew_it(keyed, cli, tmp_path):
    team, backup = keyed.team(), tmp_path / "all.zip"
    ada, ben = team.agent("ada-code", "ada"), team.agent("ben-code", "ben")
    taken = ada.save("A decision", namespace="shared", title="Choice")
    ben.ok("memory_update", id=taken, content="A decision, and a quokka", namespace="users/ben")
    cli.text(keyed.operator, "backup", "save", backup)
    ben.ok("memory_update", id=taken, content="A decision", namespace="shared")
    team.api("DELETE", "/users/ben")
    cli.text(keyed.operator, "erase", "--leaver", "ben", "--tenant", team.name, "--yes")
    keyed.stop()
    cli.text(None, "backup", "restore", backup, "--data", keyed.data, "--yes", "--tenant", team.name)
    keyed.start()
    assert ada.ok("memory_get", id=taken)["content"] == "A decision" and files_holding(keyed.data, "quokka") == []


def test_a_restore_leaves_every_file_with_the_folders_owner(keyed, cli, tmp_path):
    """As root, the folder is another user's, as it is on a platform's console."""
    data, outside = tmp_path / "volume", tmp_path / "outside"
    data.mkdir()
    outside.touch()
    (data / "link").symlink_to(outside)
    owner = os.geteuid() or 10001
    os.chown(data, owner, -1)
    keyed.team()
    cli.text(keyed.operator, "backup", "save", tmp_path / "all.zip")
    for _ in range(2):
        cli.text(None, "backup", "restore", tmp_path / "all.zip", "--data", data, "--yes")
    assert {path.lstat().st_uid for path in data.rglob("*")} == {owner} and outside.stat().st_uid == os.geteuid()


def test_a_download_that_nobody_reads_is_given_up():
    job = Job(send_timeout=0.01)
    with pytest.raises(Unavailable, match="stalled"):
        for _ in range(100):
            job.send(b"piece")
