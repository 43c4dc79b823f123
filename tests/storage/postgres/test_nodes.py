"""Two nodes on one database. Whatever one is told, the other knows at its next call."""

import re
import secrets
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memhold.clock import DAY
from memhold.errors import CannotStart, Invalid, Unavailable
from memhold.server.runtime import Runtime
from memhold.server.settings import load_settings
from memhold.storage.postgres.store import PostgresStore
from memhold.storage.vault import search
from tests.support import postgres
from tests.support.oauth import Connector, granted, query_of, refused
from tests.support.servers import Agent, ThreadServer, wait_until
from tests.support.sign_in import Visitor, join

pytestmark = pytest.mark.services


@pytest.fixture(scope="module")
def nodes(tmp_path_factory, _own_home):
    """The second goes through PgBouncer."""
    pg = postgres.shared()
    database = pg.new_database()
    with (
        ThreadServer(tmp_path_factory.mktemp("first"), database_url=pg.url(database)) as first,
        postgres.PgBouncer(pg, size=10) as pooler,
    ):
        second = ThreadServer(
            tmp_path_factory.mktemp("second"), database_url=pooler.url(database), public_url=first.url
        )
        second.clock = first.clock
        with second:
            yield first, second


@pytest.fixture
def server(nodes):
    return nodes[0]


@pytest.fixture
def there(nodes):
    """The same key, on the second node."""
    return lambda agent: Agent(nodes[1].url, agent.token)


def test_each_change_is_seen_by_the_next_call_on_the_other_node(nodes, ada, there):
    elsewhere = there(ada)
    kept = ada.save("The staging database is called heron")
    assert elsewhere.search("heron") == [kept]
    new = ada.save("We deploy on Tuesdays")
    assert elsewhere.search("which weekday do releases go out")[0] == new
    elsewhere.ok("memory_update", id=kept, content="The staging database is called egret")
    assert ada.ok("memory_search", query="egret")["results"][0]["snippet"].endswith("egret")
    ada.ok("memory_forget", id=new, erase=True)
    assert new not in elsewhere.search("deploy on Tuesdays")
    assert not any(node.data.exists() for node in nodes)


def test_a_revocation_holds_at_once_on_the_other_node(team, ada, ben, there):
    secret = ada.save("The launch is in March", namespace="shared")
    assert there(ben).search("launch") == [secret]
    team.grant("user:ben", "shared", "none")
    assert there(ben).search("launch") == []
    team.api("DELETE", f"/keys/{ben.key_id}")
    assert there(ben).post("tools/list").status == 401


def test_writers_on_both_nodes_take_turns(team, ada, ben, there):
    agents = [team.agent(f"bot{n}") for n in range(6)]
    agents[::2] = map(there, agents[::2])
    with ThreadPoolExecutor(6) as threads:
        saves = threads.map(lambda agent: agent.ok("memory_save", content="One fact", namespace="shared"), agents)
        assert sorted(save["status"] for save in saves) == ["duplicate"] * 5 + ["saved"]
        claim = {"action": "claim", "namespace": "shared", "paths": ["src/billing.py"]}
        assert sum(not reply.error for reply in threads.map(lambda a: a.call("team_board", **claim), agents)) == 1


def test_a_sign_in_begun_on_one_node_ends_on_the_other(nodes, team):
    first, second = nodes
    join(team, "ada")
    visitor, connector = Visitor(first.url), Connector(first)
    visitor.get(connector.authorize_path())
    visitor.url = second.url
    visitor.sign_in(team.name, "ada")
    visitor.url = first.url
    code = query_of(visitor.submit(decision="approve").location)["code"]
    elsewhere = Connector(second, connector.id)
    elsewhere.verifier = connector.verifier
    tokens = granted(elsewhere.exchange(code))
    assert connector.works(tokens)

    with ThreadPoolExecutor(4) as threads:
        renewed = list(threads.map(lambda client: granted(client.refresh(tokens)), [connector, elsewhere] * 2))
    assert len({answer["refresh_token"] for answer in renewed}) == 1

    first.operator.api("POST", "/signing-keys", {"revoke_old": True})
    assert not elsewhere.works(renewed[0])
    newest = granted(elsewhere.refresh(renewed[0]))
    assert connector.works(newest)

    assert refused(connector.exchange(code)) == (400, "invalid_grant")
    assert not elsewhere.works(newest)


