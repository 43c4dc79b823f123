"""Opening, migrating and bounding SQLite files."""

import signal
import subprocess
import sys
from contextlib import closing

import apsw
import psutil
import pytest

from memhold.errors import CannotStart, Unavailable
from memhold.storage import schema
from memhold.storage.sqlite import connection
from memhold.storage.sqlite.store import SqliteStore
from tests.support.replicas import new_tenant, save, texts

SECOND_VERSION = "CREATE TABLE moods (id INTEGER PRIMARY KEY); UPDATE memories SET content = upper(content);"
SIGNALLED = f"""
import os, pathlib, sys
from memhold.storage import schema
from memhold.storage.sqlite.store import SqliteStore

def scripts(kind, version, dialect):
    yield "first.sql", {SECOND_VERSION!r}
    os.kill(os.getpid(), int(sys.argv[3]))
    yield "second.sql", "SELECT 1"

schema.scripts, schema.VERSIONS["vault"] = scripts, schema.VERSIONS["vault"] + 1
with SqliteStore(pathlib.Path(sys.argv[1])).vault(sys.argv[2]).read():
    pass
"""


@pytest.fixture
def tenant(tmp_path):
    with closing(SqliteStore(tmp_path)) as store:
        save(store, tenant := new_tenant(store), "one")
    return tenant


def stored(folder, tenant):
    with closing(SqliteStore(folder)) as store:
        return texts(store, tenant)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_in_a_migration_leaves_the_version_before_and_it_runs_again(tmp_path, tenant, monkeypatch, ending):
    assert subprocess.run([sys.executable, "-c", SIGNALLED, tmp_path, tenant, str(int(ending))]).returncode == -ending
    assert stored(tmp_path, tenant) == ["one"]
    monkeypatch.setattr(schema, "scripts", lambda *_: [("first.sql", SECOND_VERSION)])
    monkeypatch.setitem(schema.VERSIONS, "vault", schema.VERSIONS["vault"] + 1)
    assert stored(tmp_path, tenant) == ["ONE"]

    monkeypatch.undo()
    with pytest.raises(Unavailable, match="from a newer memhold"):
        stored(tmp_path, tenant)


@pytest.mark.parametrize("content", [None, b"", b"junk" * 2000])
def test_with_no_bucket_a_missing_or_corrupt_vault_is_an_error_for_that_tenant_alone(tmp_path, tenant, content):
    with closing(SqliteStore(tmp_path)) as store:
        store.path(tenant).unlink() if content is None else store.path(tenant).write_bytes(content)
        with pytest.raises(Unavailable, match=r"(?i)restore it"):
            texts(store, tenant)
        assert save(store, new_tenant(store, "other"), "theirs") == 1 and store.fault() is None


def test_vaults_without_their_accounts_stop_the_start(tmp_path, tenant):
    (tmp_path / "accounts.sqlite").unlink()
    with pytest.raises(CannotStart, match="holds vaults but no accounts"):
        SqliteStore(tmp_path)


def test_only_so_many_files_stay_open(tmp_path):
    with closing(SqliteStore(tmp_path, open_files=3)) as store:
        for number in range(8):
            save(store, new_tenant(store, f"team{number}"), "one")
        paths = {found.path for found in psutil.Process().open_files()}
        assert 0 < sum(path.startswith(str(tmp_path)) and path.endswith(".sqlite") for path in paths) <= 3


def test_commits_are_synced_and_take_the_write_lock_at_once_also_after_a_lazy_one(tmp_path, tenant):
    with closing(SqliteStore(tmp_path)) as store:
        with store.vault(tenant).write(lazy=True):
            pass
        with store.vault(tenant).write() as tx:
            assert tx.value("PRAGMA synchronous") == 2
            assert tx.connection.txn_state() == apsw.SQLITE_TXN_WRITE


def test_a_sqlite_with_the_wal_reset_bug_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(connection.apsw, "sqlite_lib_version", lambda: "3.40.1")
    with pytest.raises(CannotStart, match="can corrupt files"):
        SqliteStore(tmp_path)


def test_the_tables_that_one_set_of_queries_serves_are_alike_in_the_accounts_and_a_vault(tmp_path, tenant):
    sql = "SELECT sql FROM sqlite_schema WHERE type = 'table' AND (name GLOB 'audit*' OR name GLOB 'replica_*')"
    with (
        closing(SqliteStore(tmp_path)) as store,
        store.accounts.read() as accounts,
        store.vault(tenant).read() as vault,
    ):
        assert len(accounts.column(sql)) == 4 and accounts.column(sql) == vault.column(sql)
