"""Rewinding a history in which the server's clock was wrong."""

from contextlib import contextmanager, nullcontext

import pytest

from memhold.clock import DAY
from memhold.storage.replica.rewind import rewind
from tests.support.replicas import save, save_copied, settle, texts

HOUR = 3600


@contextmanager
def clock_off(site, seconds):
    site.clock.advance(seconds)
    yield
    site.clock.advance(-seconds)


@pytest.mark.parametrize("one_upload", [False, True])
@pytest.mark.parametrize("snapshot", [False, True])
@pytest.mark.parametrize("misdated", ["bad", "after"])
def test_a_save_dated_an_hour_early_keeps_no_bad_save(site, store, tenant, misdated, snapshot, one_upload):
    save_copied(store, tenant, "good")
    moment = site.tick()
    with store.upload_lock(tenant) if one_upload else nullcontext():
        for text in ("bad", "after"):
            with clock_off(site, -HOUR * (text == misdated)):
                (save if one_upload else save_copied)(store, tenant, text)
    if snapshot:
        store.upkeep.snapshot(tenant)
    site.tick()

    done = rewind(store, tenant, moment)
    assert texts(store, tenant) == ["good"] and "clock was wrong" in done.warnings[0]
    site.tick()
    assert rewind(store, tenant, done.undo_at).warnings == []
    assert texts(store, tenant) == ["good", "bad", "after"]


def test_a_misdated_save_between_two_that_are_kept_is_kept(site, store, tenant):
    save_copied(store, tenant, "one")
    for text, error in (("behind", -HOUR), ("ahead", 400 * DAY)):
        with clock_off(site, error):
            save_copied(store, tenant, text)
    save_copied(store, tenant, "four")
    moment = site.tick()
    save_copied(store, tenant, "bad")
    assert rewind(store, tenant, moment).warnings == []
    assert texts(store, tenant) == ["one", "behind", "ahead", "four"]


def test_the_buckets_clock_shows_a_misdated_save_that_the_order_cannot(site, store, tenant):
    settle(store, tenant)
    moment = site.tick(2 * HOUR) + 1.5 * HOUR
    with store.upload_lock(tenant), clock_off(site, -HOUR):
        save(store, tenant, "bad")
    settle(store, tenant)
    assert "reached the bucket only at" in rewind(store, tenant, moment).warnings[0]
