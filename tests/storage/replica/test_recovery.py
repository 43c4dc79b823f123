"""A lost, damaged or outdated disk."""

import shutil
from contextlib import closing

import pytest

from memhold.errors import CannotStart, Unavailable
from memhold.storage.accounts import erasures, tenants
from memhold.storage.replica.verify import verify
from memhold.storage.sqlite.store import SqliteStore
from tests.support.replicas import both_buckets, new_tenant, rows, save, save_copied, settle, texts
from tests.support.s3 import Link, MemoryObjects


def unplugged(site):
    link = Link(site.objects)
    link.down = True
    return link


@both_buckets
def test_an_empty_disk_restores_the_accounts_at_start_and_a_vault_on_first_use(site, store, tenant):
    other = new_tenant(store, "other")
    save_copied(store, other, "theirs")
    last = save_copied(store, tenant, "one", "two", "three")
    before = rows(store, tenant), rows(store, "accounts")
    site.lose(store)

    store = site.start()
    assert store.folder.vaults() == []
    assert (rows(store, tenant), rows(store, "accounts")) == before
    assert store.folder.vaults() == [tenant]
    assert save(store, tenant, "four") > last + 1000
    assert verify(store, tenant).problems == []


def test_no_id_is_given_twice_however_often_the_disk_is_lost(site, store, tenant):
    given = [save_copied(store, tenant, "copied")]
    for _ in range(3):
        store.bucket.objects.down = True
        given.append(save(store, tenant, "never copied"))
        site.lose(store)
        store = site.start()
        assert texts(store, tenant) == ["copied"]
    assert given == sorted(set(given))


def test_what_a_crash_left_unsent_is_sent_at_the_next_start_unasked(site, store, tenant):
    save_copied(store, tenant, "one")
    store.bucket.objects.down = True
    save(store, tenant, "two")
    site.crash(store)
    store = site.start()
    store.upkeep.surveyed.wait()
    settle(store, tenant)
    site.lose(store)
    assert texts(site.start(), tenant) == ["one", "two"]


def test_an_outage_at_start_is_not_taken_for_an_empty_bucket(site, store, tenant):
    settle(store, tenant)
    site.lose(store)
    with pytest.raises(CannotStart, match="cannot be reached"):
        site.start(link=unplugged(site))
    assert not store.path("accounts").exists()


def test_an_outage_at_first_use_is_an_error_and_passes(site, store, tenant):
    save_copied(store, tenant, "one")
    site.lose(store)
    store = site.start()
    store.bucket.objects.down = True
    with pytest.raises(Unavailable, match="cannot be reached"):
        texts(store, tenant)
    store.bucket.objects.down = False
    assert texts(store, tenant) == ["one"]


def test_a_kept_disk_starts_during_an_outage_and_catches_up(site, store, tenant):
    save_copied(store, tenant, "one")
    site.stop(store)
    store = site.start(link=unplugged(site))
    save(store, tenant, "two")
    store.bucket.objects.down = False
    settle(store, tenant)
    site.lose(store)
    assert texts(site.start(), tenant) == ["one", "two"]


@both_buckets
def test_a_wrong_key_is_an_error_and_fences_nobody(site, store, tenant):
    save_copied(store, tenant, "one")
    with pytest.raises(CannotStart, match="MEMHOLD_BACKUP_KEY does not open"):
        site.start("b", key=bytes(32))
    save_copied(store, tenant, "two")


def test_the_accounts_never_reach_the_bucket_before_a_new_tenants_vault(site, store):
    settle(store)
    link = store.bucket.objects

    def refuse_vaults(verb, key):
        link.down = "db/t_" in key and verb == "create"
        if link.down:
            link.get(key)

    link.before = refuse_vaults
    new_tenant(store)
    assert store.await_copy("accounts")
    site.lose(store)
    with site.start().accounts.read() as tx:
        assert tenants.every(tx) == []


@pytest.mark.parametrize("damage", ["header", "pages", "emptied", "deleted"])
def test_a_corrupt_vault_is_set_aside_and_restored_and_others_go_on(site, store, tenant, damage):
    other = new_tenant(store, "other")
    save_copied(store, tenant, "one", "two")
    with store.accounts.write() as tx:
        erasures.record(tx, tenant, [0])  # an erasure long ago is no reason to delete the damaged file
    with store.files.closed(tenant):
        path, data = store.path(tenant), store.path(tenant).read_bytes()
        spoiled = {"header": b"junk" * 25 + data[100:], "pages": data[:4096] + b"\xff" * (len(data) - 4096)}
        path.unlink() if damage == "deleted" else path.write_bytes(spoiled.get(damage, b""))

    assert texts(store, tenant) == ["one", "two"]
    assert len(store.folder.aside(tenant)) == (damage != "deleted")
    save_copied(store, other, "unaffected")
    save_copied(store, tenant, "three")
    assert store.vault(other).generation == 0
    assert verify(store, tenant).problems == []


def test_damage_to_one_table_loses_nothing_that_was_acknowledged(site, store, tenant):
    save_copied(store, tenant, "copied")
    store.bucket.objects.down = True
    save(store, tenant, "not yet copied")
    with store.vault(tenant).read() as tx:
        page = tx.value("SELECT rootpage FROM sqlite_schema WHERE name = 'memories'")
    with store.files.closed(tenant), store.path(tenant).open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)

    with pytest.raises(Unavailable, match="is being restored"):
        texts(store, tenant)
    store.bucket.objects.down = False
    assert texts(store, tenant) == ["copied", "not yet copied"]
    assert verify(store, tenant).problems == []


def test_corrupt_accounts_are_restored_at_start(site, store, tenant):
    save_copied(store, tenant, "one")
    before = rows(store, "accounts")
    site.stop(store)
    store.path("accounts").write_bytes(b"junk" * 5000)
    store = site.start()
    assert rows(store, "accounts") == before
    assert texts(store, tenant) == ["one"]


def test_a_disk_put_back_from_an_older_snapshot_gives_way_to_the_bucket(site, store, tenant):
    save_copied(store, tenant, "one")
    site.stop(store)
    shutil.copytree(site.folder / "a", site.folder / "older")
    store = site.start()
    save_copied(store, tenant, "two")
    site.stop(store)
    assert texts(site.start("older"), tenant) == ["one", "two"]


def test_a_bucket_can_be_added_to_a_folder_in_use_and_taken_away_for_a_while(site):
    with closing(SqliteStore(site.folder / "a")) as plain:
        tenant = new_tenant(plain)
        save(plain, tenant, "before any bucket")
    site.stop(site.start())
    with closing(SqliteStore(site.folder / "a")) as plain:
        save(plain, tenant, "while it was away")
    site.stop(site.start())
    assert texts(site.start("b"), tenant) == ["before any bucket", "while it was away"]


def test_a_new_bucket_and_key_get_every_vault_even_one_that_nobody_opens(site, store, tenant):
    save_copied(store, tenant, "one")
    site.stop(store)
    site.objects, key = MemoryObjects(), bytes(32)
    site.stop(site.start(key=key))
    assert texts(site.start("b", key=key), tenant) == ["one"]


def test_another_installations_prefix_is_refused_and_left_alone(site, store, tenant):
    settle(store, tenant)
    SqliteStore(site.folder / "b").close()
    with pytest.raises(CannotStart, match="another memhold installation"):
        site.start("b")
    save_copied(store, tenant, "still ours")
