"""What goes to the bucket, when, and what happens while it cannot."""

import threading
import zlib
from contextlib import closing, suppress
from dataclasses import replace

import pytest

from memhold.errors import CannotStart
from memhold.storage import schema
from memhold.storage.accounts import tenants
from memhold.storage.replica.errors import BucketDown
from memhold.storage.replica.verify import verify
from memhold.storage.sqlite import file, outbox, tables
from memhold.storage.sqlite.connection import connect
from memhold.storage.vault import counters, memories
from tests.support.replicas import QUICK, add, both_buckets, new_tenant, rows, save, save_copied, settle, texts
from tests.support.s3 import MASTER_KEY
from tests.support.servers import wait_until


def extend_schema(monkeypatch, sql):
    """Stands for the next release, whose vaults have one more version."""
    usual, version = schema.scripts, schema.VERSIONS["vault"] + 1

    def scripts(kind, wanted, dialect):
        return [("extra.sql", sql)] if (kind, wanted) == ("vault", version) else usual(kind, wanted, dialect)

    monkeypatch.setattr(schema, "scripts", scripts)
    monkeypatch.setitem(schema.VERSIONS, "vault", version)


@pytest.mark.parametrize("kind", ["accounts", "vault"])
def test_every_table_has_a_key_that_is_never_null(tmp_path, kind):
    """SQLite's sessions silently pass over a table without one, and a row with NULL in it."""
    file.create(tmp_path / "new.sqlite", kind)
    with closing(connect(tmp_path / "new.sqlite")) as connection:
        assert len(tables.replicated(connection)) > 5
        for table in tables.replicated(connection):
            key = connection.execute('SELECT "notnull" FROM pragma_table_info(?) WHERE pk', (table,)).fetchall()
            assert len(key) == 1 or (key and all(required for (required,) in key)), table


def test_a_new_table_with_its_cascades_and_triggers_is_copied_unasked(site, monkeypatch):
    extend_schema(
        monkeypatch,
        """CREATE TABLE stars (id INTEGER PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE, n INTEGER UNIQUE);
        CREATE TRIGGER star AFTER INSERT ON memories BEGIN INSERT INTO stars VALUES (new.id, new.id); END;""",
    )
    store = site.start()
    tenant = new_tenant(store)
    save_copied(store, tenant, "one", "two", "three")
    with store.vault(tenant).write() as tx:
        memories.erase(tx, memories.get(tx, 3))
        tx.execute("UPDATE stars SET n = -n")
        tx.execute("UPDATE stars SET n = 3 + n")  # the two swap their unique values
    settle(store, tenant)
    site.lose(store)
    with site.start().vault(tenant).read() as tx:
        assert tx.rows("SELECT * FROM stars ORDER BY id") == [(1, 2), (2, 1)]


def test_a_migration_starts_a_snapshot_and_an_older_copy_is_migrated_on_restore(site, store, tenant, monkeypatch):
    idle = new_tenant(store, "idle")
    save_copied(store, idle, "old")
    save_copied(store, tenant, "one")
    site.stop(store)
    extend_schema(monkeypatch, "ALTER TABLE memories ADD COLUMN mood TEXT NOT NULL DEFAULT 'calm'")
    store = site.start()
    save_copied(store, tenant, "two")
    with store.vault(tenant).write() as tx:
        tx.execute("UPDATE memories SET mood = 'glad' WHERE id = 2")
    settle(store, tenant)
    assert len(site.names(f"db/{tenant}/snapshots/")) == 2
    site.lose(store)

    store = site.start()
    for name, moods in ((tenant, ["calm", "glad"]), (idle, ["calm"])):
        with store.vault(name).read() as tx:
            assert tx.column("SELECT mood FROM memories ORDER BY id") == moods
        assert verify(store, name).problems == []


def test_a_commit_is_uploaded_with_nobody_waiting_and_a_rollback_is_not(site, store, tenant):
    settle(store, tenant)
    with suppress(KeyError), store.vault(tenant).write() as tx:
        add(tx, "rolled back")
        raise KeyError
    save(store, tenant, "kept")
    wait_until(lambda: site.names(f"db/{tenant}/log/"))
    site.lose(store)
    assert texts(site.start(), tenant) == ["kept"]


@both_buckets
def test_the_bucket_shows_no_text_name_or_key(site, store):
    tenant = new_tenant(store, "quokkateam")
    save_copied(store, tenant, "quokka " * 100)
    store.upkeep.snapshot(tenant)
    for key in site.names():
        data = site.objects.get(key)
        assert b"quokka" not in key.encode() + data and b"SQLite" not in data
        assert MASTER_KEY not in data and store.bucket.keys.secret(tenant) not in data
        assert len(zlib.compress(data)) >= len(data)
    assert store.bucket.keys.secret(tenant) != store.bucket.keys.secret("accounts")


