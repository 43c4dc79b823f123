"""The console in Chromium, on the demo's team."""

import pytest
from playwright.sync_api import expect

from memhold.server.console.sections import PAGES
from memhold.server.demo.filling import InventedTeam
from tests.support.browser import DESKTOP, PHONE, chromium, sign_in, tab
from tests.support.console import route_of
from tests.support.node import node_modules
from tests.support.oauth import Connector
from tests.support.servers import TIMEOUT, Agent, ThreadServer
from tests.support.sign_in import PASSWORD, join

pytestmark = pytest.mark.services
expect.set_options(timeout=TIMEOUT * 1000)

TEAM = "paper-boats"
MARKUP = '"><img src=x onerror=alert(1)><script>alert(2)</script>'


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with ThreadServer(tmp_path_factory.mktemp("demo")) as running:
        InventedTeam(running.runtime.services).fill(PASSWORD)
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser, demo):
    with tab(browser, demo.url) as opened:
        sign_in(opened, TEAM, "ada")
        yield opened


@pytest.fixture(scope="module")
def agent(demo):
    key = demo.operator.api("POST", "/keys", {"tenant": TEAM, "agent": "ada-claude-code"})
    return Agent(demo.url, key["token"])


def button(within, name):
    return within.get_by_role("button", name=name)


def go(page, *links):
    for name in links:
        with page.expect_navigation():
            page.locator("nav").get_by_role("link", name=name).click()


