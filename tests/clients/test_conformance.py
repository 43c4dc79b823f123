"""The official MCP conformance suite."""

import json
import re
import subprocess
from contextlib import suppress
from fnmatch import fnmatch

import pytest

from memhold.client.http import Client, Unreachable
from tests.support import node
from tests.support.oauth import Connector
from tests.support.servers import TIMEOUT, free_port, wait_until
from tests.support.sign_in import join

pytestmark = pytest.mark.services

# As SCENARIO:CHECK. These call tools, prompts and resources that only the suite's own example server has.
NEED_FIXTURES = [
    "tools-call-*",
    "elicitation-*",
    "input-required-result-*",
    "tasks-*",
    "json-schema-2020-12:*",
    "http-custom-header-server-validation:*",
    "prompts-get-*",
    "completion-complete:*",
    "resources-read-*",
    "resources-templates-read:*",
    "resources-*subscribe:*",
    "server-stateless:sep-2575-server-rejects-undeclared-capability",
    "server-stateless:sep-2575-missing-capability-http-400",
]
IN_BOTH = ["tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"]
MUST_RUN = {
    "2025-11-25": [*IN_BOTH, "server-initialize", "ping"],
    "2026-07-28": [*IN_BOTH, "server-stateless", "caching", "http-header-validation", "sep-2164-resource-not-found"],
}


def conformance(*arguments):
    return node.script(node.node_modules() / ".bin/conformance", *arguments)


def checks_in(folder):
    """(scenario, check, status) for each."""
    return [
        (re.sub(r"^server-|-\d{4}-\d\d-\d\dT.*", "", path.parent.name), check["id"], check["status"])
        for path in folder.rglob("checks.json")
        for check in json.loads(path.read_text())
    ]


@pytest.mark.parametrize("era", MUST_RUN)
def test_the_server_scenarios(own_server, tmp_path, era):
    key, app = own_server.team().agent("ada-code", "ada").token, own_server.app.middleware_stack

    async def with_key(scope, receive, send):
        """The suite cannot send one."""
        await app(
            {**scope, "headers": [*scope["headers"], (b"authorization", f"Bearer {key}".encode())]}, receive, send
        )

    own_server.app.middleware_stack = with_key
    options = ("--requirements", era, "--timeout", TIMEOUT * 1000, "--output-dir", tmp_path / "results")
    subprocess.run(conformance("server", "--url", f"{own_server.url}/mcp", *options))
    checks = checks_in(tmp_path / "results")
    failed = [f"{scenario}:{check}" for scenario, check, status in checks if status == "FAILURE"]
    assert [name for name in failed if not any(fnmatch(name, known) for known in NEED_FIXTURES)] == []
    assert set(MUST_RUN[era]) <= {scenario for scenario, _, status in checks if status == "SUCCESS"}


def test_the_authorization_scenarios(server, team, tmp_path):
    visitor, port = join(team, "ada"), free_port()
    client = Connector(server, callback=f"http://127.0.0.1:{port}/callback")
    options = ("--client-id", client.id, "--resource", f"{server.url}/mcp", "--port", port, "--output-dir", tmp_path)
    command = conformance("authorization", "--url", server.url, *options)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as suite:
        visitor.get(next(found[0] for line in suite.stdout if (found := re.search(r"/authorize\?\S+", line))))
        location = visitor.submit(decision="approve").location
        wait_until(lambda: delivered(location), "the suite's callback")
        output = suite.stdout.read()
    assert suite.returncode == 0, output
    checks = checks_in(tmp_path)
    assert len({scenario for scenario, _, _ in checks}) == 2
    assert {status for _, _, status in checks} == {"SUCCESS"}


def delivered(location):
    origin, _, query = location.partition("/callback")
    with suppress(Unreachable):
        return Client(origin, timeout=TIMEOUT).send("GET", f"/callback{query}")
