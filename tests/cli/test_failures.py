"""However a command fails, it names the cause, exits non-zero, loses nothing and, with --json, prints one value."""

import http.server
import json
import os
import resource
import signal
import socket
import stat
import subprocess
import sys
import threading

import pytest

from tests.support.laptops import Laptop, acting_as
from tests.support.servers import TIMEOUT

MEMHOLD = [sys.executable, "-m", "memhold"]
FOREIGN = {
    "page": (200, b"<html>Welcome</html>\n"),
    "json": (200, b'{"ok": true}\n'),
    "gateway": (404, b'{"message": "Not Found"}'),
    "proxy": (502, b"Bad Gateway"),
}


@pytest.fixture(scope="module")
def foreign():
    """Another program's server. The first part of the path chooses its answer."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body = FOREIGN[self.path.split("/")[1]]
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def laptop(tmp_path, ada):
    return Laptop(tmp_path / "home", **acting_as(ada))


def in_shell(laptop, script, *words):
    return laptop.run(["sh", "-c", script, "sh", *MEMHOLD, *words])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["get", "--json"], "Missing argument"),
        (["search", "x", "--limit", "many", "--json"], "--limit"),
        (["serach", "x", "--json"], "Did you mean 'search'"),
        (["--json", "status"], "No such option"),
        (["import", "--json"], "PATH"),
        (["import", "-", "--encoding", "undefined", "--json"], "not an encoding"),
        (["import", "-", "--json"], "Nothing to import"),
        (["save", "- a list item", "--json"], "Put -- before"),
        (["save", "caf\udce9", "--json"], "not UTF-8"),
        (["user", "remove", "", "--yes", "--json"], "not a name"),
        (["agent", "remove", "a/b", "--yes", "--json"], "not a name"),
        (["mcp", "--identity", "/", "--json"], "Is a directory: /"),
    ],
)
def test_a_mistake_is_one_json_value(ada, cli, words, cause):
    done = cli.run(ada, *words)
    assert done.exit_code and cause in json.loads(done.stdout)["message"] and cause in done.stderr


@pytest.mark.parametrize(
    "words",
    [
        ["status", "--token"],
        ["status", "--url"],
        ["logout"],
        ["board", "release", "--task"],
        ["board", "release", "--id"],
        ["audit", "verify", "--expect"],
        ["sweep", "--undo"],
        ["export", "--format", "markdown"],
    ],
)
def test_an_unset_variable_does_not_stand_for_all_or_the_default(ada, cli, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "it is empty" in cli.fails(ada, *words, "")


@pytest.mark.parametrize("kind", FOREIGN)
@pytest.mark.parametrize("words", [["status"], ["user", "list"], ["backup", "now"], ["export", "-"], ["doctor"]])
def test_another_program_at_the_url_is_named(foreign, cli, kind, words):
    said = cli.fails(None, *words, "--url", f"{foreign}/{kind}", "--token", "key")
    assert ("is down" if kind == "proxy" else "Check the URL") in said and f"{foreign}/{kind}" in said


def test_a_wrong_path_or_scheme_is_not_taken_for_a_stopped_server(ada, cli):
    assert "Check the URL's path" in cli.fails(ada, "status", "--url", f"{ada.client.url}/api/v1")
    assert "memhold serve" not in cli.fails(ada, "status", "--url", ada.client.url.replace("http:", "https:"))


@pytest.mark.parametrize("url", ["http://127.0.0.1/é", "http://127.0.0.1/a b", "http://me:pw@127.0.0.1", "http://a..b"])
def test_a_url_that_cannot_be_sent_is_refused(cli, url):
    assert "should look like" in cli.fails(None, "logout", url)


def test_another_programs_port_variable_does_no_harm(ada, cli):
    assert "No credential" in cli.fails(
        None, "status", "--url", ada.client.url, PORT="tcp://db", MEMHOLD_DATA="~no-one"
    )


@pytest.mark.parametrize(
    ("script", "words", "cause"),
    [
        ('"$@" <&-', ["save", "-"], b"empty"),
        ('"$@" <&-', ["user", "remove", "ben"], b"--yes"),
        pytest.param(
            '"$@" >/dev/full',
            ["status", "--json"],
            b"No space left",
            marks=pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full"),
        ),
    ],
)
def test_a_closed_or_full_stream_gives_no_traceback(laptop, script, words, cause):
    done = in_shell(laptop, script, *words)
    assert done.returncode and cause in done.stderr and b"Traceback" not in done.stderr


def test_a_search_works_in_a_folder_that_was_deleted(laptop, ada):
    ada.save("We deploy on Tuesdays")
    assert b"Tuesdays" in in_shell(laptop, 'mkdir gone; cd gone; rmdir ../gone; "$@"', "search", "deploy").stdout


@pytest.mark.parametrize("command", ["status", "mcp"])
def test_ctrl_c_ends_a_call_that_gets_no_answer(laptop, command):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(TIMEOUT)
        process = subprocess.Popen(
            [*MEMHOLD, command, "--json", "--url", f"http://127.0.0.1:{silent.getsockname()[1]}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=laptop.environment,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        with process:
            process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}\n')
            process.stdin.flush()
            with silent.accept()[0]:
                process.send_signal(signal.SIGINT)
                assert process.wait(TIMEOUT / 2)
            assert command == "mcp" or json.load(process.stdout)["error"] == "interrupted"


def test_a_primer_that_cannot_be_written_leaves_the_file_as_it_was(laptop, ada):
    ada.save("We deploy on Tuesdays")
    notes = laptop.home / "AGENTS.md"
    notes.write_text(before := "My own notes.\n" * 1000)
    done = subprocess.run(
        [*MEMHOLD, "context", "--output", notes],
        env=laptop.environment | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert b"Cannot write" in done.stderr and notes.read_text() == before
    assert not list(laptop.home.glob(".memhold-*"))


@pytest.mark.sqlite
def test_a_backup_goes_through_a_link_and_is_private(own_server, cli, tmp_path):
    (link := tmp_path / "latest.zip").symlink_to(tmp_path / "monday.zip")
    cli.text(own_server.operator, "backup", "save", link)
    assert link.is_symlink() and stat.S_IMODE((tmp_path / "monday.zip").stat().st_mode) == 0o600


def test_an_export_makes_no_file_of_a_folders_name(ada, cli, tmp_path):
    assert "names a folder" in cli.fails(ada, "export", f"{tmp_path}/exports/")


def test_an_import_names_an_option_that_does_not_fit_the_file(ada, cli):
    records = '[{"text": "We deploy on Tuesdays"}]'
    assert "no `omf` version" in cli.fails(ada, "import", "-", "--format", "omf", stdin=records)
    assert "no field is called 'topic'" in cli.text(ada, "import", "-", "--column", "title=topic", stdin=records)


def test_help_is_whole(cli, laptop):
    assert "..." not in cli.text(None, "--help").partition("Commands:")[2]
    assert "..." not in cli.text(None, "backup", "--help").partition("Commands:")[2]
    assert b"Usage:" in laptop.memhold("hook", "-h").stdout
    assert b"the editor's JSON" in laptop.memhold("hook", "stop").stderr


def test_captures_outlast_a_wrong_path_in_the_url(laptop, ada):
    turn = {"session_id": "s1", "prompt": "We decided to use PostgreSQL for billing, because it has row locks."}
    laptop.memhold("hook", "stop", stdin=json.dumps(turn).encode(), MEMHOLD_URL=f"{ada.client.url}/api/v1")
    assert ada.ok("memory_status")["total"] == 0
    laptop.memhold("hook", "stop", stdin=b'{"session_id": "s2"}')
    assert ada.ok("memory_status")["total"] == 1
