"""Two servers on one prefix."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memhold.errors import CannotStart
from memhold.storage.replica import copies
from memhold.storage.replica.bucket import Bucket
from memhold.storage.replica.errors import Fenced
from memhold.storage.replica.verify import verify
from memhold.storage.sqlite import file
from memhold.storage.sqlite.store import SqliteStore
from tests.support.replicas import both_buckets, save, save_copied, settle, texts
from tests.support.s3 import MASTER_KEY, Link


@both_buckets
def test_the_newer_start_takes_over_and_the_older_keeps_what_it_acknowledged(site, store, tenant):
    save_copied(store, tenant, "shared past")
    newer = site.start("b")
    save_copied(newer, tenant, "newer's")

    save(store, tenant, "older's last")
    assert "taken over" in store.await_copy(tenant)
    with pytest.raises(Fenced, match="Use the newer server"):
        save(store, tenant, "refused")
    assert "fenced" in store.fault()
    site.stop(store)
    with closing(SqliteStore(site.folder / "a")) as kept:
        assert texts(kept, tenant) == ["shared past", "older's last"]

    assert verify(newer, tenant).problems == []
    site.lose(newer)
    assert texts(site.start("c"), tenant) == ["shared past", "newer's"]


def test_a_fenced_folder_that_starts_again_follows_the_bucket_and_sets_its_own_aside(site, store, tenant):
    save_copied(store, tenant, "shared past")
    store.bucket.objects.down = True
    save(store, tenant, "never sent")
    newer = site.start("b")
    save_copied(newer, tenant, "newer's")
    site.stop(newer)
    site.crash(store)

    store = site.start()
    assert texts(store, tenant) == ["shared past", "newer's"]
    with file.peek(*store.folder.aside(tenant)) as tx:
        assert tx.column("SELECT content FROM memories") == ["shared past", "never sent"]


def test_a_stale_server_cannot_write_into_names_that_pruning_freed(site, store, tenant):
    save_copied(store, tenant, "one")
    newer = site.start("b")
    save_copied(newer, tenant, "two")
    copies.purge(newer, tenant)
    save(store, tenant, "stale")
    assert "taken over" in store.await_copy(tenant)
    assert verify(newer, tenant).problems == []
    assert texts(site.start("c"), tenant) == ["one", "two"]


def test_an_idle_server_learns_of_it_when_asked_and_may_then_delete_nothing(site, store, tenant):
    save_copied(store, tenant, "one")
    assert store.probe() is None
    settle(site.start("b"))
    before = site.names(f"db/{tenant}/")
    with pytest.raises(Fenced):
        copies.purge(store, tenant)
    assert "taken over" in store.probe() and site.names(f"db/{tenant}/") == before


def test_a_start_during_an_outage_yields_to_a_server_started_since(site, store, tenant):
    save_copied(store, tenant, "one")
    site.stop(store)
    shutil.copytree(site.folder / "a", site.folder / "b")
    link = Link(site.objects)
    link.down = True
    older, newer = site.start(link=link), site.start("b")
    link.down = False
    assert "taken over" in older.probe()
    save_copied(newer, tenant, "two")


@both_buckets
def test_of_servers_that_start_together_exactly_one_holds_the_lease(site, store):
    settle(store)
    buckets = [Bucket(site.objects, MASTER_KEY) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda bucket: bucket.claim(None), buckets))
    assert len({bucket.epoch for bucket in buckets}) == 4
    *losers, winner = sorted(buckets, key=lambda bucket: bucket.epoch)
    winner.check_lease()
    for loser in losers:
        with pytest.raises(Fenced):
            loser.check_lease()


def test_a_store_that_ignores_conditional_writes_is_refused_at_start(site):
    site.objects.create = lambda key, data: site.objects.put(key, data) or True
    with pytest.raises(CannotStart, match="ignores conditional writes"):
        site.start()
