"""The machine misbehaves. Tests of the bucket, the model and imports are beside those parts."""

import json
import os
import resource
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from memhold.client.http import Refused
from tests.support.disks import SmallDisk
from tests.support.s3 import S3Server
from tests.support.servers import ProcessServer, wait_until
from tests.support.sign_in import Visitor, join

DAY = 86400
pytestmark = [pytest.mark.services] if sys.platform != "linux" else [pytest.mark.slow]  # prlimit and setpriv

# File modes bind a server, even when the tests run as root.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def health(server):
    return server.anonymous.send("GET", "/health?strict")


def contents(agent):
    exported = [record["content"] for record in agent.client.stream("GET", "/export") if record.get("kind") == "memory"]
    assert agent.ok("memory_get", id=agent.search(exported[0])[0])["content"] == exported[0]
    return exported


@pytest.mark.services
@pytest.mark.sqlite
@pytest.mark.parametrize("replicated", [False, True])
def test_on_a_full_disk_the_server_starts_and_every_vault_can_be_read(tmp_path, cli, replicated):
    with ExitStack() as stack:
        disk = stack.enter_context(SmallDisk(tmp_path / "disk"))
        bucket = stack.enter_context(S3Server()).variables() if replicated else {}
        server = ProcessServer(tmp_path, prefix=disk.prefix, MEMHOLD_DATA=disk.folder / "data", **bucket)
        with server:
            ada = server.team().agent("ada-code", "ada")
            ada.save("saved before")
            ada.settle()

        disk.fill()
        with server:
            assert contents(ada) == ["saved before"]
            assert "disk is full" in ada.refused("memory_save", content="refused")
            assert "No space left" in health(server).json()["reason"]
            assert server.anonymous.send("GET", "/health").json() == {"status": "ok"}
            checks = json.loads(cli.run(server.operator, "doctor", "--json").stdout)["checks"]
            statuses = {check["name"]: check["status"] for check in checks}
            assert (statuses["disk"], statuses["integrity"]) == ("fail", "pass")

            disk.free()
            ada.save("saved after")
            assert health(server).status == 200 and server.team()
            server.kill()
            server.start()
            assert contents(ada) == ["saved before", "saved after"]
            if replicated:
                assert "equal to the live data" in cli.text(server.operator, "backup", "verify")


@pytest.mark.services
@pytest.mark.sqlite
def test_saves_leave_room_to_revoke_and_erase(tmp_path):
    with SmallDisk(tmp_path / "disk") as disk:
        server = ProcessServer(tmp_path, prefix=disk.prefix, MEMHOLD_DATA=disk.folder / "data")
        with server:
            team = server.team()
            ada, leaver = team.agent("ada-code", "ada"), team.agent("ben-code", "ben")
            secret = ada.save("to be erased")
            ada.settle()
            disk.fill()
            disk.leave(1_200_000)
            replies = (ada.call("memory_save", content=f"note {n}") for n in range(1000))
            assert "disk is full" in next(reply.text for reply in replies if reply.error)
            assert "reserve" in health(server).json()["reason"]
            assert server.anonymous.send("GET", "/health").json() == {"status": "ok"}

            team.api("DELETE", f"/keys/{leaver.key_id}")
            assert leaver.post("ping").status == 401
            ada.ok("memory_forget", id=secret, erase=True)
            disk.free()
            assert ada.save("saved after") and health(server).status == 200


@pytest.mark.sqlite
def test_a_write_that_the_disk_cuts_short_is_refused_loses_nothing_and_needs_no_restart(tmp_path):
    with ProcessServer(tmp_path) as server:
        ada = server.team().agent("ada-code", "ada")
        saved = {ada.save("saved before"): "saved before"}
        (worker,) = psutil.Process(server.process.pid).children()
        unlimited = resource.prlimit(worker.pid, resource.RLIMIT_FSIZE)

        # The kernel refuses writes beyond this size of file, which leaves one torn in the middle as a full disk does.
        (log,) = (server.data / "vaults").glob("*-wal")
        resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (log.stat().st_size + 300_000, unlimited[1]))
        for n in range(1000):
            if (reply := ada.call("memory_save", content=f"note {n}")).error:
                break
            saved[reply.data["id"]] = f"note {n}"
        assert "Nothing was changed" in reply.text and "disk" in reply.text

        resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (0, unlimited[1]))
        assert health(server).status == 503 and ada.ok("memory_status")["verdict"] == "failing"
        assert ada.search("saved before")[0] == 1 and ada.ok("memory_get", id=1)

        resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, unlimited)
        saved[ada.save("saved after")] = "saved after"
        assert health(server).status == 200
        ada.settle()
        server.kill()
        server.start()
        assert {number: ada.ok("memory_get", id=number)["content"] for number in ada.timeline(limit=100)} == saved
        assert server.operator.api("GET", "/diagnosis/vaults")["problems"] == {}


