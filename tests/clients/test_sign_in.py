"""Chromium goes through invitation, sign-in and consent, for each official SDK's own OAuth client."""

import asyncio
import json
import queue
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from tests.support import node
from tests.support.browser import PHONE, chromium, sign_in, tab
from tests.support.oauth import Connector, granted, query_of
from tests.support.servers import TIMEOUT
from tests.support.sign_in import PASSWORD, join

pytestmark = pytest.mark.services


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def callback():
    """On another port, and with a redirect of its own, which `form-action` would stop."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(302 if self.path.startswith("/callback") else 200)
            self.send_header("Location", self.path.replace("/callback", "/done"))
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}/callback"
        listener.shutdown()


def join_and_approve(browser, team, authorize_url):
    """Returns the URL at which the browser ends."""
    with tab(browser, team.server.url, PHONE) as page:
        page.goto(team.api("POST", "/users/ada/invitation")["path"])
        page.get_by_label("Password").fill(PASSWORD)
        with page.expect_navigation():
            page.get_by_role("button", name="Join the team").click()
    with tab(browser, team.server.url, java_script_enabled=False) as page:
        page.goto(authorize_url)
        sign_in(page, team.name, "ada")
        page.get_by_role("button", name="Connect").click()
        page.wait_for_url("**/done?*")
        return page.url


@pytest.mark.parametrize("era", ["2025-11-25", "2026-07-28"])
def test_the_typescript_sdk(server, team, browser, callback, era):
    command = node.script(Path(__file__).with_name("client.mjs"), era, f"{server.url}/mcp", callback)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:
        ended_at = join_and_approve(browser, team, json.loads(client.stdout.readline())["authorize"])
        output, _ = client.communicate(f"{ended_at}\n", TIMEOUT)
    assert json.loads(output) == {"authors": ["ada-typescript"] * 4}


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


def test_the_python_sdk(server, team, browser, callback):
    to_browser, from_browser = queue.Queue(), queue.Queue()

    async def redirect(url):
        to_browser.put(url)

    async def returned():
        return AuthorizationCodeResult(**query_of(await asyncio.to_thread(from_browser.get, timeout=TIMEOUT)))

    async def session():
        metadata = OAuthClientMetadata(client_name="Python", redirect_uris=[callback])
        auth = OAuthClientProvider(f"{server.url}/mcp", metadata, Storage(), redirect, returned)
        async with Client(f"{server.url}/mcp", auth=auth) as client:
            saved = await client.call_tool("memory_save", {"content": "We deploy on Tuesdays"})
            return await client.call_tool("memory_get", {"id": saved.structured_content["id"]})

    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(asyncio.run, session())
        from_browser.put(join_and_approve(browser, team, to_browser.get(timeout=TIMEOUT)))
        assert result.result(TIMEOUT).structured_content["author"] == "ada-python"


def test_consent_is_narrowed_on_a_phone_and_is_accessible(server, team, browser, callback):
    join(team, "ada")
    team.agent("ada-editor", "ada")
    connector = Connector(server, callback=callback, client_name="W" * 80)
    axe = (node.node_modules() / "axe-core/axe.min.js").read_text()

    def check(page):
        page.evaluate(axe)
        assert [violation["id"] for violation in page.evaluate("axe.run()")["violations"]] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    with tab(browser, server.url, PHONE, color_scheme="dark") as page:
        page.goto(connector.authorize_path())
        check(page)
        sign_in(page, team.name, "ada")
        page.get_by_label("Acts as").select_option("ada-editor")
        assert page.get_by_label("Name of the new agent").is_hidden()
        for label in ("Only read", "Only some", "projects/*"):
            page.get_by_label(label).check()
        page.emulate_media(color_scheme="light")
        check(page)
        page.get_by_role("button", name="Connect").click()
        page.wait_for_url("**/done?*")
        granted(connector.exchange(query_of(page.url)["code"]))
    grant = team.api("GET", "/keys")["keys"][-1]
    assert (grant["agent"], grant["read_only"], grant["namespaces"]) == ("ada-editor", True, ["projects/*"])