@pytest.mark.parametrize(("viewport", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")], ids=["desktop", "phone"])
def test_axe_finds_nothing_serious_and_no_page_scrolls_sideways(browser, demo, agent, viewport, scheme):
    axe, problems, visited = (node_modules() / "axe-core/axe.min.js").read_text(), [], set()
    runbook = agent.search("How to roll back booking-api")[0]
    addresses = [page.path for page in PAGES if page.method == "GET" and "{" not in page.path]
    addresses = [address for address in addresses if address not in ("/entity", "/team/undo", "/inbox")]
    addresses += [f"/memories/{runbook}", f"/memories/{runbook}/edit", "/memories/9999", "/inbox"]
    addresses += ["/memories?q=release&agent=ci", "/entity?name=BOAT-240", "/team/undo?agent=ci&since=7d"]
    addresses += ["/projects/booking", "/inbox/fading?among=faded"]
    presses = [("/memories/1", "Erase"), ("/team", "New link"), ("/memories/1", "pin")]
    with tab(browser, demo.url, viewport, color_scheme=scheme) as page:
        sign_in(page, TEAM, "ada")
        for address, pressed in [*((address, None) for address in addresses), *presses]:
            page.goto(address)
            visited.add(route_of("GET", address))
            if pressed:
                with page.expect_navigation():
                    button(page, pressed).click()
            page.evaluate(axe)
            found = page.evaluate("axe.run({resultTypes: ['violations']}).then(result => result.violations)")
            serious = [one for one in found if one["impact"] in ("serious", "critical")]
            problems += [(address, one["id"], one["nodes"][0]["html"]) for one in serious]
            if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                problems.append((address, "scrolls sideways"))
    assert problems == []
    assert visited == {page for page in PAGES if page.method == "GET"}


def test_a_bulk_change_by_keyboard_alone(browser, server, team, member, ben):
    ids = [ben.save(f"Scratch {number}", namespace="projects/scratch") for number in range(3)]
    with tab(browser, server.url, PHONE) as page:
        sign_in(page, team.name, "ben")
        page.goto("/memories")
        page.get_by_label("Namespace").select_option("projects/scratch")
        expect(page.locator("#add")).to_have_attribute("href", "/memories/new?namespace=projects%2Fscratch")
        page.get_by_label("Tick all on this page").focus()
        for key in ("Space", "Tab", "Tab", "f", "Tab", "Tab", "Space", "Shift+Tab"):  # all, Forget, but not the first
            page.keyboard.press(key)
        expect(page.get_by_label("Which", exact=True)).to_contain_text("The 2 ticked")
        page.keyboard.press("Enter")
        button(page, "Forget 2 memories").press("Enter")
        expect(page.get_by_role("status").first).to_contain_text("Forgot 2 memories.")
        assert ben.timeline() == ids[-1:]


def test_inviting_a_teammate(browser, demo, page):
    go(page, "Team")
    page.get_by_label("User name").fill("dana")
    button(page, "Make the invitation").click()
    link = page.locator(".copyable pre").inner_text()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    button(page, "Copy").click()
    expect(button(page, "Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == link
    with tab(browser, demo.url, PHONE) as theirs:
        theirs.goto(link)
        for field in theirs.locator("input[type=password]").all():
            field.fill(PASSWORD)
        with theirs.expect_navigation():
            theirs.keyboard.press("Enter")
        button(theirs, "Menu").click()
        go(theirs, "My account")
        expect(theirs.get_by_text("dana, a member of paper-boats")).to_be_visible()


def test_finding_and_correcting_a_memory_by_keyboard(page, agent):
    with page.expect_navigation():
        page.keyboard.press("/")
    expect(page.get_by_label("Search memories")).to_be_focused()
    page.keyboard.type("harbour offi")
    expect(page.locator("#results .entry-title").first.locator("mark")).to_have_text(["Harbour", "office"])
    assert "q=harbour+offi" in page.url
    page.keyboard.press("ArrowDown")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    with page.expect_navigation():
        page.get_by_role("link", name="Edit").press("Enter")
    text = page.get_by_label("Text")
    text.fill(text.input_value().replace("12:00", "16:00"))
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_have_text("Saved revision 2.")
    expect(page.locator(".diff ins")).to_have_text("16")
    assert "16:00" in agent.ok("memory_search", query="harbour office hours")["results"][0]["snippet"]


def test_settling_a_conflict(page, agent):
    go(page, "Inbox", "Conflicts")
    conflict = page.get_by_role("article").filter(has_text="A seat is held")
    expect(conflict.locator("mark")).to_have_text(["10", "15"])
    button(conflict, "Keep this one").last.click()
    expect(page.get_by_role("status")).to_contain_text("is superseded")
    expect(conflict).to_have_count(0)
    found = [hit["snippet"] for hit in agent.ok("memory_search", query="Seat holds")["results"]]
    assert "15 minutes" in found[0] and not any("10 minutes" in snippet for snippet in found)


def test_approving_a_proposal(page, agent):
    assert not agent.ok("memory_timeline", tags=["support"])["results"]
    go(page, "Inbox")
    button(page.get_by_role("article").filter(has_text="dogs need a ticket"), "Approve").click()
    expect(page.get_by_role("status")).to_contain_text("Approved")
    assert [one["author"] for one in agent.ok("memory_timeline", tags=["support"])["results"]] == ["support-bot"]


def test_revoking_a_client(browser, server, team):
    connector = Connector(server)
    client = connector.agent(connector.connect(join(team, "ada")))
    with tab(browser, server.url) as page:
        sign_in(page, team.name, "ada")
        go(page, "My account")
        button(page, "Revoke").click()
        page.get_by_role("link", name="Cancel").click()
        assert client.post("ping").status == 200
        button(page, "Revoke").click()
        expect(page.get_by_role("heading", level=1)).to_contain_text("Revoke the client")
        button(page, "Revoke").click()
        expect(page.get_by_role("status")).to_contain_text("Revoked a client")
    assert client.post("ping").status == 401


def test_markup_stays_text_also_in_live_results(page, agent):
    content = f"{MARKUP}\n\n![x](https://images.example/x.png) [y](javascript:alert(3))"
    agent.save(content, title=f"Kraken {MARKUP}", tags=[MARKUP])
    go(page, "Memories")
    page.get_by_label("Search memories").fill("kraken")
    expect(page.locator("#results mark").first).to_have_text("Kraken")
    expect(page.locator("main img, main script")).to_have_count(0)
    page.get_by_role("link", name="Kraken").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Kraken {MARKUP}")
    expect(page.locator("main img, main script, .prose a")).to_have_count(0)
