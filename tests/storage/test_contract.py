"""What storage/interface.py promises, on every back end."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memhold.errors import Unavailable
from memhold.storage import audit, copying
from memhold.storage.accounts import tenants
from memhold.storage.interface import placeholders
from memhold.storage.postgres.store import PostgresStore
from memhold.storage.records import AuditEntry, Selection, Tenant, new_id
from memhold.storage.sqlite.store import SqliteStore
from memhold.storage.vault import counters, memories, namespaces, search, search_postings
from tests.support import postgres
from tests.support.rows import ADA, add
from tests.support.servers import TIMEOUT

ON_POSTGRES = ["postgres", "postgres as a superuser", "pgbouncer"]


@pytest.fixture(
    scope="module", params=["sqlite", *(pytest.param(name, marks=pytest.mark.services) for name in ON_POSTGRES)]
)
def store(request, tmp_path_factory):
    if request.param == "sqlite":
        with closing(SqliteStore(tmp_path_factory.mktemp("store"))) as opened:
            yield opened
        return
    server = postgres.shared()
    if request.param == "pgbouncer":
        with postgres.PgBouncer(server) as pooler, closing(PostgresStore(pooler.url(server.new_database()))) as opened:
            yield opened
        return
    user = "postgres" if "superuser" in request.param else postgres.OWNER
    with closing(PostgresStore(server.url(server.new_database(), user))) as opened:
        yield opened


def new_vault(store):
    store.create_vault(tenant_id := new_id("t"))
    return tenant_id, store.vault(tenant_id)


@pytest.fixture
def vault(store):
    return new_vault(store)[1]


def passage(terms):
    return search.Passage(0, 1, 1, 0, b"digest", terms)


def count(database, name="n"):
    with database.read() as tx:
        return counters.current(tx, name)


def test_values_come_back_as_they_went_in(vault):
    text = "100% of 'quotes', ? marks, $1, \\ and %s in 日本語 🙂\n" * 2000
    with vault.write() as tx:
        saved = add(tx, text, tags=("Ünï", '{"a", b}'), pinned=True, expires_at=0.1 + 0.2, superseded_by=2**53 - 1)
    with vault.read() as tx:
        assert memories.get(tx, saved.id) == saved
        assert tx.value("SELECT digest FROM memories") == memories.digest_of("shared", "", text)
        assert repr(tx.row("SELECT sum(stored), count(*), '?' FROM namespaces")) == "(1, 1, '?')"


def test_a_list_matches_its_own_items_only(vault):
    names = ["a,b", '"quoted"', "back\\slash", "{x}", "NULL", "", " "]
    with vault.write() as tx:
        tx.insert_many("counters", "name, value", [(name, n) for n, name in enumerate([*names, "a", "x"])])
        select = "SELECT value FROM counters WHERE name {} IN ({}) ORDER BY value"
        assert tx.column(select.format("", placeholders(names)), *names) == list(range(7))
        assert tx.column(select.format("NOT", placeholders(names)), *names) == [7, 8]
        assert tx.column(select.format("", placeholders([]))) == []
        add(tx, "text")
        digests = [memories.digest_of("shared", "", "text"), b'"\\,\0', None]
        assert tx.column(f"SELECT content FROM memories WHERE digest IN ({placeholders(digests)})", *digests) == [
            "text"
        ]
        tx.execute("DELETE FROM counters WHERE name IN ('id', 'seq')")
        many = range(3, 20_000)
        assert tx.execute(f"DELETE FROM counters WHERE value IN ({placeholders(many)})", *many) == 6


def test_text_sorts_by_its_bytes_and_like_ignores_only_ascii_case(vault):
    names = ["a/b", "a-b", "a0", "B", "b", "é", "_"]
    with vault.write() as tx:
        for name in names:
            add(tx, "Été => Later", namespace=name)
        assert namespaces.names(tx) == sorted(names)
        within = Selection(namespaces=("b",), now=0)
        assert [len(search.containing(tx, within, text, 9)) for text in ("=> lATER", "été", "%")] == [1, 0, 0]


def test_any_number_of_different_statements_may_run(vault):
    with vault.read() as tx:
        assert [tx.value(f"SELECT {n} + ?", 1) for n in [*range(400), 0]] == [*range(1, 401), 1]


def test_a_write_that_raises_leaves_nothing_and_calls_nobody(vault):
    called = []
    with pytest.raises(ZeroDivisionError), vault.write() as tx:
        counters.advance(tx, "n")
        tx.after_commit(lambda: called.append("undone"))
        raise ZeroDivisionError
    with vault.write() as tx:
        counters.advance(tx, "n", 5)
        tx.after_commit(lambda: called.append(count(vault)))
    assert called == [5]


def test_a_read_is_one_view_and_waits_for_no_writer(vault):
    with vault.read() as before:
        assert counters.current(before, "n") == 0
        with vault.write() as tx:
            counters.advance(tx, "n")
            assert count(vault) == 0
        assert (counters.current(before, "n"), count(vault)) == (0, 1)


def test_a_read_cannot_write(vault):
    with pytest.raises(Unavailable), vault.read() as tx:
        counters.advance(tx, "n")


def test_writers_take_turns(vault):
    def increase(_):
        with vault.write() as tx:
            tx.upsert("counters", {"name": "n"}, {"value": counters.current(tx, "n") + 1})
            audit.append(tx, AuditEntry(1.0, "t", ADA, None, "count", "n", None, {}))

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(increase, range(40)))
    with vault.read() as tx:
        assert (counters.current(tx, "n"), audit.first_break(tx)) == (40, None)


def test_a_slow_writer_holds_up_only_its_own_vault(store, vault):
    other, writing, done = new_vault(store)[1], threading.Event(), threading.Event()

    def hold():
        with vault.write():
            writing.set()
            done.wait(TIMEOUT)

    with ThreadPoolExecutor(1) as thread:
        thread.submit(hold)
        writing.wait(TIMEOUT)
        try:
            with other.write() as tx, store.accounts.write():
                counters.advance(tx, "n")
            with pytest.raises(Unavailable, match="busy"), vault.write(lazy=True):
                pass
        finally:
            done.set()
    assert count(other) == 1


def test_vaults_share_nothing_even_under_the_same_ids(store, vault):
    other = new_vault(store)[1]
    for database, word in ((vault, "ours"), (other, "theirs")):
        with database.write() as tx:
            search.replace(tx, add(tx, word, tags=(word,)).id, [passage(word)])
    with other.write() as tx:
        assert search_postings.postings(tx, ["ours", "theirs"]) == {"theirs": "1"}
        assert tx.execute("DELETE FROM memories") == 1
        assert tx.column("SELECT tag FROM memory_tags") == []
    with vault.read() as tx:
        assert (memories.get(tx, 1).content, tx.column("SELECT tag FROM memory_tags")) == ("ours", ["ours"])
        assert search_postings.postings(tx, ["ours", "theirs"]) == {"ours": "1"}


def test_postings_follow_the_passages(vault):
    def postings(tx):
        found = search_postings.postings(tx, ["red", "blue", "_sred", "日本", "absent"])
        return {term: sorted(map(int, ids.split(","))) for term, ids in found.items()}

    with vault.write() as tx:
        one, two = add(tx, "one"), add(tx, "two")
        search.add(tx, [(one.id, passage("red blue red _sred")), (two.id, passage("blue 日本"))])
        assert postings(tx) == {"red": [1, 1], "blue": [1, 2], "_sred": [1], "日本": [2]}
        search.replace(tx, one.id, [passage("blue")])
        memories.erase(tx, two)
        assert postings(tx) == {"blue": [3]}


def test_a_vault_that_is_not_there_is_an_error_and_never_empty(store):
    tenant_id, vault = new_vault(store)
    with vault.write() as tx:
        add(tx, "soon gone")
    store.delete_vault(tenant_id)
    store.delete_vault(tenant_id)
    for opening in (vault.read, vault.write, store.vault(new_id("t")).read):
        with pytest.raises(Unavailable, match="missing"), opening():
            pass
    store.create_vault(tenant_id)
    with store.vault(tenant_id).read() as tx:
        assert not any(tx.rows(f"SELECT 1 FROM {table.name}") for table in copying.shared_tables("vault"))


def test_the_accounts_have_an_audit_log_of_their_own(store, vault):
    tenant = Tenant(new_id("t"), "acme", 1.5)
    with store.accounts.write() as tx:
        tenants.put(tx, tenant)
        audit.append(tx, AuditEntry(1.0, tenant.id, ADA, None, "tenant.create", "acme", None, {}))
    with store.accounts.read() as accounts, vault.read() as tx:
        assert (tenants.named(accounts, "acme"), audit.head(accounts)[0], audit.head(tx)[0]) == (tenant, 1, 0)


def test_a_sound_store_has_no_fault_and_grants_a_claim(store, vault):
    with store.claim("a job") as ours, vault.read():
        generation = vault.generation
    with vault.write() as tx:
        add(tx, "a write is no restore")
    assert (store.fault(), ours, vault.generation) == (None, True, generation)