def test_failed_sign_ins_count_across_nodes(nodes, team):
    def tries_allowed(name, among):
        join(team, name)
        statuses = (Visitor(among[n % len(among)].url).sign_in(team.name, name, "wrong").status for n in range(30))
        return next(n for n, status in enumerate(statuses) if status == 429)

    assert tries_allowed("ada", nodes) == tries_allowed("ben", nodes[:1])


def test_what_a_node_left_unembedded_is_taken_up_unasked(nodes, team, ada, tmp_path):
    with ThreadServer(tmp_path, database_url=nodes[0].settings["database_url"]) as doomed:
        doomed.runtime.services.search.stop()
        Agent(doomed.url, ada.token).api("POST", "/tools/memory_save", {"content": "Saved by a node that then died"})
    services = nodes[0].runtime.services
    wait_until(lambda: team.id not in services.store.unembedded(), "another node")
    with services.store.vault(team.id).read() as tx:
        assert search.position(tx).passage and not search.waiting(tx, services.search.embedder.label, 1)


def test_upkeep_is_one_nodes_at_a_time_and_a_dead_nodes_claim_lapses(nodes, team, caplog):
    first, second = (node.runtime for node in nodes)
    nodes[0].clock.advance(DAY + 1)
    caplog.set_level("INFO")
    with first.services.store.claim(f"upkeep {team.id}") as ours:
        second.upkeep.run_due()
        assert ours and f"Upkeep of {team.name} " not in caplog.text
        postgres.shared().sql(
            "SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE locktype = 'advisory' "
            f"AND objid::bigint = hashtextextended('memhold job upkeep {team.id}', 0) & 4294967295"
        )
        second.upkeep.run_due()
    first.upkeep.run_due()
    assert caplog.text.count(f"Upkeep of {team.name} ") == 1


def test_only_the_first_start_may_do_without_an_operator_key(tmp_path):
    url = postgres.new_url()
    for _ in range(2):
        Runtime(load_settings(data=tmp_path / "first", database_url=url)).close()
    assert (tmp_path / "first/owner.key").exists()
    with pytest.raises(CannotStart, match="Set MEMHOLD_OPERATOR_KEY"):
        Runtime(load_settings(data=tmp_path / "second", database_url=url))


def test_an_erased_memory_leaves_every_table_at_once_and_the_files_with_a_full_vacuum(tmp_path):
    pg = postgres.shared()
    database = pg.new_database()
    with ThreadServer(tmp_path, database_url=pg.url(database)) as node:
        ada = node.team().agent("ada-code", "ada")
        doomed = ada.save("Ines works at zqfirst", title="zqtitle", tags=["zqtag"], key="zqkey")
        ada.ok("memory_update", id=doomed, content="Ines works at Zqsecond")
        ada.settle()

        def dumped():
            return set(re.findall(r"zq(?:firs|seco|titl|tag|key)", pg.run("pg_dump", pg.url(database, "postgres"))))

        assert len(dumped()) == 5
        ada.ok("memory_forget", id=doomed, erase=True)
        assert not dumped()

    def on_disk():
        pg.sql("CHECKPOINT")
        [(folder,)] = pg.sql(f"SELECT oid::text FROM pg_database WHERE datname = '{database}'")
        return any(b"Zqsecond" in path.read_bytes() for path in (pg.data / "base" / folder).iterdir())

    assert on_disk()
    wait_until(lambda: pg.sql("VACUUM (FULL, ANALYZE)", database) or not on_disk(), "a vacuum", timeout=30)


def test_a_deletion_that_was_cut_short_is_finished_by_the_next_node_to_start(server, team, ada, monkeypatch):
    ada.save("Goes with its tenant")
    store = server.runtime.services.store
    store.create_vault("not-yet-a-tenant")
    monkeypatch.setattr(store, "delete_vault", lambda tenant_id: None)
    server.operator.api("DELETE", f"/tenants/{team.name}")
    PostgresStore(server.settings["database_url"]).close()
    with (
        store.vault("not-yet-a-tenant").read(),
        pytest.raises(Unavailable, match="missing"),
        store.vault(team.id).read(),
    ):
        pass


