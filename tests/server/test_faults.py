"""The machine misbehaves. Tests of the bucket, the model and imports are beside those parts."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from memhold.client.http import Refused
from tests.support.servers import ProcessServer

DAY = 86400
pytestmark = [pytest.mark.services] if sys.platform != "linux" else []  # prlimit and setpriv


class Unprivileged(ProcessServer):
    """File modes bind it, even when the tests run as root."""

    def launch(self):
        command = [sys.executable, "-m", "memhold", "serve"]
        prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        with self.log.open("a") as log:
            options = {"env": self.environment, "stdout": log, "stderr": log, "start_new_session": True}
            self.process = subprocess.Popen([*prefix, *command], **options)
        return self


def health(server):
    return server.anonymous.send("GET", "/health")


@pytest.mark.sqlite
def test_a_full_disk_refuses_saves_loses_none_and_needs_no_restart(tmp_path):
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
    with Unprivileged(tmp_path) as server:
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
