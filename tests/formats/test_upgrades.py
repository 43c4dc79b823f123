"""Data with a past, as an earlier release wrote it, under today's schema. See write_history.py."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from memhold.clock import iso
from memhold.storage import schema
from memhold.storage.postgres import migrations
from memhold.storage.sqlite import file
from memhold.storage.sqlite.connection import connect
from tests.support import postgres
from tests.support.replicas import files_holding, replicated_server
from tests.support.s3 import MemoryObjects, S3Server
from tests.support.servers import Agent, ThreadServer

pytestmark = pytest.mark.sqlite


@pytest.fixture(params=sorted(Path(__file__).parent.glob("upgrades/*.zip")), ids=lambda path: path.stem)
def sample(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path / "sample")
    return tmp_path / "sample"


@pytest.fixture
def facts(sample):
    return json.loads((sample / "facts.json").read_text())


def filled(objects, sample):
    for path in filter(Path.is_file, (sample / "bucket").rglob("*")):
        objects.put(path.relative_to(sample / "bucket").as_posix(), path.read_bytes())
    return objects


def contents(ada):
    return {ada.ok("memory_get", id=number)["content"] for number in ada.timeline()}


def check_latest(server, facts):
    ada = Agent(server.url, facts["key"])
    van = ada.ok("memory_get", id=facts["van"], history=True)
    assert (van["content"], van["pinned"], van["revision"]) == ("The van is green.", True, 3)
    assert "The van is blue." in str(van["history"]) and ada.timeline(tags=["fleet"]) == [facts["van"]]
    assert "quokka" not in str(ada.ok("memory_get", id=facts["draft"], history=True))
    assert Agent(server.url, facts["other_key"]).timeline() == [facts["theirs"]]
    ada.settle()
    assert ada.search("green van")[0] == facts["van"]
    assert server.operator.api("GET", "/audit/verify", {"tenant": "acme"})["ok"]
    return ada


@pytest.mark.parametrize("disk", ["kept", "lost"])
def test_a_history_that_spans_the_upgrade_verifies_rewinds_and_restores(sample, facts, tmp_path, cli, disk):
    objects = filled(MemoryObjects(), sample)
    with replicated_server(sample if disk == "kept" else tmp_path / "empty", objects) as server:

        def rewind(moment):
            done = cli.json(server.operator, "backup", "restore", "--tenant", "acme", "--at", moment)
            assert files_holding(server.data, "quokka") == []
            return done

        ada = check_latest(server, facts)
        latest = contents(ada)
        assert ("Saved while the bucket was away" in latest) == (disk == "kept")
        ada.save("Saved after the upgrade")
        server.clock.advance(1)
        upgraded = iso(server.clock())
        server.clock.advance(1)
        ada.save("Saved later still")
        assert cli.json(server.operator, "backup", "verify")["ok"]

        undo_at = rewind(facts["early"])["undo_at"]
        assert contents(ada) == {"The van is blue."}
        rewind(facts["late"])
        assert contents(ada) == {"The van is green.", "The shared plan"}
        rewind(upgraded)
        assert contents(ada) == latest | {"Saved after the upgrade"}
        rewind(undo_at)
        assert cli.json(server.operator, "backup", "verify")["ok"]
    with replicated_server(tmp_path / "another", objects) as server:
        assert contents(check_latest(server, facts)) == latest | {"Saved after the upgrade", "Saved later still"}


@pytest.mark.parametrize("tenant", [[], ["--tenant", "acme"]], ids=["everything", "one tenant"])
def test_an_old_file_restores_into_an_old_folder_with_the_erasures_since(sample, facts, cli, tenant):
    cli.text(None, "backup", "restore", sample / "backup.zip", "--data", sample / "data", "--yes", *tenant)
    assert files_holding(sample / "data", "quokka") == []
    with ThreadServer(sample) as server:
        assert contents(Agent(server.url, facts["key"])) == {"The van is blue."}


def test_a_migrated_file_has_the_tables_of_a_new_one(sample, facts, tmp_path):
    def definitions(path):
        with closing(connect(path)) as connection:
            return connection.pragma("user_version"), set(connection.execute("SELECT name, sql FROM sqlite_schema"))

    for kind, old in (("accounts", "accounts.sqlite"), ("vault", f"vaults/{facts['tenant']}.sqlite")):
        file.SqliteFile(sample / "data" / old, kind).close()
        file.create(tmp_path / f"{kind}.sqlite", kind)
        assert definitions(sample / "data" / old) == definitions(tmp_path / f"{kind}.sqlite")


@pytest.mark.services
def test_an_old_bucket_fills_a_folder_and_tells_an_old_file_of_later_erasures(sample, facts, tmp_path, cli):
    with S3Server("minio") as s3:
        filled(s3.objects("sample"), sample)
        cli.text(None, "backup", "restore", "--data", tmp_path / "drill/data", **s3.variables("sample"))
        cli.text(None, "backup", "restore", sample / "backup.zip", "--data", tmp_path / "new", **s3.variables("sample"))
    assert files_holding(tmp_path / "new", "quokka") == [] and files_holding(tmp_path / "new", "van is blue")
    with ThreadServer(tmp_path / "drill") as server:
        check_latest(server, facts)


@pytest.mark.services
def test_old_postgres_tables_are_migrated_for_every_tenant(sample, tmp_path, cli):
    pg, facts = postgres.shared(), json.loads((sample / "postgres-facts.json").read_text())
    database = pg.new_database()
    pg.sql((sample / "postgres.sql").read_text(), database, postgres.OWNER)
    with ThreadServer(tmp_path, database_url=pg.url(database)) as server:
        ada = check_latest(server, facts)
        ada.ok("memory_update", id=facts["van"], title="Van")
        assert ada.save("Saved after the upgrade") > facts["secret"]
    with migrations.connect(pg.url(database)) as connection:
        assert migrations.versions(connection) == schema.VERSIONS
    url = pg.url(database)
    cli.text(None, "migrate", "--to", "sqlite", "--data", tmp_path / "moved/data", MEMHOLD_DATABASE_URL=url)
