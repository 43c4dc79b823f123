"""SIGTERM in the middle of an import, to the server and to the command. Each is a process of its own."""

import json
import subprocess
import sys

import pytest

from tests.client.importing.samples import lines
from tests.support.servers import TIMEOUT, ProcessServer, clean_environment, wait_until

pytestmark = pytest.mark.slow

TEXTS = [f"Parcel {number} went to depot {number % 7}" for number in range(2000)]
SOURCE = lines(*({"content": text} for text in TEXTS))
# The batches are small, but large enough for the server's second process. The last waits for the file `go-on`.
START = f"""
import os, time
from memhold.__main__ import main
from memhold.client.importing import batching

def add(batch, item, repeat, add=batching.Batch.add):
    while item.content == {TEXTS[-1]!r} and not os.path.exists(os.path.expanduser("~/go-on")):
        time.sleep(0.02)
    add(batch, item, repeat)

batching.Batch.add = add
main()
"""


@pytest.fixture
def begin(tmp_path):
    """Starts the command on standard input, and returns once the first memories are stored."""
    started = []

    def run(agent):
        (tmp_path / "scratch").mkdir()
        (tmp_path / "source").write_text(SOURCE)
        variables = {"MEMHOLD_URL": agent.client.url, "MEMHOLD_TOKEN": agent.token, "TMPDIR": tmp_path / "scratch"}
        with (tmp_path / "source").open() as source:
            command = [sys.executable, "-c", START, "import", "-", "--json", "--batch-size", "300"]
            environment = clean_environment(tmp_path, **variables)
            started.append(subprocess.Popen(command, env=environment, stdin=source, stdout=subprocess.PIPE))
        wait_until(lambda: started[0].poll() is not None or agent.timeline(), "the first batch")
        return started[0]

    yield run
    for process in started:
        with process:
            process.kill()


def summary_of(process):
    return json.loads(process.communicate(timeout=TIMEOUT)[0])


def stored(agent):
    return [record["content"] for record in agent.client.stream("GET", "/export") if record.get("kind") == "memory"]


def test_an_import_outlasts_a_restart_of_the_server(begin, tmp_path):
    with ProcessServer(tmp_path / "server") as server:
        ada = server.team().agent("ada-code", "ada")
        command = begin(ada)
        assert server.stop() == 0
        (tmp_path / "go-on").touch()
        server.start()
        summary = summary_of(command)
        assert (command.returncode, summary["imported"], summary["duplicates"]) == (0, len(TEXTS), 0)
        assert stored(ada) == TEXTS
    assert "Traceback" not in server.log.read_text()


def test_a_terminated_command_reports_cleans_up_and_resumes(begin, cli, ada, tmp_path):
    command = begin(ada)
    command.terminate()
    first = summary_of(command)
    assert (command.returncode, "resume" in first["message"]) == (1, True)
    assert stored(ada) == TEXTS[: first["imported"]] != TEXTS
    assert list((tmp_path / "scratch").iterdir()) == []

    second = cli.json(ada, "import", "-", stdin=SOURCE)
    assert (second["import_id"], second["resumed_after"]) == (first["import_id"], first["imported"])
    assert stored(ada) == TEXTS
