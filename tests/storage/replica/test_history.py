"""Snapshots, pruning, rewinding and erasure."""

import threading
from random import Random

import pytest

from memhold.clock import DAY
from memhold.errors import Invalid
from memhold.storage.accounts import erasures, tenants
from memhold.storage.replica import copies
from memhold.storage.replica.rewind import rewind
from memhold.storage.replica.verify import verify
from memhold.storage.vault import memories
from tests.support.replicas import (
    add,
    files_holding,
    new_tenant,
    open_bucket_text,
    rows,
    save,
    save_copied,
    settle,
    texts,
)
from tests.support.servers import wait_until


def erase(store, tenant, memory_id):
    with store.vault(tenant).write() as tx, store.accounts.write() as accounts:
        memories.erase(tx, memories.get(tx, memory_id))
        erasures.record(accounts, tenant, [memory_id])
    store.vault(tenant).scrub()


def test_snapshots_bound_the_segments_that_a_restore_reads(site):
    store = site.start(snapshot_every=5)
    tenant = new_tenant(store)
    save_copied(store, tenant, *map(str, range(18)))
    wait_until(lambda: store.upload(tenant).state().segments < 5)
    assert len(store.bucket.history(tenant).recent()) <= 6
    before = rows(store, tenant)
    site.lose(store)
    assert rows(site.start(), tenant) == before


def test_snapshots_and_verifying_under_constant_writes_stay_exact(site, store, tenant):
    done = threading.Event()
    writer = threading.Thread(
        target=lambda: [save(store, tenant, "more") for _ in iter(lambda: done.wait(0.005), True)]
    )
    writer.start()
    try:
        for _ in range(3):
            store.upkeep.snapshot(tenant)
            assert verify(store, tenant).problems == []
    finally:
        done.set()
        writer.join()


def test_pruning_keeps_every_moment_of_the_retention_and_drops_erased_text_after_it(site):
    store = site.start(retention=4 * DAY)
    tenant = new_tenant(store)
    erase(store, tenant, save_copied(store, tenant, "quokka"))
    moments = []
    for day in range(10):
        save_copied(store, tenant, f"day {day}")
        moments.append(site.tick(0.55 * DAY))
        store.upkeep._next_try.clear()
        store.upkeep.round()
        assert day > 2 or b"quokka" in open_bucket_text(store, tenant)

    assert b"quokka" not in open_bucket_text(store, tenant)
    assert len(site.names(f"db/{tenant}/snapshots/")) <= 6
    assert verify(store, tenant).problems == []
    with pytest.raises(Invalid, match="The copies go back to"):
        rewind(store, tenant, moments[1])
    rewind(store, tenant, moments[6])
    assert texts(store, tenant) == [f"day {day}" for day in range(7)]


def test_a_jump_of_this_machines_clock_prunes_nothing(site, store, tenant):
    start = site.clock()
    site.objects.clock = lambda: start
    save_copied(store, tenant, "one")
    store.upkeep.snapshot(tenant)
    before = set(site.names(f"db/{tenant}/"))
    site.clock.advance(400 * DAY)
    store.upkeep.round()
    site.clock.advance(-800 * DAY)
    save_copied(store, tenant, "two")
    assert before <= set(site.names(f"db/{tenant}/"))
    site.lose(store)
    assert texts(site.start(), tenant) == ["one", "two"]


def test_a_rewind_stops_inside_a_segment_touches_nothing_else_and_can_be_undone(site, store, tenant):
    other = new_tenant(store, "other")
    settle(store, tenant, other)
    with store.upload_lock(tenant):
        save(store, tenant, "one")
        moment = site.tick()
        last = save(store, tenant, "two")
    save_copied(store, other, "theirs")
    untouched = rows(store, other), rows(store, "accounts")

    done = rewind(store, tenant, moment)
    assert (texts(store, tenant), done.memories) == (["one"], 1)
    assert (rows(store, other), rows(store, "accounts")) == untouched
    assert save_copied(store, tenant, "three") > last
    between = site.tick()

    site.lose(store)
    store = site.start()
    assert texts(store, tenant) == ["one", "three"]
    rewind(store, tenant, done.undo_at)
    assert texts(store, tenant) == ["one", "two"]
    rewind(store, tenant, between)
    assert texts(store, tenant) == ["one", "three"]
    assert verify(store, tenant).problems == []


def test_a_rewind_to_the_future_is_refused(site, store, tenant):
    with pytest.raises(Invalid, match="in the future"):
        rewind(store, tenant, site.clock() + 3600)


def test_erasing_during_an_outage_clears_the_outbox_and_the_text_is_never_sent(site, store, tenant):
    settle(store, tenant)
    store.bucket.objects.down = True
    doomed = save(store, tenant, "quokka")
    save(store, tenant, "kept")
    assert files_holding(store.folder.root, "quokka")
    erase(store, tenant, doomed)
    assert files_holding(store.folder.root, "quokka") == []

    store.bucket.objects.down = False
    settle(store, tenant)
    assert b"quokka" not in open_bucket_text(store, tenant)
    site.lose(store)
    assert texts(site.start(), tenant) == ["kept"]


def test_an_erasure_holds_though_only_the_accounts_reached_the_bucket(site, store, tenant):
    doomed = save_copied(store, tenant, "quokka")
    with store.accounts.write() as tx:
        erasures.record(tx, tenant, [doomed])
    settle(store)
    site.lose(store)
    store = site.start()
    assert texts(store, tenant) == []
    assert files_holding(store.folder.root, "quokka") == []


def test_an_erasure_reaches_a_file_that_was_set_aside(site, store, tenant):
    doomed = save_copied(store, tenant, "quokka")
    with store.files.closed(tenant):
        store.folder.set_aside(tenant, "overtaken", site.clock())
    erase(store, tenant, doomed)
    assert store.folder.aside(tenant) and files_holding(store.folder.root, "quokka") == []


def test_no_trace_stays_in_pages_that_were_split_merged_or_rewritten(site, store, tenant):
    """Rows that grow are moved between pages, and must leave no copy where they were."""
    random, words = Random(0), {}
    with store.vault(tenant).write() as tx:
        for number in range(600):
            word = f"quokka{number}z" if number % 2 else f"wombat{number}z"
            words[add(tx, f"{word} " + "filler " * random.randint(0, 60))] = word
        for memory_id in random.sample(sorted(words), 400):
            tx.execute("UPDATE memories SET source = ? WHERE id = ?", "x" * random.randint(0, 600), memory_id)
            tx.execute("UPDATE passages SET vector = zeroblob(?) WHERE memory_id = ?", 384, memory_id)
    with store.vault(tenant).write() as tx:
        for memory_id in random.sample(sorted(words), len(words)):
            if "quokka" in words[memory_id]:
                memories.erase(tx, memories.get(tx, memory_id))
    store.vault(tenant).scrub()
    assert files_holding(store.folder.root, "wombat") and files_holding(store.folder.root, "quokka") == []
    copies.purge(store, tenant)
    assert b"quokka" not in open_bucket_text(store, tenant)


def test_purging_removes_the_copies_of_a_tenant_whose_deletion_a_lost_disk_cut_short(site, store, tenant):
    other = new_tenant(store, "other")
    settle(store, tenant, other)
    with store.accounts.write() as tx:
        tenants.delete(tx, tenant)
    settle(store)
    site.lose(store)
    assert copies.purge_deleted_tenants(site.start()) == 1
    assert not [key for key in site.names() if tenant in key] and site.names(f"db/{other}/")
