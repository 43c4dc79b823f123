"""Migrations, roles and row-level security, seen from SQL."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from memhold.errors import CannotStart, Unavailable
from memhold.storage import schema
from memhold.storage.postgres import migrations
from memhold.storage.postgres.store import PostgresStore
from memhold.storage.vault import counters, search
from tests.support import postgres
from tests.support.rows import add
from tests.support.servers import free_port

pytestmark = pytest.mark.services


@pytest.fixture
def pg():
    return postgres.shared()


def fill(store, **values):
    for name, value in values.items():
        store.create_vault(name)
        with store.vault(name).write() as tx:
            counters.advance(tx, "n", value)


@pytest.mark.parametrize("user", [postgres.OWNER, "postgres"])
def test_a_query_cannot_reach_another_vault_even_by_naming_it(pg, user):
    with closing(PostgresStore(pg.url(pg.new_database(), user))) as store:
        fill(store, ours=1, theirs=2)
        with store.vault("ours").write() as tx:
            assert tx.row("SELECT rolsuper, rolbypassrls FROM pg_roles WHERE rolname = current_user") == (False, False)
            assert tx.rows("SELECT value FROM counters WHERE vault = 'theirs' OR true") == [(1,)]
            assert tx.execute("DELETE FROM counters WHERE vault = 'theirs'") == 0
        for sql in ("INSERT INTO counters VALUES ('m', 3, 'theirs')", "UPDATE counters SET vault = 'third'"):
            with pytest.raises(psycopg.Error, match="row-level security"), store.vault("ours").write() as tx:
                tx.execute(sql)
        with store.accounts.read() as tx:
            assert tx.rows("SELECT * FROM memhold_vault.counters") == []


def test_a_pooled_connection_keeps_nothing_of_its_last_tenant(pg):
    database = pg.new_database()
    with postgres.PgBouncer(pg, size=1) as pooler, closing(PostgresStore(pooler.url(database))) as store:
        fill(store, ours=1, theirs=2)

        def read(name):
            with store.vault(name).read() as tx:
                return counters.current(tx, "n")

        with ThreadPoolExecutor(4) as threads:
            assert list(threads.map(read, ["ours", "theirs"] * 20)) == [1, 2] * 20
        assert pooler.sql("SELECT * FROM memhold_vault.counters", database, postgres.OWNER) == []


def test_nodes_that_start_together_migrate_once_and_a_later_version_reaches_every_vault(pg, monkeypatch):
    url = pg.url(pg.new_database())
    with ThreadPoolExecutor(3) as threads:
        old, *others = threads.map(PostgresStore, [url] * 3)
        fill(old, ours=1, theirs=2)
        later = "UPDATE counters SET value = value * 10; CREATE TABLE extras (id INTEGER PRIMARY KEY);"
        with monkeypatch.context() as release:
            release.setitem(schema.VERSIONS, "vault", schema.VERSIONS["vault"] + 1)
            release.setattr(schema, "scripts", lambda *_: [("later.sql", later)])
            others += threads.map(PostgresStore, [url] * 3)
            with others[-1].vault("ours").write() as tx:
                tx.insert("extras", {"id": 1})
            with others[-1].vault("theirs").read() as tx:
                assert (counters.current(tx, "n"), tx.rows("SELECT id FROM extras")) == (20, [])
    with pytest.raises(Unavailable, match="another release"), old.vault("ours").write():
        pass
    assert "another release" in old.fault()
    with pytest.raises(CannotStart, match="Upgrade memhold"):
        PostgresStore(url)
    for store in (old, *others):
        store.close()


def test_with_pgvector_an_operator_can_query_one_vaults_embeddings(pg):
    database = pg.new_database()
    with closing(PostgresStore(pg.url(database))) as store:
        for name in ("ours", "theirs"):
            store.create_vault(name)
            with store.vault(name).write() as tx:
                search.add(tx, [(add(tx, text).id, search.Passage(0, 1, 1, 0, b"", text)) for text in ("a", "b")])
                search.set_vectors(tx, "model", [(1, bytes([127, 0, 1]), b""), (2, bytes([129, 255, 0]), b"")])
    pg.sql("CREATE EXTENSION vector", database)
    PostgresStore(pg.url(database)).close()
    nearest = "SELECT memory_id, embedding::text FROM memhold.embeddings ORDER BY embedding <=> '[-1,0,0]'"
    found = pg.sql(f"SET memhold.vault = 'ours'; {nearest}", database, postgres.OWNER)
    assert found == [(2, "[-127,-1,0]"), (1, "[127,0,1]")]


@pytest.mark.parametrize("refusal", ["feature_not_supported", "insufficient_privilege", "undefined_file"])
def test_a_service_that_refuses_pgvector_does_not_stop_the_start(pg, refusal):
    database = pg.new_database()
    pg.sql(
        f"""CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN RAISE {refusal}; END $$;
        CREATE EVENT TRIGGER allow_list ON ddl_command_start WHEN TAG IN ('CREATE EXTENSION')
        EXECUTE FUNCTION refuse()""",
        database,
    )
    with closing(PostgresStore(pg.url(database, "postgres"))) as store:
        fill(store, ours=1)
    assert pg.sql("SELECT to_regclass('memhold.embeddings')", database) == [(None,)]


def owner_that_bypasses_row_security(pg, name):
    """As on Supabase. Returns the URL of a database of theirs."""
    pg.sql(f'CREATE ROLE "{name}" LOGIN CREATEROLE BYPASSRLS; ALTER ROLE "{name}" SET log_statement = ddl')
    pg.sql(f'CREATE DATABASE "{name}" OWNER "{name}"')
    return pg.url(name, name)


def test_two_owners_on_one_server_each_grant_a_role_once_and_by_name(pg):
    PostgresStore(pg.url(pg.new_database(), "postgres")).close()
    roles = set()
    for name in ("First-owner", "second.owner"):
        url = owner_that_bypasses_row_security(pg, name)
        PostgresStore(url).close()
        with closing(PostgresStore(url)) as store:
            fill(store, ours=1, theirs=2)
            with store.vault("ours").read() as tx:
                assert tx.rows("SELECT value FROM counters") == [(1,)]
        assert pg.log.read_text().count(f'GRANT {store.role} TO "{name}"') == 1
        roles.add(store.role)
    assert len(roles - {migrations.ROLE}) == 2 and "to current_user" not in pg.log.read_text().lower()


def test_an_owner_who_already_has_the_shared_role_keeps_it(pg):
    PostgresStore(pg.url(pg.new_database(), "postgres")).close()
    url = owner_that_bypasses_row_security(pg, "upgraded")
    pg.sql(f"GRANT {migrations.ROLE} TO upgraded")
    with closing(PostgresStore(url)) as store:
        assert store.role == migrations.ROLE
        fill(store, ours=1)


def test_a_node_does_not_start_without_row_security(pg):
    database = pg.new_database()
    PostgresStore(pg.url(database)).close()
    pg.sql("ALTER TABLE memhold_vault.links DISABLE ROW LEVEL SECURITY", database)
    with pytest.raises(CannotStart, match=r"off for memhold_vault\.links"):
        PostgresStore(pg.url(database))


def test_a_database_that_will_not_do_is_named_without_its_password(pg):
    pg.sql("CREATE DATABASE not_ours")
    for url, cause in {
        "mysql://ada:hunter2@127.0.0.1/x": "should be like",
        pg.url("absent", f"{postgres.OWNER}:hunter2"): '"absent" does not exist',
        pg.url(pg.new_database("TEMPLATE template0 ENCODING 'LATIN1'")): "must be UTF8",
        pg.url("not_ours"): "Connect as the database's owner",
    }.items():
        with pytest.raises(CannotStart, match=cause) as refusal:
            PostgresStore(url)
        assert "hunter2" not in refusal.value.message
    with pytest.raises(CannotStart, match="Connection refused"):
        migrations.connect(f"postgresql://127.0.0.1:{free_port()}/x", timeout=0)
