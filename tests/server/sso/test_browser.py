"""Chromium signs in through two providers that other people wrote, on each back end.

The providers are at `localhost` and memhold at `127.0.0.1`, so the browser treats them as different sites.
"""

import json
import shutil
import subprocess
from contextlib import contextmanager, suppress

import pytest

from memhold.client.http import Client, Unreachable
from tests.support import node, postgres
from tests.support.browser import chromium, sign_in, tab
from tests.support.identity_provider import CLIENT_ID, SECRET
from tests.support.oauth import DEVICE_GRANT, Connector, granted, query_of
from tests.support.servers import ThreadServer, free_port, wait_until
from tests.support.sign_in import PASSWORD, join

pytestmark = pytest.mark.services

PROVIDERS_STYLES = (
    "https://cdn.jsdelivr.net/npm/@picocss/pico@2/css/pico.min.css",
    "https://fonts.googleapis.com/css?family=Roboto:400,100",
)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def server(request, tmp_path_factory, _own_home):
    database_url = postgres.new_url() if request.param == "postgres" else None
    with ThreadServer(tmp_path_factory.mktemp("sso"), trusted_hosts="localhost", database_url=database_url) as running:
        running.team()
        yield running


@contextmanager
def running(command, port):
    def answers():
        assert process.poll() is None, f"{command[0]} stopped"
        with suppress(Unreachable):
            return Client(f"http://127.0.0.1:{port}").send("GET", "/.well-known/openid-configuration")

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(answers, "the provider")
            yield f"http://localhost:{port}"
        finally:
            process.terminate()


@contextmanager
def node_provider(server):
    """Sends `iss`, demands PKCE and the secret, and gives the address and groups only at its UserInfo endpoint."""

    def log_in(page, name):
        page.fill("[name=login]", name)
        page.fill("[name=password]", "any")
        page.get_by_role("button", name="Sign-in").click()
        page.get_by_role("button", name="Continue").click()

    port = free_port()
    with running(
        node.script(node.ROOT / "tests/server/sso/provider.mjs", port, f"{server.url}/sso/callback"), port
    ) as url:
        yield url, "groups", log_in


@contextmanager
def python_provider(server):
    """Sends no `iss`, and puts everything in the ID token."""

    def log_in(page, name):
        page.fill("input[name=sub]", name)
        page.get_by_role("button", name="Authorize").click()

    program, port = shutil.which("oidc-provider-mock"), free_port()
    assert program, "oidc-provider-mock is not on PATH: run .ci/install-services"
    claims = [
        {"sub": n, "email": f"{n}@acme.test", "email_verified": True, "groups": ["Engineering"]} for n in ("ada", "ben")
    ]
    users = [f"--user-claims={json.dumps(one)}" for one in claims]
    with running([program, "--host=127.0.0.1", f"--port={port}", "--require-nonce=true", *users], port) as url:
        yield url, "", log_in


@pytest.mark.parametrize("start_provider", [node_provider, python_provider])
def test_set_up_link_require_consent_and_log_in(browser, server, team, start_provider):
    join(team, "ada", "admin")
    with start_provider(server) as (issuer, scopes, log_in):
        with tab(browser, server.url, left_empty=PROVIDERS_STYLES) as page:
            sign_in(page, team.name, "ada")
            page.goto("/team/sign-in")
            typed = {"issuer": issuer, "client_id": CLIENT_ID, "client_secret": SECRET, "scopes": scopes}
            for name, value in (typed | {"domains": "acme.test", "groups": "Engineering = eng"}).items():
                page.fill(f"form.settings [name={name}]", value)
            page.get_by_role("button", name="Save company sign-in").click()
            page.get_by_role("link", name="Try a test sign-in").click()
            log_in(page, "ben")
            page.get_by_text("make the new account ben, as member, in eng").wait_for()

            page.context.clear_cookies(domain="localhost")
            page.goto("/account/company")
            page.get_by_label("Your memhold password").fill(PASSWORD)
            page.get_by_role("button", name="Link my company account").click()
            page.get_by_role("link", name="Continue to the provider").click()
            log_in(page, "ada")
            page.get_by_text("as ada@acme.test").wait_for()
            page.goto("/team/sign-in")
            page.get_by_label("Require company sign-in").check()
            with page.expect_navigation():
                page.get_by_role("button", name="Save company sign-in").click()
        assert team.api("GET", "/sso")["provider"]["required"]

        connector, login = Connector(server, callback=f"{server.url}/health"), Connector(server, "memhold-cli")
        device = granted(login.post("/device_authorization"))
        with tab(browser, server.url, left_empty=PROVIDERS_STYLES, java_script_enabled=False) as page:
            page.goto(device["verification_uri_complete"])
            page.fill("#team", team.name)
            page.get_by_role("button", name="Continue with company account").click()
            log_in(page, "ben")
            with page.expect_navigation():
                page.get_by_role("button", name="Connect").click()

            page.context.clear_cookies()
            page.goto(connector.authorize_path())
            page.fill("#team", team.name)
            page.get_by_role("button", name="Continue with company account").click()
            log_in(page, "ada")
            page.get_by_role("button", name="Connect").click()
            page.wait_for_url("**/health?*")
            code = query_of(page.url)["code"]

    # The provider has stopped, and nobody who is signed in needs it.
    polled = login.post("/token", grant_type=DEVICE_GRANT, device_code=device["device_code"])
    for name, tokens in (("ada", granted(connector.exchange(code))), ("ben", granted(polled))):
        assert connector.agent(tokens).ok("memory_status")["user"] == name
    assert team.api("GET", "/groups")["groups"] == [{"name": "eng", "members": ["user:ada", "user:ben"]}]