def test_text_that_postgres_cannot_hold_is_refused_and_is_no_outage(server, team):
    vault = server.runtime.services.store.vault(team.id)
    for name in ("a\0b", secrets.token_hex(4000)):
        with pytest.raises(Invalid), vault.write() as tx:
            tx.insert("counters", {"name": name, "value": 1})


def test_backup_commands_say_what_to_use_instead(server, team, cli, tmp_path):
    assert "pg_dump" in cli.text(server.operator, "backup", "status")
    for words in (
        ["now"],
        ["verify"],
        ["list"],
        ["save", tmp_path / "x"],
        ["restore", "--at=1h", "--tenant", team.name],
    ):
        assert "pg_dump" in cli.fails(server.operator, "backup", *words)


def test_while_the_database_is_away_calls_can_be_retried_and_the_node_recovers(tmp_path, caplog):
    with postgres.Postgres() as pg, ThreadServer(tmp_path, database_url=pg.url(pg.new_database())) as node:
        ada = node.team().agent("ada-code", "ada")
        saved = ada.save("Before the outage")

        def health():
            return node.anonymous.send("GET", "/health")

        pg.sql("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'memhold'")
        assert ada.timeline() == [saved], "connections that were cut between two calls go unnoticed"

        stopped, frozen = (pg.stop, pg.start), [lambda s=s: pg.signal_all(s) for s in (signal.SIGSTOP, signal.SIGCONT)]
        for go_away, come_back in (stopped, frozen):
            go_away()
            try:
                answer = ada.post("tools/call", {"name": "memory_search", "arguments": {"query": "outage"}})
                assert (answer.status, answer.json()["error"]) == (503, "unavailable") and answer.headers["retry-after"]
                assert health().status == 503
                wait_until(lambda: health().json()["reason"] == "the database cannot be reached", "the reason")
            finally:
                come_back()
            wait_until(lambda: health().status == 200, "recovery")
            assert ada.search("outage") == [saved]
        assert "takes no connections: " in caplog.text and "takes connections again" in caplog.text


def test_a_commit_that_no_standby_confirms_is_not_acknowledged():
    with postgres.Postgres() as pg, closing(PostgresStore(pg.url(pg.new_database()), commit_seconds=1)) as store:

        def await_standbys(names):
            pg.sql(f"ALTER SYSTEM SET synchronous_standby_names = '{names}'")
            pg.sql("SELECT pg_reload_conf()")

        def refusal():
            try:
                store.create_vault(secrets.token_hex(8))
            except Unavailable as error:
                return error.message

        await_standbys("absent")
        assert "may or may not have been made" in wait_until(refusal, "a commit to wait")
        wait_until(lambda: store.fault() == "the database is waiting for its synchronous standby", "health to say so")
        await_standbys("")
        wait_until(lambda: not store.fault() and not refusal(), "recovery")


def test_a_node_forgets_what_it_cached_of_commits_that_a_failover_lost(tmp_path):
    with postgres.Postgres() as primary:
        database, standby = primary.new_database(), postgres.Postgres(standby_of=primary)
        url = primary.url(database).replace(f"/{database}", f",127.0.0.1:{standby.port}/{database}")
        with ThreadServer(tmp_path, database_url=url) as node:
            ada = node.team().agent("ada-code", "ada")
            with standby:
                standby.stop()
                assert ada.search("lost") == [] and [ada.save("Lost with the primary")] == ada.search("lost")
                primary.kill()
                standby.start().sql("SELECT pg_promote()")
                # Another node reuses the lost ids before this one looks again.
                with ThreadServer(tmp_path / "other", database_url=url) as other:
                    ids = [Agent(other.url, ada.token).save(text) for text in ("Herons nest here", "So do egrets")]
                wait_until(lambda: node.anonymous.send("GET", "/health").status == 200, "the new primary")
                [hit, *_] = ada.ok("memory_search", query="lost herons", explain=True)["results"]
                with ThreadServer(tmp_path / "new", database_url=url) as new:
                    fresh = Agent(new.url, ada.token).ok("memory_search", query="lost herons", explain=True)
                assert (hit["id"], hit["score"]) == (ids[0], fresh["results"][0]["score"])
