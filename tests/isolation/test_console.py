"""Every page and form of the console, for what it shows of hidden memories and what it does to them."""

import re
from urllib.parse import urlencode

import pytest

from memhold.clock import system_clock
from memhold.server.console.sections import PAGES
from tests.isolation.model import Accounts
from tests.support.console import crawl, route_of
from tests.support.servers import ThreadServer, wait_until
from tests.support.sign_in import join

# What ben keeps to himself in each of two teams. They are as many, so that ids line up, and otherwise unlike.
HIDDEN = [
    ["The port of billing-api is 7777.", "Run make seed to fill the database.", "Staging zqsecret OPS-99", "zqsecret"],
    ["Lunch with @zqfriend", "Lunch with @zqfriend!", "The zqcat is 3 years old.", "The zqcat is 4 years old."],
]
VARYING = re.compile(r"\b(?:[a-z]+[_-])?[0-9a-f]{8,}\b|mh[klp]_[\w-]+")


@pytest.fixture(scope="module")
def still_server(tmp_path_factory):
    server = ThreadServer(tmp_path_factory.mktemp("console"))
    now = system_clock()
    server.clock = lambda: now
    with server:
        yield server


class Twin:
    """ada looks; ben has the secrets, numbered from 7, and the bot reads them too."""

    def __init__(self, server, role, variant):
        self.team = team = server.team()
        self.browser = join(team, "ada", role)
        ada, self.ben, bot = team.agent("ada-code", "ada"), team.agent("ben-code", "ben"), team.agent("bot")
        ben, shared = self.ben, {"namespace": "shared"}
        team.grant("agent:bot", "users/ben", "propose")
        team.grant("agent:bot", "shared", "propose")
        team.api("POST", "/groups", name="ops")
        for agent, port in ((ada, 5432), (ben, 6432)):
            agent.save(f"The port of billing-api is {port}.", **shared)
        ada.save("Run make seed to fill the database.", occurred_at="55d", **shared)
        ben.save("To fill the database, run make seed.", occurred_at="200d", **shared)
        ada.ok("memory_link", source_id=1, target_id=3)
        ada.save("Staging is mine", tags=["own"])
        bot.save("Staging restarts at night", **shared)
        place = ("users/ben", "agents/ben-code")[variant]
        for text in HIDDEN[variant]:
            kind = ("note", "decision")[variant]
            tags = ["own", "captured", "project:api"]
            secret = ben.save(text, namespace=place, content_type=kind, occurred_at=("56d", "1d")[variant], tags=tags)
            ben.ok("memory_link", source_id=1 + variant, target_id=secret)
            ben.ok("memory_link", source_id=secret, target_id=3 - variant)
        ben.ok(("memory_pin", "memory_forget")[variant], id=secret)
        ben.ok("team_board", action="notice", text=HIDDEN[variant][0], namespace=place)
        bot.save(HIDDEN[variant][2], title="Proposed", namespace="users/ben")
        draft = ben.save(f"Draft: {HIDDEN[variant][2]}", namespace=place)
        ben.ok("memory_update", id=draft, content="Published at last", **shared)
        self.settle()

    def settle(self):
        self.ben.settle()
        wait_until(lambda: "Still to be compared" not in self.browser.get("/inbox/duplicates").text)

    def seen(self, page):
        return page.status, VARYING.sub("ID", page.html.replace(self.team.name, "TEAM"))

    def secrets(self):
        with self.team.server.runtime.services.store.vault(self.team.id).read() as tx:
            where = "WHERE namespace IN ('users/ben', 'agents/ben-code')"
            return tx.rows(f"SELECT id, revision FROM memories {where}") + tx.rows(f"SELECT id FROM proposals {where}")


def addresses():
    for number in (7, 10, 11, 12, 99):
        for shape in ("/memories/{}", "/memories/{}?revision=1", "/memories/{}/edit", "/graph?around={}"):
            yield shape.format(number)
        yield from (f"/memories/new?supersedes={number}", f"/team/audit?target={number}")
    for agent in ("", "ada-code", "bot", "ben-code"):
        for query in ("", "port of billing-api", "zqsecret", "zqsec", "zqsecert", "staging"):
            yield "/memories?" + urlencode({"q": query, "agent": agent, "typing": 1})
    for narrowed in ("namespace=users/ben", "namespace=agents/*", "author=ben-code", "tags=own", "show=forgotten"):
        yield from (f"/memories?{narrowed}", f"/graph?{narrowed}", f"/team/audit?{narrowed}")
    yield from ("/projects/api", "/projects/api?agent=bot", "/inbox/fading?among=faded", "/inbox/conflicts?compare=1")
    yield from ("/entity?name=billing-api", "/entity?name=OPS-99", "/team/undo?agent=ben-code&since=1y")
    yield from (page.path for page in PAGES if page.method == "GET" and "{" not in page.path)


