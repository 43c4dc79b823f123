"""Set-up, hooks and the bridge, with nothing but what `memhold login` saved."""

import json
import subprocess
import sys

import pytest

from tests.support.laptops import Chat, Laptop
from tests.support.servers import TIMEOUT
from tests.support.sign_in import join

pytestmark = pytest.mark.slow

DECISION = "We decided to use NATS as the event bus for all services."


def log_in(laptop, url, browser):
    command = [sys.executable, "-m", "memhold", "login", url]
    with subprocess.Popen(command, env=laptop.environment, stderr=subprocess.PIPE, text=True) as login:
        try:
            browser.get(next(line.strip() for line in login.stderr if line.strip().startswith(url)))
            browser.submit(decision="approve")
            assert login.wait(TIMEOUT) == 0
        finally:
            login.kill()


def age_login(laptop):
    file = laptop.home / ".config/memhold/logins.json"
    saved = json.loads(file.read_text())
    saved["logins"][0]["refresh_at"] = 0
    file.write_text(json.dumps(saved))


def test_a_login_is_enough_and_an_editors_key_outlasts_it(own_server, tmp_path):
    laptop = Laptop(tmp_path / "ada")
    log_in(laptop, own_server.url, join(own_server.team(), "ada"))
    assert b"token expires" in laptop.memhold("setup", "zed", "--use-token").stdout
    assert b"agent ada-claude-code" in laptop.memhold("setup", "claude-code").stdout
    assert laptop.memhold("doctor").returncode == 0

    # A hook that was wired by hand acts as the login. What it spooled must survive the token's renewal.
    own_server.stop()
    by_hand = Chat(laptop, "s1")
    by_hand.record("user", DECISION)
    by_hand.answer("Noted.")
    own_server.start()
    age_login(laptop)
    by_hand.hook("SessionEnd")

    assert laptop.memhold("logout").returncode == 0
    assert DECISION in Chat(laptop, "s2", settings=".claude/settings.json").start()
