import json
import signal
import subprocess
import sys

import pytest

from tests.support.servers import TIMEOUT, clean_environment, wait_until
from tests.support.sign_in import Visitor

pytestmark = pytest.mark.slow


def test_the_demo_shows_a_team_at_work_and_leaves_nothing_behind(tmp_path):
    scratch, real_data = tmp_path / "scratch", tmp_path / "real"
    scratch.mkdir()
    settings = {"MEMHOLD_DATA": real_data, "MEMHOLD_PUBLIC_URL": "https://memory.example.com"}
    environment = clean_environment(tmp_path, TMPDIR=scratch, **settings)
    command = [sys.executable, "-m", "memhold", "demo", "--json"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        try:
            demo = json.loads(process.stdout.readline())
            assert demo["url"].startswith("http://127.0.0.1:") and list(scratch.glob("memhold-demo-*"))
            ada = Visitor(demo["url"])
            assert "2 proposals, 2 conflicts" in ada.sign_in(demo["team"], "ada", demo["password"]).text
            wait_until(lambda: "say the same" in ada.get("/inbox/duplicates").text)
            assert "About to fade" in ada.get("/inbox/fading").text
            assert "supports" in ada.get("/graph").text
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait(TIMEOUT) == 0
    assert not list(scratch.glob("memhold-demo-*")) and not real_data.exists()
