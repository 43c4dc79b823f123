"""Objects that are cut, altered, swapped, missing or malformed."""

import zlib
from contextlib import closing, suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from memhold.errors import CannotStart, Unavailable
from memhold.storage.replica import copies, replay, sealing
from memhold.storage.replica.bucket import Bucket
from memhold.storage.replica.download import download
from memhold.storage.replica.entries import Entry
from memhold.storage.replica.errors import BadObject
from memhold.storage.replica.rewind import rewind
from memhold.storage.replica.verify import verify
from memhold.storage.sqlite.folder import DataFolder
from memhold.storage.sqlite.outbox import Commit
from memhold.storage.sqlite.store import SqliteStore
from tests.support.replicas import both_buckets, new_tenant, save, save_copied, settle, texts
from tests.support.s3 import MASTER_KEY

SECRET = bytes(32)


def spoil(site, key, how, other=None):
    data = site.objects.get(key)
    if how == "missing":
        site.objects.delete([key])
    else:
        flipped = data[:40] + bytes([data[40] ^ 1]) + data[41:]
        site.objects.put(key, site.objects.get(other) if how == "swapped" else {"cut": data[:-9]}.get(how, flipped))


@both_buckets
def test_verify_names_any_object_however_it_is_spoiled(site):
    store = site.start(part_bytes=200_000)
    tenant = new_tenant(store)
    save_copied(store, tenant, "one")
    store.upkeep.snapshot(tenant)
    save_copied(store, tenant, "two", "three")
    snapshots, parts, log = (site.names(f"db/{tenant}/{kind}/") for kind in ("snapshots", "parts", "log"))
    assert verify(store, tenant).problems == []
    for key in [*snapshots, parts[-1], *log, f"keys/{tenant}"]:
        whole = site.objects.get(key)
        for how in ("cut", "altered", "swapped", "missing"):
            spoil(site, key, how, log[0] if key != log[0] else log[1])
            assert any(key in problem for problem in verify(store, tenant).problems), (key, how)
            site.objects.put(key, whole)


@pytest.mark.parametrize("how", ["cut", "swapped", "missing"])
@pytest.mark.parametrize("index", [1, 2], ids=["middle", "last"])
def test_a_restore_names_the_object_and_never_gives_less(site, store, tenant, how, index):
    save_copied(store, tenant, "one", "two", "three")
    site.stop(store)
    log = site.names(f"db/{tenant}/log/")
    spoil(site, log[index], how, log[0])
    store = site.start("b")
    with pytest.raises(Unavailable, match=log[index]):
        texts(store, tenant)
    assert store.folder.vaults() == []


def test_verify_notices_a_change_that_bypassed_the_outbox_and_purge_cures_it(site, store, tenant):
    save_copied(store, tenant, "one")
    with store.files.lease(tenant) as opened, opened.bookkeeping() as tx:
        tx.execute("UPDATE memories SET title = 'edited by hand'")
    assert verify(store, tenant).problems == ["The restored file differs from the live one in: memories."]
    copies.purge(store, tenant)
    assert verify(store, tenant).problems == []


def test_a_vault_lost_with_a_damaged_copy_can_go_back_to_before_the_damage(site, store, tenant):
    save_copied(store, tenant, "one")
    moment = site.tick()
    last = save_copied(store, tenant, "two", "three")
    site.lose(store)
    spoil(site, site.names(f"db/{tenant}/log/")[1], "altered")
    store = site.start()
    assert rewind(store, tenant, moment).undo_at is None
    assert save_copied(store, tenant, "four") > last
    site.lose(store)
    assert texts(site.start(), tenant) == ["one", "four"]


