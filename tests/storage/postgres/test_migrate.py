import shutil
import signal
import subprocess
import sys

import pytest

from memhold.storage.postgres.connection import PostgresTx
from memhold.storage.sqlite.folder_lock import folder_lock
from tests.support import postgres
from tests.support.oauth import Connector, granted
from tests.support.servers import ThreadServer
from tests.support.sign_in import Visitor, join

pytestmark = pytest.mark.services

TERMINATED = """
import os, signal
from memhold.__main__ import main
from memhold.storage import copying

def copy(kind, source, target, label, copy=copying.copy):
    rows = copy(kind, source, target, label)
    if label == "zenith":
        os.kill(os.getpid(), signal.SIGTERM)
    return rows

copying.copy = copy
main()
"""


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "lock"}


@pytest.fixture(scope="module")
def small(tmp_path_factory, _own_home):
    """The data folder of a stopped server with two tenants."""
    with ThreadServer(tmp_path_factory.mktemp("small"), database_url=None) as server:
        for name in ("acme", "zenith"):
            server.team(name).agent("bot").save(f"A note of {name}")
    return server.data


def test_an_installation_moves_there_and_back(tmp_path, cli):
    url = postgres.new_url()
    with ThreadServer(tmp_path, database_url=None) as server:
        team, other = server.team(), server.team()
        visitor, connector = join(team, "ada"), Connector(server)
        tokens, ada, admin = connector.connect(visitor), team.agent("ada-code", "ada"), team.admin()
        old = ada.save("We deploy on Mondays", tags=["Ops", "日本"])
        new = ada.save("We deploy on Tuesdays", supersedes=[old])
        long = ada.save(" ".join(f"Step {n} of the runbook is to check gauge {n}." for n in range(200)))
        ada.ok("memory_link", source_id=new, target_id=long)
        for n in range(25):  # more tags than are copied at once
            ada.save(f"Filler {n}", tags=[f"tag{k}" for k in range(10)])
        erased = ada.save("The door code is 4711")
        ada.ok("memory_forget", id=erased, erase=True)
        other.agent("bot").save("Another team's note")
        ada.settle()

        def view():
            found = ada.ok("memory_search", query="when do we deploy", include_superseded=True)["results"]
            return [(hit["id"], hit["score"]) for hit in found], ada.ok("memory_timeline", limit=50)["results"]

        before = view()
    files = contents(server.data)

    moved = cli.json(None, "migrate", "--to", "postgres", "--data", server.data, MEMHOLD_DATABASE_URL=url)
    assert (moved["tenants"], moved["memories"], moved["verified"]) == (2, 29, True)
    assert contents(server.data) == files

    def check():
        assert view() == before
        assert visitor.signed_in and connector.works(tokens) and connector.works(granted(connector.refresh(tokens)))
        assert Visitor(server.url).sign_in(team.name, "ada").status == 200
        assert admin.api("GET", "/audit/verify")["ok"]

    server.settings["database_url"], server.data = url, tmp_path / "unused"
    with server:
        check()
        assert (added := ada.save("Saved on PostgreSQL")) > erased
        ada.settle()
        before = view()

    server.settings["database_url"], server.data = None, tmp_path / "back"
    said = cli.text(None, "migrate", "--to", "sqlite", "--data", server.data, "--database-url", url)
    assert "verified (tenants: 2, memories: 30" in said
    with server:
        check()
        assert ada.save("Saved on SQLite again") > added


def test_a_move_that_fails_leaves_the_target_empty(small, tmp_path, cli, monkeypatch):
    url = postgres.new_url()

    def failure(data=small):
        return cli.fails(None, "migrate", "--to", "postgres", "--data", data, "--database-url", url)

    incomplete = shutil.copytree(small, tmp_path / "incomplete")
    vault = next((incomplete / "vaults").glob("*.sqlite"))
    vault.write_bytes(vault.read_bytes()[:20_000])
    assert "is damaged" in failure(incomplete)
    vault.unlink()
    assert "memhold backup restore" in failure(incomplete)

    def altering(tx, table, columns, rows, insert=PostgresTx.insert_many):
        insert(tx, table, columns, [["altered" if v == "A note of zenith" else v for v in row] for row in rows])

    with monkeypatch.context() as faulty:
        faulty.setattr(PostgresTx, "insert_many", altering)
        assert "`memories` of zenith differs" in failure()

    assert cli.json(None, "migrate", "--to", "postgres", "--data", small, "--database-url", url)["memories"] == 2
    assert "holds memhold data already" in failure()


def test_a_move_that_sigterm_cuts_short_can_be_run_again_in_either_direction(small, tmp_path, cli):
    url = postgres.new_url()
    for to, data in (("postgres", shutil.copytree(small, tmp_path / "there")), ("sqlite", tmp_path / "back")):
        arguments = ["migrate", "--to", to, "--data", data, "--database-url", url]
        assert subprocess.run([sys.executable, "-c", TERMINATED, *arguments]).returncode == -signal.SIGTERM
        assert cli.json(None, *arguments)["memories"] == 2


def test_refusals_name_their_cause(small, tmp_path, cli, monkeypatch):
    url = postgres.new_url()

    def refusal(to, data, **variables):
        return cli.fails(None, "migrate", "--to", to, "--data", data, **{"MEMHOLD_DATABASE_URL": url} | variables)

    assert "MEMHOLD_DATABASE_URL" in refusal("postgres", small, MEMHOLD_DATABASE_URL="")
    assert "no data folder" in refusal("postgres", tmp_path / "absent")
    assert "holds no memhold data" in refusal("postgres", tmp_path, MEMHOLD_S3_BUCKET="still-set")
    assert "Name an empty folder" in refusal("sqlite", small)
    assert "holds no data" in refusal("sqlite", tmp_path)
    with folder_lock(small):
        assert "Stop it" in refusal("postgres", small)