def submissions():
    """Each form, aimed at what is hidden, and confirmed."""
    for page in (page for page in PAGES if page.method == "POST" and page.path != "/account/password"):
        for number in (7, 11):
            fields = {"id": 1, "over": number, "ids": f"1,{number}", "target_id": number, "supersedes": number}
            fields |= {"content": HIDDEN[0][0], "namespace": "users/ben", "namespaces": "users/*", "revision": 1}
            fields |= {"agent": "ben-code", "since": "1y", "subject": "user:ada", "level": "admin", "name": "ben"}
            fields |= {"role": "admin", "member": "user:ada", "group": "more", "confirmed": "yes", "force": "true"}
            fields |= {f"share-{number}": "true"} if page.path == "/inbox/captures" else {}
            if page.path == "/bulk":
                chosen = {f"pick-{number}": "on"}, {"scope": "all", "tags": "own"}, {"scope": "all", "among": "fading"}
                yield from ((page.path, one | {"action": "pin", "confirmed": "yes"}) for one in chosen)
            yield page.path.replace("{id}", str(number)).replace("{name}", "nobody"), fields


@pytest.mark.parametrize("role", ["admin", "member"])
def test_hidden_memories_change_no_page_and_no_form_reaches_them(still_server, role):
    one, other = twins = [Twin(still_server, role, variant) for variant in (0, 1)]
    visited = set()
    for page in crawl(one.browser, *addresses(), each_kind=1):
        assert page.status < 500 and one.seen(page) == other.seen(other.browser.get(page.path)), page.path
        visited.add(route_of("GET", page.path))
    assert visited == {page for page in PAGES if page.method == "GET"}

    before = one.secrets()
    tokens = [twin.browser.get("/account").forms[0].values["csrf"] for twin in twins]
    for path, fields in submissions():
        replies = [
            twin.seen(twin.browser.send("POST", path, fields | {"csrf": token}))
            for twin, token in zip(twins, tokens, strict=True)
        ]
        assert replies[0][0] < 500 and replies[0] == replies[1], path
    assert one.secrets() == before and one.browser.get("/memories/7").status == 404


def test_the_comparison_notices_a_leak(still_server):
    twins = [Twin(still_server, "member", variant) for variant in (0, 1)]
    for twin in twins:
        twin.team.grant("user:ada", "users/ben", "read")
    assert len({twin.seen(twin.browser.get("/")) for twin in twins}) == 2


def test_a_member_manages_nothing_but_their_own(team):
    team.admin("root")
    colleague, member = team.agent("ben-code", "ben"), join(team, "ada")
    team.api("POST", "/groups", name="ben")
    before = Accounts.read(team)
    member.get("/account")
    fields = {"agent": "ben-code", "name": "new", "role": "admin", "group": "new", "member": "ada", "confirmed": "yes"}
    fields |= {"subject": "*", "namespace": "shared", "level": "admin", "time_zone": "UTC", "since": "1d"}
    for page in (page for page in PAGES if page.path.startswith(("/team", "/account/keys", "/account/agents"))):
        path = page.path.format(id=colleague.key_id, name="ben-code" if "agents" in page.path else "ben")
        reply = member.post(path, **fields) if page.method == "POST" else member.get(path)
        assert reply.status in (403, 404), path
    assert Accounts.read(team) == before


def test_an_admin_reaches_nothing_of_another_team(server, team):
    other = server.team()
    theirs = other.agent("ben-code", "ben", label="zqlabel")
    theirs.save("zqtheirs billing-api", namespace="shared")
    before, admin = Accounts.read(other), join(team, "ada", "admin")
    for page in PAGES:
        for number in ("1", theirs.key_id) if "{id}" in page.path else ("",):
            path = page.path.format(id=number, name="ben") + f"?tenant={other.name}&name=billing-api&q=billing"
            admin.get("/connect")
            fields = {"tenant": other.name, "confirmed": "yes"}
            reply = admin.post(path, **fields) if page.method == "POST" else admin.get(path)
            assert reply.status < 500 and not re.search("zqtheirs|zqlabel", reply.html), path
    assert Accounts.read(other) == before and theirs.ok("memory_get", id=1)["revision"] == 1
