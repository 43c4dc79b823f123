"""Tenants that nobody uses cost no file opening and no request."""

import threading

from memhold.clock import DAY, system_clock
from memhold.storage.interface import NOT_FETCHED
from memhold.storage.replica.shipper import Shipper
from memhold.storage.sqlite.store import SqliteStore
from tests.support.replicas import QUICK, replicated_server, save, save_copied, settle, texts
from tests.support.s3 import Link, MemoryObjects
from tests.support.servers import TIMEOUT, wait_until


def test_a_start_reads_no_idle_vault_but_finds_one_that_changed_meanwhile(site, store, tenant):
    save_copied(store, tenant, "one")
    site.stop(store)
    opened_at = (store.folder.root / "vaults").stat().st_mtime_ns  # opening a vault makes its log there
    store = site.start()
    store.upkeep.surveyed.wait()
    assert store.states[tenant].head and (store.folder.root / "vaults").stat().st_mtime_ns == opened_at
    site.stop(store)

    without_bucket = SqliteStore(store.folder.root)
    save(without_bucket, tenant, "two")
    without_bucket.close()
    store = site.start()
    store.upkeep.surveyed.wait()
    settle(store, tenant)
    site.lose(store)
    assert texts(site.start(), tenant) == ["one", "two"]


def test_a_damaged_cache_is_passed_over(site, store, tenant):
    save_copied(store, tenant, "one")
    site.stop(store)
    cache = store.folder.root / "vault-states.jsonl"
    cache.write_bytes(cache.read_bytes()[:-20] + b"\xff")
    store = site.start()
    store.upkeep.surveyed.wait()
    assert store.states[tenant].head


def test_after_a_lost_disk_unused_vaults_are_fetched_in_the_background(site, store, tenant):
    save_copied(store, tenant, "one")
    site.lose(store)
    store = site.start()
    assert store.fingerprint(tenant) == NOT_FETCHED
    store.upkeep.list_unfetched()
    store.upkeep.nudge()
    wait_until(lambda: store.folder.vaults() == [tenant])


def test_a_new_commit_does_not_wait_for_the_backlog():
    released = threading.Event()
    shipper = Shipper(lambda name: name == "active" or released.wait(TIMEOUT), system_clock, QUICK)
    shipper.start()
    for number in range(50):
        shipper.wake(f"idle{number}", backlog=True)
    shipper.wake("active")
    assert shipper.wait("active", 5) is None
    released.set()
    assert shipper.stop(drain=True) == []


def test_the_daily_upkeep_leaves_an_unchanged_vault_closed(tmp_path):
    link, keys = Link(MemoryObjects()), []
    link.before = lambda verb, key: keys.append(str(key))
    with replicated_server(tmp_path, link) as server:
        team = server.team()

        def opened_by_next_upkeep():
            server.stop()
            server.clock.advance(2 * DAY)
            keys.clear()
            server.start()
            assert not server.runtime.upkeep.run_due()
            return any(team.id in key for key in keys)

        wait_until(lambda: not opened_by_next_upkeep())
        bot = team.agent("bot")
        bot.save("the van is green")
        bot.settle()
        assert opened_by_next_upkeep()
