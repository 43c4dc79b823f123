"""An admin's pages in Chromium at phone width, behind nginx with TLS, and with each answer 150 ms late."""

import re

import pytest
from playwright.sync_api import expect

from tests.deploy.test_proxy import make_certificate, nginx
from tests.support.browser import PHONE, chromium, tab
from tests.support.delay import SlowRelay
from tests.support.node import node_modules
from tests.support.oauth import Connector, granted, query_of
from tests.support.servers import OPERATOR_KEY, TIMEOUT, ThreadServer, free_port
from tests.support.sign_in import PASSWORD, one_time_code

pytestmark = pytest.mark.services
expect.set_options(timeout=TIMEOUT * 1000)


@pytest.fixture(scope="module")
def server(tmp_path_factory, _own_home):
    folder, port = tmp_path_factory.mktemp("proxied"), free_port()
    make_certificate(folder)
    settings = {"public_url": f"https://localhost:{port}", "trusted_proxies": "127.0.0.1", "trusted_hosts": "127.0.0.1"}
    with (
        ThreadServer(folder, **settings) as running,
        SlowRelay(running.port) as relay,
        nginx(folder, port, relay.server_address[1]),
    ):
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser, server):
    with tab(browser, server.settings["public_url"], PHONE, ignore_https_errors=True) as opened:
        yield opened


def double_click(page, name, then):
    """The second click comes when the server has the first, and its answer is still on the way."""
    page.get_by_role("button", name=name).evaluate("b => { b.click(); setTimeout(() => b.click(), 100) }")
    expect(page.get_by_text(then).first).to_be_visible()


def join_in(page, team):
    page.goto(team.api("POST", "/users/ada/invitation", role="admin")["path"])
    page.fill("#password", PASSWORD)
    double_click(page, "Join the team", "Menu")


def check_layout(page):
    page.evaluate((node_modules() / "axe-core/axe.min.js").read_text())
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then(result => result.violations)")
    assert [(one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_double_clicks_and_reloads_do_everything_once(server, team, page):
    join_in(page, team)
    page.goto("/account")
    page.get_by_label("Agent").fill("script")
    double_click(page, "Make the key", "The key for script")
    key = page.locator(".copyable pre").inner_text()
    page.reload()
    assert page.locator(".copyable pre").inner_text() == key and len(team.api("GET", "/keys")["keys"]) == 1

    page.goto("/account/security")
    page.get_by_label("Your password").fill(PASSWORD)
    double_click(page, "Set up", "Scan this")
    page.get_by_label("Six digits").fill(one_time_code(page.locator(".copyable pre").inner_text(), server.clock()))
    double_click(page, "Turn on", "Your recovery codes")
    code = page.locator(".copyable pre").inner_text().split()[0]

    page.context.clear_cookies()
    connector = Connector(server, callback=f"{server.url}/health")
    page.goto(connector.authorize_path(resource=None))
    if page.locator("#team").count():
        page.fill("#team", team.name)
    page.fill("#username", "ada"), page.fill("#password", PASSWORD)
    double_click(page, "Sign in", "Type the six digits")
    page.fill("#code", code)
    double_click(page, "Continue", "Acts as")
    page.locator("button[value=approve]").evaluate("b => { b.click(); setTimeout(() => b.click(), 100) }")
    expect(page).to_have_url(re.compile("code="))
    assert granted(connector.exchange(query_of(page.url)["code"], resource=None))
    assert len(team.api("GET", "/keys")["keys"]) == 2


def test_a_guest_is_invited_by_keyboard_and_the_pages_fit_a_phone(server, team, page):
    join_in(page, team)
    team.agent("a-bot-with-a-very-long-name-" + "x" * 36, read_only=True)
    team.agent("ci").save("Kick-off", namespace="projects/apollo")
    page.goto("/team")
    expect(page.get_by_label("projects/apollo")).to_be_hidden()
    page.get_by_label("User name").focus()
    for key in ("G", "u", "s", "Tab", "g", "Tab", "Space"):
        page.keyboard.press(key)
    check_layout(page)
    page.keyboard.press("Enter")
    expect(page.get_by_text("They reach projects/apollo (write)")).to_be_visible()

    page.goto("/team/access")
    level = page.locator("tr.bot summary").first.bounding_box()
    assert level["x"] + level["width"] <= PHONE["width"]
    check_layout(page)

    webhook = team.api("POST", "/webhooks", url=f"{server.url}/health", namespaces=["shared"])
    team.api("POST", f"/webhooks/{webhook['id']}/test")
    page.goto("/team/webhooks")
    expect(page.get_by_text("The receiver answered HTTP 405")).to_be_visible()
    check_layout(page)

    page.goto("/operator")
    expect(page.get_by_label("Operator key")).to_be_focused()  # the browser may focus it only after the load
    page.keyboard.type(OPERATOR_KEY)
    page.keyboard.press("Enter")
    expect(page.get_by_role("rowheader", name=team.name)).to_be_visible()
    check_layout(page)
