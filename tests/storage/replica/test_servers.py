"""Whole servers against a real S3 server, used through MCP and the command line."""

import json
import shutil
import time
from functools import partial
from itertools import count

import pytest

from memhold.clock import iso
from memhold.server.stores import open_store
from memhold.storage.replica.errors import BucketDown, BucketRefused
from memhold.storage.replica.shipper import Pace
from tests.support import crashes
from tests.support.oauth import Connector, granted
from tests.support.replicas import files_holding, open_bucket_text
from tests.support.s3 import ACCESS_KEY, BACKUP_KEY, BUCKET, SECRET_KEY
from tests.support.servers import TIMEOUT, ProcessServer, ThreadServer, wait_until
from tests.support.sign_in import Visitor, join

pytestmark = pytest.mark.services


@pytest.fixture
def machine(tmp_path, s3, proxy, monkeypatch):
    """Makes servers on one prefix. They wait for the bucket as long as a loaded machine may need."""
    opener = partial(open_store, pace=Pace(timeout=TIMEOUT, drain=TIMEOUT))
    for name, value in s3.variables(endpoint=proxy.url).items():
        monkeypatch.setenv(name, value)
    return lambda name="a": ThreadServer(tmp_path / name, open_store=opener)


def lose_disk(server):
    server.stop()
    shutil.rmtree(server.data)
    server.start()


def backup_check(cli, server):
    checks = json.loads(cli.run(server.operator, "doctor", "--json").stdout)["checks"]
    return next(check for check in checks if check["name"] == "backups")


def test_after_a_lost_disk_keys_work_and_search_is_whole_without_embedding_again(machine, cli):
    with machine() as server:
        team = server.team()
        ada, gone = team.agent("ada-code", "ada"), team.agent("ben-code", "ben")
        ada.save("Lunch is at noon on Fridays")
        wanted = ada.save("The car would not start because its battery was flat")
        ada.settle()
        before = ada.ok("memory_search", query="vehicle trouble")
        assert team.api("DELETE", f"/keys/{gone.key_id}")["warnings"] == []
        lose_disk(server)

        assert ada.ok("memory_status")["pending_embeddings"] == 0
        server.runtime.services.search.await_idle()
        after = ada.ok("memory_search", query="vehicle trouble")
        assert after["results"][0]["id"] == wanted and "degraded" not in after
        assert after["results"][0]["score"] == pytest.approx(before["results"][0]["score"], abs=0.01)
        assert gone.post("tools/list").status == 401
        assert backup_check(cli, server)["status"] == "pass"
        assert "equal to the live data" in cli.text(server.operator, "backup", "verify")


def test_passwords_sessions_and_oauth_tokens_survive_a_lost_disk(machine):
    with machine() as server:
        team, connector = server.team(), Connector(server)
        browser = join(team, "ada")
        tokens = connector.connect(browser)
        saved = connector.agent(tokens).save("Saved through OAuth")
        lose_disk(server)
        assert connector.agent(tokens).timeline() == [saved]
        assert connector.works(granted(connector.refresh(tokens)))
        assert browser.signed_in
        (elsewhere := Visitor(server.url)).sign_in(team.name, "ada")
        assert elsewhere.signed_in


def test_erased_text_stays_gone_through_a_rewind_and_a_lost_disk_and_purge_clears_the_bucket(machine, cli):
    with machine() as server:
        team, operator = server.team(), server.operator
        ada, ben = team.agent("ada-code", "ada"), team.agent("ben-code", "ben")
        server.runtime.services.store.vault(team.id).await_copy()  # a rewind reaches back only to the first snapshot
        kept, doomed = ada.save("Deploys are on Tuesdays"), ada.save("The quokka is the door code", tags=["quokka"])
        ada.ok("memory_update", id=doomed, content="The second quokka is the door code")
        ada.settle()
        moment = iso(server.clock())
        server.clock.advance(1)
        later = ada.save("Saved by a runaway agent")
        team.api("DELETE", f"/keys/{ben.key_id}")
        assert ada.ok("memory_forget", id=doomed, erase=True)["warnings"] == []
        assert files_holding(server.data, "quokka") == []

        done = cli.json(operator, "restore", "--tenant", team.name, "--at", moment)
        assert ada.timeline() == [kept] and not {doomed, later} & set(ada.search("quokka door code runaway"))
        assert ben.post("tools/list").status == 401
        assert files_holding(server.data, "quokka") == []
        lose_disk(server)
        assert "To undo" in cli.text(operator, "backup", "restore", "--at", done["undo_at"])
        assert ada.timeline() == [later, kept] and files_holding(server.data, "quokka") == []
        assert cli.run(operator, "audit", "verify", "--tenant", team.name).exit_code == 0

        store = server.runtime.services.store
        assert b"quokka" in open_bucket_text(store, team.id)
        assert "--yes" in cli.fails(operator, "backup", "purge")
        assert cli.json(operator, "backup", "purge", "--yes")["ok"]
        assert b"quokka" not in open_bucket_text(store, team.id)
        assert "The copies go back to" in cli.fails(operator, "backup", "restore", "--at", moment)
        assert cli.json(operator, "backup", "verify")["ok"]


