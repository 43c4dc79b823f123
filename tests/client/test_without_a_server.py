"""What a laptop does by itself. These use no shared fixture, so that they also run on Windows."""

import json
import os
import socket
import subprocess
import sys
import time

import pytest

from memhold.client.private_files import locked, read_record, write_record
from memhold.errors import Unavailable

# The command is loaded first, since libraries that it uses would look for Windows's own modules.
AS_ON_WINDOWS = """
import sys, zoneinfo
from memhold.cli.main import cli
cli.get_command(None, sys.argv[1])
sys.platform = "win32"
cli(prog_name="memhold")
"""


def run(home, *command, stdin=b"", **variables):
    folders = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "MEMHOLD_DATA")
    environment = os.environ | dict.fromkeys(folders, str(home)) | variables
    return subprocess.run([sys.executable, *command], input=stdin, env=environment, capture_output=True, timeout=60)


@pytest.mark.parametrize("command", ["serve", "migrate --to sqlite", "backup restore"])
def test_a_server_command_on_windows_says_where_the_server_runs(tmp_path, command):
    done = run(tmp_path, "-c", AS_ON_WINDOWS, *command.split())
    assert done.returncode == 1
    assert done.stderr.startswith(b"Error: The server runs on Linux and macOS")


def test_a_hook_keeps_its_capture_while_the_server_is_away(tmp_path):
    turn = {"session_id": "s", "cwd": str(tmp_path), "prompt": "We decided to use NATS for the Zürich events."}
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        server = {"MEMHOLD_URL": f"http://127.0.0.1:{unused.getsockname()[1]}", "MEMHOLD_TOKEN": "key"}
        stdin = json.dumps(turn, ensure_ascii=False).encode("utf-8-sig")
        done = run(tmp_path, "-m", "memhold", "hook", "stop", stdin=stdin, MEMHOLD_HOOK_TIMEOUT="30", **server)
    assert (done.returncode, done.stdout) == (0, b"")
    assert [read_record(path)["save"]["content"] for path in tmp_path.rglob("spool/*.json")] == [turn["prompt"]]


def test_a_record_is_replaced_under_a_lock_that_excludes_others(tmp_path):
    with locked(tmp_path / "lock", 0):
        write_record(tmp_path / "record.json", {"n": 1})
        write_record(tmp_path / "record.json", {"n": 2})
        with pytest.raises(Unavailable), locked(tmp_path / "lock", time.monotonic() + 0.05):
            pass
    with locked(tmp_path / "lock", 0):
        assert read_record(tmp_path / "record.json") == {"n": 2}