def test_idling_and_reading_make_no_request_and_the_outbox_stays_small(site, store, tenant):
    save_copied(store, tenant, "one")
    store.bucket.objects.requests.clear()
    for _ in range(600):
        with store.vault(tenant).write(lazy=True) as tx:
            counters.advance(tx, "reads")
    store.upkeep.round()
    assert not store.bucket.objects.requests
    with store.vault(tenant).read() as tx:
        assert tx.value("SELECT count(*) FROM replica_outbox") <= 256

    save_copied(store, tenant, "two")
    assert store.bucket.objects.requests == {"create": 1, "get": 1}
    site.lose(store)
    with site.start().vault(tenant).read() as tx:
        assert counters.current(tx, "reads") == 600


def test_saves_go_on_during_an_outage_which_shows_and_then_drains(site, store, tenant):
    settle(store, tenant)
    store.bucket.objects.down = True
    for number in range(20):
        save(store, tenant, f"note {number}")
    assert "has not reached the backup" in store.vault(tenant).await_copy()
    state = store.vault(tenant).copy_state()
    assert state.behind and state.lag_seconds > 0 and "cannot be reached" in state.problem
    assert store.fault() is None

    store.bucket.objects.down = False
    wait_until(lambda: store.vault(tenant).copy_state().lag_seconds == 0)
    assert not store.vault(tenant).copy_state().behind
    site.lose(store)
    assert len(texts(site.start(), tenant)) == 20


def test_an_upload_that_hangs_holds_up_no_save_and_no_other_tenant(site, store, tenant):
    other = new_tenant(store, "other")
    settle(store, tenant, other)
    hanging, release = threading.Event(), threading.Event()
    store.bucket.objects.before = lambda verb, key: tenant in key and (hanging.set(), release.wait())
    save(store, tenant, "one")
    hanging.wait()
    save(store, tenant, "two")
    save_copied(store, other, "theirs")
    store.pace = replace(QUICK, timeout=0.01)
    assert "slow to answer" in store.await_copy(tenant)
    release.set()


def test_a_clean_stop_sends_what_is_waiting(site):
    store = site.start(pace=replace(QUICK, gather=3600))
    tenant = new_tenant(store)
    save(store, tenant, "last words")
    site.stop(store)
    assert texts(site.start("b"), tenant) == ["last words"]


@pytest.mark.parametrize("restart", [False, True])
def test_an_upload_whose_reply_was_lost_is_applied_once(site, store, tenant, restart):
    save_copied(store, tenant, "one")
    link = store.bucket.objects

    def lose_reply(verb, key):
        link.down = True
        raise BucketDown("The reply was lost.")

    link.after = lose_reply
    save(store, tenant, "two")
    wait_until(lambda: link.down)
    save(store, tenant, "three")
    if restart:
        site.crash(store)
        store = site.start()
    else:
        link.after, link.down = lambda verb, key: None, False
    save_copied(store, tenant, "four")
    assert store.folder.aside() == [] and verify(store, tenant).problems == []
    site.lose(store)
    assert texts(site.start(), tenant) == ["one", "two", "three", "four"]


def test_a_commit_too_large_for_a_segment_goes_in_a_snapshot_of_several_parts(site, store, tenant):
    settle(store, tenant)
    with store.vault(tenant).write() as tx:
        tx.execute("UPDATE memories SET source = ? WHERE id = ?", "x" * outbox.LARGEST_COMMIT, add(tx, "long"))
    settle(store, tenant)
    assert site.names(f"db/{tenant}/parts/") and not site.names(f"db/{tenant}/log/")
    before = rows(store, tenant)
    site.lose(store)
    assert rows(site.start(), tenant) == before


def test_many_tenants_write_at_once_through_a_few_open_files(site):
    store = site.start(open_files=3)
    ids = [new_tenant(store, f"team{number}") for number in range(6)]
    writers = [threading.Thread(target=lambda t=t: [save(store, t, f"{t} {n}") for n in range(10)]) for t in ids]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    settle(store, *ids)
    site.lose(store)
    store = site.start(open_files=3)
    assert [texts(store, t) for t in ids] == [[f"{t} {n}" for n in range(10)] for t in ids]


@both_buckets
def test_the_key_can_be_rotated_and_the_old_one_then_opens_nothing(site, store, tenant):
    save_copied(store, tenant, "one")
    site.lose(store)
    new_key = bytes(range(1, 33))
    site.lose(site.start(key=new_key, previous=[MASTER_KEY]))
    with pytest.raises(CannotStart, match="MEMHOLD_BACKUP_KEY"):
        site.start(key=MASTER_KEY)
    assert texts(site.start(key=new_key), tenant) == ["one"]


@both_buckets
def test_deleting_a_tenant_removes_its_copies_even_across_an_outage_and_a_restart(site, store, tenant):
    other = new_tenant(store, "other")
    save_copied(store, other, "theirs")
    save_copied(store, tenant, "one")
    store.bucket.objects.down = True
    with store.accounts.write() as tx:
        tenants.delete(tx, tenant)
    store.delete_vault(tenant)
    site.crash(store)
    site.stop(site.start())
    assert not [key for key in site.names() if tenant in key]
    assert not list((site.folder / "a").rglob(f"{tenant}*"))
    assert texts(site.start("b"), other) == ["theirs"]