def set_writable(folder: Path, writable):
    for path in [folder, *folder.rglob("*")]:
        path.chmod((0o500 if path.is_dir() else 0o400) | 0o200 * writable)


@pytest.mark.sqlite
def test_a_read_only_data_folder(tmp_path):
    with ProcessServer(tmp_path, prefix=UNPRIVILEGED) as server:
        ada = server.team().agent("ada-code", "ada")
        before = ada.save("saved before")
        set_writable(server.data, False)
        assert "takes no writes" in health(server).json()["reason"]
        with pytest.raises(Refused, match="cannot write to its data folder"):
            server.team()
        assert ada.timeline() == [before]
        set_writable(server.data, True)
        assert health(server).status == 200 and server.team()
        after = ada.save("saved after")

    set_writable(server.data, False)
    said = server.failure()
    assert str(server.data) in said.splitlines()[-1] and "Traceback" not in said
    set_writable(server.data, True)
    with server:
        assert ada.timeline() == [after, before]


@pytest.mark.sqlite
@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_vault_first_opened_while_read_only_is_read_and_later_takes_saves(tmp_path, ending):
    with ProcessServer(tmp_path, prefix=UNPRIVILEGED) as server:
        ada = server.team().agent("ada-code", "ada")
        ada.save("saved before")
        ada.ok("memory_forget", id=ada.save("a mistake"), erase=True)
        ada.settle()
        getattr(server, ending)()  # only a kill leaves the vault's log behind
        set_writable(server.data / "vaults", False)
        server.start()
        assert contents(ada) == ["saved before"]
        assert "read-only" in ada.refused("memory_save", content="refused")
        assert "vaults is missing or read-only" in health(server).json()["reason"]
        set_writable(server.data / "vaults", True)
        ada.save("saved after")
        assert contents(ada) == ["saved before", "saved after"] and health(server).status == 200


@pytest.mark.parametrize("jump", [400 * DAY, -400 * DAY])
def test_a_clock_that_jumps_and_returns_loses_nothing(own_server, jump):
    team = own_server.team()
    ada, passing = team.agent("ada-code", "ada"), team.agent("passing", expires="30d")
    before = ada.save("the freeze ends soon", expires_at="30d")
    own_server.clock.advance(jump)
    own_server.runtime.upkeep.run_due()
    during = ada.save("saved during the jump")
    assert ada.search("during the jump")[0] == during and health(own_server).status == 200
    own_server.clock.advance(-jump)
    after = ada.save("saved afterwards")
    assert sorted(ada.timeline()) == [before, during, after]
    assert ada.search("during the jump")[0] == during and passing.post("ping").status == 200
    assert team.api("GET", "/audit/verify")["ok"]


def test_a_clock_that_goes_back_locks_nobody_out_and_stops_no_upkeep(own_server, caplog):
    team = own_server.team()
    join(team, "ada")
    own_server.clock.advance(400 * DAY)
    wait_until(lambda: not own_server.runtime.upkeep.run_due())
    wait_until(lambda: Visitor(own_server.url).sign_in(team.name, "ada", "a wrong password").status == 429)
    own_server.clock.advance(-400 * DAY)

    visitor = Visitor(own_server.url)
    visitor.sign_in(team.name, "ada")
    assert visitor.signed_in
    caplog.clear()
    with caplog.at_level("INFO"):
        wait_until(lambda: not own_server.runtime.upkeep.run_due())
    assert f"Upkeep of {team.name}" in caplog.text
