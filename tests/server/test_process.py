"""`memhold serve` as a whole program."""

import json
import socket
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import apsw
import pytest

from memhold.client.http import Unreachable
from memhold.errors import CannotStart
from memhold.server.settings import load_settings
from tests.support.servers import Agent, ProcessServer, clean_environment, free_port, wait_until

pytestmark = pytest.mark.slow


def test_the_first_start_needs_no_configuration(tmp_path):
    def run(*words):
        command = [sys.executable, "-m", "memhold", *words]
        done = subprocess.run(command, env=clean_environment(tmp_path), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    with ProcessServer(tmp_path, MEMHOLD_OPERATOR_KEY=None, MEMHOLD_DATA=None) as server:
        assert f"{server.url}/mcp" in server.log.read_text()
        assert run("save", "We deploy on Tuesdays").startswith("Saved memory #1 ")
        assert "Tuesdays" in run("search", "when do we deploy")
        assert json.loads(run("doctor", "--json"))["ok"]
        assert json.loads(run("key", "create", "bot", "--json"))["token"]
    keys = list(tmp_path.rglob("*.key"))
    assert len(keys) == 2 and all(stat.S_IMODE(path.stat().st_mode) == 0o600 for path in keys)
    assert not any(path.read_text().strip() in server.log.read_text() for path in keys)


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("PORT", "eighty"),
        ("MEMHOLD_OPERATOR_KEY", "too-short-a-secret"),
        ("MEMHOLD_PUBLIC_URL", "memory.internal"),
        ("MEMHOLD_ALLOWED_HOSTS", "https://a.example/b"),
        ("MEMHOLD_RATE_LIMIT", "-1"),
        ("MEMHOLD_BACKUP_KEY", "not-a-key"),
    ],
)
def test_a_bad_setting_is_named_and_not_shown(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(CannotStart, match=variable) as caught:
        load_settings()
    assert value not in caught.value.message


def test_a_bad_setting_stops_the_start(tmp_path):
    said = ProcessServer(tmp_path, MEMHOLD_S3_BUCKET="copies").failure()
    assert "MEMHOLD_BACKUP_KEY" in said and "Traceback" not in said


@pytest.mark.sqlite
def test_a_newer_format_is_refused_and_left_alone(own_server):
    own_server.stop()
    with closing(apsw.Connection(str(own_server.data / "accounts.sqlite"))) as connection:
        connection.pragma("user_version", 999)
    before = (own_server.data / "accounts.sqlite").read_bytes()
    assert "Upgrade memhold" in ProcessServer(own_server.folder).failure()
    assert (own_server.data / "accounts.sqlite").read_bytes() == before


@pytest.fixture(scope="module")
def process(tmp_path_factory):
    with ProcessServer(tmp_path_factory.mktemp("process"), MEMHOLD_LOG_LEVEL="debug") as server:
        yield server


@pytest.mark.sqlite
def test_a_second_server_is_refused_the_folder_and_the_port(process, tmp_path):
    assert str(process.data) in ProcessServer(tmp_path / "a", MEMHOLD_DATA=process.data, PORT=free_port()).failure()
    assert "Set PORT" in ProcessServer(tmp_path / "b", PORT=process.port).failure()


def test_logs_are_structured_and_hold_no_token_or_text(process):
    ada = process.team().agent("ada-code", "ada")
    request_id = ada.post("tools/call", {"name": "memory_save", "arguments": {"content": "zqtext"}}).headers[
        "x-request-id"
    ]
    ada.search("zqquery")
    ada.call("memory_save", content="zqbad", zqname="zqvalue")
    ada.call("zqtool")
    ada.post("zqmethod", {"zq": "zqparameter"})
    ada.client.send("POST", "/mcp?zqsecret", b'{"zqbroken', {"Accept": "application/json, text/event-stream"})
    Agent(process.url, "mhk_zqtoken").post("ping")
    last = ada.client.send("GET", "/zqpath").headers["x-request-id"]
    log = wait_until(lambda: last in (text := process.log.read_text()) and text)
    assert "zq" not in log.replace(ada.key_id, "") and ada.token not in log
    (line,) = (json.loads(line) for line in log.splitlines() if request_id in line)
    assert (line["tool"], line["agent"], line["status"]) == ("memory_save", "ada-code", 200)


def test_sigterm_finishes_a_call_in_flight(process):
    ada = process.team().agent("ada-code", "ada")
    body = json.dumps({"content": "said during the shutdown"}).encode()
    head = f"POST /api/v1/tools/memory_save HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {ada.token}\r\n"
    with socket.create_connection(("127.0.0.1", process.port)) as connection, connection.makefile("rb") as reply:
        connection.sendall(f"{head}Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n".encode())
        assert b"100" in reply.readline()
        process.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.process.wait(1)
        connection.sendall(body)
        assert b"Saved memory #1 " in reply.read()
    assert process.stop() == 0
    process.start()
    assert ada.timeline() == [1]


def test_twenty_clients_saving_at_once_lose_nothing(process):
    team = process.team()
    agents, admin = [team.agent(f"bot-{n}") for n in range(20)], team.admin()

    def save_many(agent):
        return [agent.save(f"note {n} by {agent.name}", namespace="shared") for n in range(50)]

    with ThreadPoolExecutor(20) as pool:
        saving = [pool.submit(save_many, agent) for agent in agents]
        wait_until(lambda: admin.ok("memory_status")["total"] > 100)
        admin.ok("memory_rebuild")
        saved = [number for future in saving for number in future.result()]
    assert len(set(saved)) == admin.ok("memory_status")["total"] == 1000


def test_kill_9_after_a_reply_loses_nothing(process):
    ada, acknowledged = process.team().agent("ada-code", "ada"), {}

    def save_until_killed(name):
        with suppress(Unreachable):
            for n in range(10**6):
                text = f"note {n} by {name}"
                acknowledged[ada.save(text)] = text

    writers = [threading.Thread(target=save_until_killed, args=[name]) for name in "abcd"]
    for writer in writers:
        writer.start()
    wait_until(lambda: len(acknowledged) > 60)
    process.kill()
    for writer in writers:
        writer.join()
    process.start()
    assert {number: ada.ok("memory_get", id=number)["content"] for number in acknowledged} == acknowledged
