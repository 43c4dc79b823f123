"""Runs each example against a real server."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memhold import Client
from tests.support.laptops import acting_as
from tests.support.node import node_modules
from tests.support.servers import clean_environment

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def bot(server, team):
    assert server.runtime.services.search.await_idle()
    return team.agent("support")


def run(bot, folder, *command):
    done = subprocess.run(
        command, cwd=folder, env=clean_environment(folder, **acting_as(bot)), capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


def test_the_support_bot(bot, tmp_path):
    status, output = run(bot, tmp_path, sys.executable, EXAMPLES / "support_bot.py")
    assert status == 0, output
    said = "Please deliver my parcels to the neighbour at number 12."
    assert [line for line in output.splitlines() if not line.startswith("auth0")] == [
        *["  bot: Thanks, I have noted that."] * 2,
        f"  bot: You told me before: {said}",
        f"In their browser: ['{said}']",
        "Exported: [{'ticket': 1}]",
        "Erased: 1",
    ]


def test_the_langgraph_agent(bot, tmp_path):
    status, output = run(bot, tmp_path, sys.executable, EXAMPLES / "langgraph_agent.py")
    assert status == 0, output
    assert output.splitlines()[5::2] == [
        "  agent: I recall: I am vegetarian and I love pizza.",
        "  agent: I know nothing about you yet.",
    ]


@pytest.mark.services
def test_the_typescript_script_is_typed_by_the_openapi_document(server, bot, tmp_path):
    (tmp_path / "node_modules").symlink_to(node_modules())
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "openapi.json").write_text(json.dumps(bot.api("GET", "/openapi.json")))
    source = Path(shutil.copy(EXAMPLES / "search.ts", tmp_path)).read_text()
    (tmp_path / "wrong.ts").write_text(source.replace("hit.snippet", "hit.snipet"))

    generate = [
        "node_modules/.bin/openapi-typescript",
        "openapi.json",
        "--default-non-nullable=false",
        "-o",
        "memhold.d.ts",
    ]
    assert run(bot, tmp_path, *generate)[0] == 0
    check = [
        "node_modules/.bin/tsc",
        "--strict",
        "--noEmit",
        "--skipLibCheck",
        "--module",
        "nodenext",
        "--types",
        "node",
    ]
    (complaint,) = run(bot, tmp_path, *check, "search.ts", "wrong.ts")[1].splitlines()
    assert complaint.startswith("wrong.ts") and "snipet" in complaint

    status, output = run(bot, tmp_path, "node", "search.ts")
    assert status == 0 and "Found #1: Prefers invoices as PDF" in output, output
    assert Client(server.url, bot.token).for_user("auth0|AbC").status().total == 1
