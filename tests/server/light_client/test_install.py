"""From an invitation to the first recall, with nothing on the laptop but what the server hands out."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests.support.laptops import Chat, Laptop
from tests.support.sign_in import PASSWORD, Visitor

pytestmark = pytest.mark.services

# Taken before the tests get a home of their own, since pip finds its index and its cache through the real one.
_PIP_ENVIRONMENT = dict(os.environ)
LIMIT_BYTES = 40_000_000


def test_from_invitation_to_first_recall(server, team, ben, tmp_path):
    ben.save("We deploy on Tuesdays, never on Fridays", namespace="shared", content_type="decision")
    browser = Visitor(server.url)
    page = browser.get(team.api("POST", "/users/ada/invitation")["path"])
    wheel_url, login_url = re.search(r"uv tool install --force (\S+) memhold login (\S+)", page.text).groups()
    browser.submit(password=PASSWORD)

    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    python, memhold = venv / "bin/python", venv / "bin/memhold"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", wheel_url]
    subprocess.run(install, env=_PIP_ENVIRONMENT, check=True)
    assert sum(path.lstat().st_size for path in (venv / "lib").rglob("*")) < LIMIT_BYTES

    laptop = Laptop(tmp_path / "home", PATH=f"{venv / 'bin'}:/usr/bin:/bin", PYTHONPATH=None)

    def run(*words, status=0, **options):
        done = laptop.run([memhold, *words], **options)
        assert done.returncode == status, done.stderr + done.stdout
        return (done.stdout + done.stderr).decode()

    with subprocess.Popen(
        [memhold, "login", login_url], env=laptop.environment, stderr=subprocess.PIPE, text=True
    ) as login:
        browser.get(next(found[0] for line in login.stderr if (found := re.search(r"http\S+", line))))
        browser.submit(decision="approve")
        assert login.wait() == 0
    run("setup", "claude-code")
    assert "Tuesdays" in Chat(laptop, "first", settings=".claude/settings.json").start()

    checks = {check["name"]: check for check in json.loads(run("doctor", "--json"))["checks"]}
    assert checks["client version"]["status"] == "pass"
    code = "from memhold import Client; print(Client().search('when do we deploy').results[0].snippet)"
    assert b"Tuesdays" in laptop.run([python, "-c", code]).stdout
    assert "memory_search" in run("mcp", stdin=b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}\n')

    repository = laptop.home / "api"
    (repository / "docs").mkdir(parents=True)
    (repository / "docs/queue.md").write_text("---\ntags: [jobs]\n---\n# The queue\n\nJobs are retried three times.\n")
    for command in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "user.name=A", "-c", "user.email=a@a.example", "commit", "-qm."],
    ):
        assert laptop.run(["git", *command], cwd=repository).returncode == 0
    assert json.loads(run("sync", "--namespace", "projects/api", "--json", cwd=repository))["added"] == 1

    assert "The server's operator" in run("--help")
    assert "full memhold package" in run("serve", status=1)
    (laptop.home / "page.html").write_text("<!doctype html><html><body><p>Hello there</p></body></html>")
    done = laptop.run([memhold, "import", "page.html"])
    assert b"memhold[readers]" in done.stdout + done.stderr