def test_errors_and_delays_stop_no_save_and_show_in_status_doctor_and_revocations(machine, proxy, cli):
    with machine() as server:
        team = server.team()
        ada, ben = team.agent("ada-code", "ada"), team.agent("ben-code", "ben")
        proxy.fault = lambda method, path: 403
        saved = [ada.save("Saved while the bucket refuses")]
        assert "has not reached the backup" in team.api("DELETE", f"/keys/{ben.key_id}")["warnings"][0]
        assert ben.post("tools/list").status == 401
        wait_until(lambda: ada.ok("memory_status")["backup"]["problem"])
        assert "NOT up to date" in cli.text(server.operator, "backup", "status")
        assert backup_check(cli, server)["status"] == "fail"
        assert "refused" in cli.fails(server.operator, "backup", "verify")
        assert server.anonymous.send("GET", "/health").status == 200

        turns = count()
        proxy.fault = lambda method, path: time.sleep(0.05) or {0: 503, 4: "cut", 8: 500}.get(next(turns) % 12)
        saved += [ada.save(f"Saved while the bucket stumbles, {word}") for word in ("once", "twice", "again")]
        wait_until(lambda: not cli.json(server.operator, "backup", "status")["lag_seconds"])
        proxy.fault = lambda method, path: None
        lose_disk(server)
        assert ada.timeline() == saved[::-1] and ben.post("tools/list").status == 401


def test_a_fenced_server_says_why_everywhere_but_a_download_fences_nobody(machine, cli, tmp_path):
    with machine() as older:
        ada = older.team().agent("ada-code", "ada")
        ada.save("Before the second server")
        assert cli.json(older.operator, "backup", "now")["ok"]
        assert cli.json(None, "backup", "restore", "--data", tmp_path / "b/data")["tenants"] == 1
        assert "is in use" in cli.fails(None, "backup", "restore", "--data", tmp_path / "b/data")
        assert not cli.json(older.operator, "backup", "status")["fenced"]
        with machine("b") as newer:
            assert "taken over" in backup_check(cli, older)["detail"]
            assert "taken over" in ada.refused("memory_save", content="Too late")
            assert older.anonymous.send("GET", "/health").status == 503
            assert cli.json(ada, "status", MEMHOLD_URL=newer.url)["total"] == 1
            assert cli.json(newer.operator, "backup", "verify")["ok"]


def test_verify_fails_by_name_and_deleting_a_tenant_empties_its_part_of_the_bucket(machine, cli):
    with machine() as server:
        team, operator = server.team(), server.operator
        team.agent("ada-code", "ada").save("One memory")
        cli.text(operator, "backup", "now")
        (held,) = cli.json(operator, "backup", "list", "--tenant", team.name)["databases"]
        assert held["snapshots"] and held["earliest"] in cli.text(operator, "backup", "list")
        objects = server.runtime.services.store.bucket.objects
        key = next(objects.list(f"db/{team.id}/snapshots/")).key
        objects.put(key, objects.get(key)[:-1])
        assert f"FAILED {team.name}: The bucket's object {key}" in cli.fails(operator, "backup", "verify")

        assert "--yes" in cli.fails(operator, "tenant", "delete", team.name)
        assert cli.json(operator, "tenant", "delete", team.name, "--yes")["warnings"] == []
        assert not [item for item in objects.list("") if team.id in item.key]


def test_s3_answers_are_never_mistaken_for_absence(s3, proxy):
    objects = s3.objects("answers", endpoint=proxy.url)
    assert objects.get("absent") is None
    for status in (404, 403):
        proxy.fault = lambda method, path, status=status: status
        with pytest.raises(BucketDown):
            objects.get("absent")
    proxy.fault = lambda method, path: 200
    with pytest.raises(BucketDown):
        list(objects.list(""))
    answers = iter([409, 409])
    proxy.fault = lambda method, path: next(answers, None)
    assert objects.create("key", b"first") and not objects.create("key", b"second")
    assert objects.get("key") == b"first"
    for wrong in ({"bucket": "no-such-bucket"}, {"secret_key": "wrong"}):
        with pytest.raises(BucketRefused, match="Check MEMHOLD_S3_BUCKET"):
            s3.objects("answers", **wrong).get("key")


def test_an_upload_cut_off_after_its_headers_leaves_no_object(s3, proxy):
    proxy.fault = lambda method, path: "bodiless"
    with pytest.raises(BucketDown):
        s3.objects("cut", endpoint=proxy.url).create("key", b"whole")
    assert s3.objects("cut").get("key") is None


def test_a_store_that_drops_the_condition_stops_the_start(tmp_path, s3, proxy):
    proxy.fault = lambda method, path: "unconditional"
    said = ProcessServer(tmp_path, **s3.variables(endpoint=proxy.url)).failure()
    assert "ignores conditional writes" in said and "Traceback" not in said


def test_sigterm_sends_the_backlog_with_the_variables_that_tigris_sets(tmp_path, s3, proxy):
    tigris = {"BUCKET_NAME": BUCKET, "AWS_ENDPOINT_URL_S3": proxy.url, "AWS_REGION": "auto"}
    keys = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY, "MEMHOLD_BACKUP_KEY": BACKUP_KEY}
    with ProcessServer(tmp_path, **tigris, **keys) as server:
        ada = server.team().agent("ada-code", "ada")
        proxy.fault = lambda method, path: 403
        saved = ada.save("Last words")
        wait_until(lambda: ada.ok("memory_status")["backup"]["problem"])
        proxy.fault = lambda method, path: None
        lose_disk(server)
        assert ada.timeline() == [saved]


def test_a_short_crash_run(tmp_path, s3):
    with ProcessServer(tmp_path, **s3.variables()) as server:
        tally = crashes.run(server, kills=4, longest=1.5)
    assert tally.acknowledged > tally.lost_with_the_disk and (tally.kept, tally.deleted) == (2, 2)