def test_damaged_accounts_stop_a_start_and_a_partial_download_gives_what_came_before(site, store, tenant):
    save_copied(store, tenant, "one", "two", "three")
    with store.accounts.write() as tx:
        tx.execute("UPDATE tenants SET suspended = 1")
    settle(store)
    site.lose(store)
    damaged = site.names("db/accounts/log/")[-1], site.names(f"db/{tenant}/log/")[1]
    for key in damaged:
        spoil(site, key, "cut")
    with pytest.raises(CannotStart, match=damaged[0]):
        site.start()

    folder = DataFolder(site.folder / "b")
    folder.prepare()
    done = list(download(Bucket(site.objects, MASTER_KEY), folder, site.clock, partial=True))
    assert [key in found.damage for key, found in zip(damaged, done, strict=True)] == [True, True]
    with closing(SqliteStore(folder.root)) as plain:
        assert texts(plain, tenant) == ["one"]
        assert save(plain, tenant, "new") > 3


@given(st.binary(max_size=200), st.data())
@settings(max_examples=4 * settings().max_examples)
def test_no_change_to_a_sealed_object_goes_unnoticed(body, data):
    sealed = sealing.seal(SECRET, "name", {"a": 1}, body)
    assert sealing.unseal(SECRET, "name", sealed) == ({"a": 1}, body)
    start = data.draw(st.integers(0, len(sealed)))
    changed = sealed[:start] + data.draw(st.binary(max_size=4)) + sealed[start + data.draw(st.integers(0, 300)) :]
    if changed != sealed:
        with pytest.raises(BadObject, match="name"):
            sealing.unseal(SECRET, "name", changed)


@given(st.binary(max_size=80) | st.text('{}[]"a:1,', max_size=12).map(lambda t: len(t).to_bytes(4) + t.encode()))
@settings(max_examples=4 * settings().max_examples)
def test_anything_under_a_good_seal_is_read_or_called_malformed(plain):
    preamble = sealing.seal(SECRET, "name", {})[:24]
    for packed in (plain, zlib.compress(plain), zlib.compress(plain)[:-3]):
        sealed = preamble + sealing._cipher(SECRET, preamble).encrypt(bytes(12), packed, preamble + b"name")
        with suppress(BadObject):
            assert isinstance(sealing.unseal(SECRET, "name", sealed)[0], dict)
    with suppress(BadObject):
        assert sum(26 + len(commit.changes) for commit in sealing.unpack_commits("name", plain)) == len(plain)


@given(st.integers(0, 70), st.integers(0, 2), st.text("09af-/٣\n", max_size=3), st.sampled_from([None, "b" * 12]))
@settings(max_examples=4 * settings().max_examples)
def test_any_name_is_an_entry_under_that_very_name_or_none(start, length, junk, parent):
    key = Entry("t", 1, 2, "a" * 12, 1798188764.454, parent).key
    key = key[:start] + junk + key[start + length :]
    entry = Entry.parse(key)
    assert entry is None or entry.key == key


def test_garbled_changes_or_pages_under_a_good_seal_are_named_or_restore_soundly(site, store, tenant):
    save_copied(store, tenant, "one")
    history, secret = store.bucket.history(tenant), store.bucket.keys.secret(tenant)
    chain = history.recent()
    originals = [(entry.key, *history.read(entry.key)) for entry in chain]
    outcomes = set()

    @given(st.sampled_from(originals), st.integers(0, 9000), st.binary(min_size=1, max_size=6), st.booleans())
    @example(originals[0], 18, b"\x03", False)
    @settings(max_examples=2 * settings().max_examples)
    def garble(original, start, junk, cut):
        key, header, body = original
        segment = "/log/" in key
        data = sealing.unpack_commits(key, body)[0].changes if segment else body
        start %= len(data)
        data = data[:start] + junk + (b"" if cut else data[start + len(junk) :])
        data = sealing.pack_commits([Commit(1, "0" * 12, 0, changes=data)]) if segment else data
        site.objects.put(key, sealing.seal(secret, key, header, data))
        with store.folder.scratch() as path:
            try:
                replay.rebuild(history, chain, path)
                outcomes.add("restored")
            except BadObject:
                outcomes.add("named")
        site.objects.put(key, sealing.seal(secret, key, header, body))

    garble()
    assert "named" in outcomes
    assert verify(store, tenant).problems == []
