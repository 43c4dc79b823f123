"""Snapshots are read from the live file, with no copy of it on the disk."""

import shutil
import threading
from contextlib import contextmanager

import pytest

from memhold.errors import Unavailable
from memhold.storage.replica import copies
from memhold.storage.replica.verify import verify
from memhold.storage.vault import memories
from tests.support.disks import SmallDisk
from tests.support.replicas import add, files_holding, new_tenant, save, save_copied, settle, texts, zero_a_page
from tests.support.s3 import BACKUP_KEY
from tests.support.servers import TIMEOUT, Agent, ProcessServer, ThreadServer, wait_until


@contextmanager
def snapshot_under_way(store, tenant):
    """Holds the upload after its first parts."""
    began, release = threading.Event(), threading.Event()
    store.bucket.objects.before = lambda verb, key: "/parts/" in key and (began.set(), release.wait(TIMEOUT))
    uploader = threading.Thread(target=store.upkeep.snapshot, args=(tenant,))
    uploader.start()
    try:
        assert began.wait(TIMEOUT)
        yield
    finally:
        release.set()
        uploader.join()


def test_writes_and_erasures_go_on_during_a_snapshot_and_change_none_of_its_bytes(site):
    store = site.start(part_bytes=40_000)
    tenant = new_tenant(store)
    doomed = save_copied(store, tenant, "quokka")
    with snapshot_under_way(store, tenant):
        assert list(store.folder.root.glob("scratch/*")) == []
        with store.vault(tenant).write() as tx:  # large enough for SQLite to try a checkpoint
            tx.execute("UPDATE memories SET source = ?", "x" * 5_000_000)
        save_copied(store, tenant, "during")
        with store.vault(tenant).write() as tx:
            memories.erase(tx, memories.get(tx, doomed))
        with pytest.raises(Unavailable, match="as soon as it ends"):
            store.vault(tenant).scrub()
    assert files_holding(store.folder.root, "quokka") == []
    assert verify(store, tenant).problems == []
    site.lose(store)
    assert texts(site.start(), tenant) == ["during"]


def test_a_damaged_file_never_replaces_a_good_history(site, store, tenant):
    save_copied(store, tenant, "one")
    with store.files.closed(tenant):
        zero_a_page(store.path(tenant), "links")
    with pytest.raises(Unavailable, match="damaged"):
        copies.purge(store, tenant)
    save(store, tenant, "two")
    settle(store, tenant)
    assert store.folder.aside(tenant) and verify(store, tenant).problems == []
    assert texts(store, tenant) == ["one", "two"]


@pytest.mark.services
@pytest.mark.sqlite
def test_a_vault_on_most_of_the_disk_catches_up_after_an_erasure_in_an_outage(tmp_path, s3, proxy, cli):
    with ThreadServer(tmp_path / "before") as before:
        team = before.team()
        keys = team.agent("ada-code", "ada"), before.team().agent("bot")
        doomed = keys[0].save("The door code")
        with before.runtime.services.store.vault(team.id).write() as tx:
            tx.execute("UPDATE memories SET source = ? WHERE id = ?", "x" * 9_500_000, add(tx, "large"))
    with SmallDisk(tmp_path / "disk") as disk:  # of 16 MiB
        shutil.copytree(before.data, disk.from_outside / "data")
        variables = s3.variables(endpoint=proxy.url)
        with ProcessServer(tmp_path, prefix=disk.prefix, MEMHOLD_DATA=disk.folder / "data", **variables) as server:
            ada, other = (Agent(server.url, key.token) for key in keys)
            cli.text(server.operator, "backup", "now")
            proxy.fault = lambda method, path: 403
            ada.ok("memory_forget", id=doomed, erase=True)
            assert cli.run(server.operator, "backup", "status", "--strict").exit_code == 1
            assert cli.run(server.operator, "backup", "status").exit_code == 0
            proxy.fault = lambda method, path: None
            wait_until(lambda: cli.run(server.operator, "backup", "status", "--strict").exit_code == 0)
            assert other.save("Another team's note")
            assert "no room" in cli.run(server.operator, "backup", "verify").stdout
            cli.text(server.operator, "backup", "save", "--encrypt", tmp_path / "all.zip")
    assert cli.json(None, "backup", "verify", tmp_path / "all.zip", MEMHOLD_BACKUP_KEY=BACKUP_KEY)["ok"]
    assert cli.json(None, "backup", "restore", "--data", tmp_path / "drill", **variables)["tenants"] == 2
