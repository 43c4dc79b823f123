"""Every page and form at once: users' text stays text, and no request gets further than it should."""

import re
import subprocess
import sys
from random import Random
from urllib.parse import quote, urlencode

import pytest

from memhold.server.console.sections import PAGES
from tests.support.console import crawl, route_of
from tests.support.markup import Document
from tests.support.sign_in import Visitor, join

MARKUP = "\"'></textarea></title></pre><x-bad onclick=a>{{7*7}}"
POSTS = [page for page in PAGES if page.method == "POST"]
GETS = [page for page in PAGES if page.method == "GET"]
PARAMETERS = [
    *("q", "typing", "namespace", "content_type", "tags", "author", "after", "before", "show", "agent", "cursor"),
    *("revision", "below", "supersedes", "days", "kind", "name", "around", "client", "after_id", "who", "where"),
    *("action", "target", "since", "batch", "offset", "among", "exact", "files", "metadata", "project"),
]
ODD = ["", " ", "0", "1", "-1", "1e3", "9" * 30, "\0", "é" * 300, "*", "[", "0001-01-03", "9998-01-01", "²", MARKUP]


def filled(path, value="1"):
    return re.sub(r"{\w+}", quote(value, safe=""), path)


@pytest.fixture
def marked(team, admin, ada):
    """ada's browser, in a team with markup in every field that takes free text."""
    bot = team.agent("bot", label=MARKUP)
    team.agent("ada-code", "ada", label=MARKUP)
    team.grant("agent:bot", "shared", "propose")
    fields = {"title": MARKUP, "tags": [MARKUP], "session": MARKUP, "namespace": "shared"}
    first = ada.save(
        f"{MARKUP} billing-api\n```{MARKUP}\n```\n[a](https://example.com '{MARKUP}')", key=MARKUP, **fields
    )
    ada.ok("memory_update", id=first, content=f"{MARKUP} billing-api again", title=f"{MARKUP}.")
    for port in (5432, 6432):
        ada.save(f"The port of <x-bad> is {port}.", **fields)
    for ending in "!?":
        ada.save(f"Said twice {MARKUP}{ending}", occurred_at="55d", **fields)
    ada.ok("memory_link", source_id=1, target_id=2)
    ada.ok("team_board", action="claim", task=MARKUP, text=MARKUP, namespace="shared")
    ada.ok("team_board", action="notice", text=MARKUP, namespace="shared")
    bot.save(MARKUP, metadata={MARKUP: [MARKUP]}, **fields)
    decision = ada.save(MARKUP, content_type="decision", metadata={MARKUP: MARKUP}, namespace="projects/api")
    ada.client.request("POST", "/bulk", {"action": "pin", "ids": [decision], "apply": True})
    bot.ok("memory_update", id=first, content=f"{MARKUP} proposed", tags=[MARKUP, "b"])
    team.api("PATCH", "/policy", secret_patterns=["<x-bad>[0-9]{20}"])
    admin.get("/account")
    admin.post("/entity", name="<x-bad>", aliases=MARKUP, about=MARKUP, namespace="shared")
    ada.settle()
    return admin


def check_page(page):
    assert page.status < 500, page.path
    if "content-disposition" in page.headers:
        assert page.headers["content-type"] == "application/jsonl"
        return
    for element in Document(page.html).elements:
        assert element.tag != "x-bad" and not any(name.startswith(("on", "style")) for name in element.attributes), (
            page.path
        )
        assert not (element.tag == "script" and element.text)
        assert element.attributes.get("src", "/static/").startswith(("/static/", "data:image/svg+xml"))
    policy = page.headers["content-security-policy"]
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy


@pytest.mark.slow
def test_markup_stays_text_on_every_page_and_in_every_form(marked):
    search = urlencode({"q": MARKUP, "tags": MARKUP, "agent": "ada-code"})
    pages = list(crawl(marked, "/", f"/memories?{search}", "/memories/1", "/team/undo?agent=ada-code&since=1h"))
    assert {route_of("GET", page.path) for page in pages} == set(GETS)
    forms = {}
    for page in pages:
        check_page(page)
        assert page.status == 200, page.path
        forms |= {route_of("POST", form.action): form for form in page.forms[1:] if form.method == "POST"}
    showing = {route_of("GET", page.path).path for page in pages if "<x-bad" in page.text}
    assert {"/", "/memories", "/memories/{id}", "/entities", "/entity", "/graph", "/account", "/team/agents"} <= showing
    assert {"/inbox/proposals", "/inbox/conflicts", "/inbox/fading", "/team/policies", "/team/undo"} <= showing
    assert {"/projects/{name}", "/changes/undo"} <= showing
    for form in forms.values():
        # The same in every field; and in each by itself, where the others are in order.
        names = [name for name in form.values if name != "csrf"]
        for changed in ([], names, *([name] for name in names if "password" not in name)):
            check_page(marked.send("POST", form.action, form.values | dict.fromkeys(changed, MARKUP)))


@pytest.mark.slow
def test_odd_addresses_and_fields_get_a_page_and_never_a_fault(marked):
    random = Random(0)
    for page in GETS * 4:
        query = urlencode({name: random.choice(ODD) for name in random.sample(PARAMETERS, random.choice([2, 6, 25]))})
        check_page(marked.get(f"{filled(page.path, random.choice(ODD[1:-1]))}?{query}"))
    token = marked.get("/account").forms[0].values["csrf"]
    for page in POSTS:
        for value in ("1", "\0"):
            check_page(marked.send("POST", filled(page.path, value), {"csrf": token}))


def test_memories_at_the_ends_of_time_are_shown(team, admin, ada):
    team.api("PATCH", "/policy", time_zone="Pacific/Kiritimati")
    for moment in ("0003-01-01", "9997-12-31"):
        number = ada.save(f"In {moment}", occurred_at=moment, expires_at="9997-12-31")
        for address in ("/", "/memories", f"/memories/{number}", "/inbox/fading"):
            assert admin.get(address).status == 200


def test_no_change_is_made_without_this_sessions_token(team, admin, ada):
    ada.save("Still here")
    foreign = join(team, "ben").get("/account").forms[0].values["csrf"]
    for page in POSTS:
        for fields in ({}, {"csrf": foreign}):
            refused = admin.send("POST", filled(page.path), {"confirmed": "yes", **fields})
            assert refused.status == 403 and "out of date" in refused.text, page.path
    assert ada.ok("memory_get", id=1)["revision"] == 1


def test_every_page_needs_a_session(server):
    for page in PAGES:
        assert Visitor(server.url).send(page.method, filled(page.path), follow=False).location.startswith("/sign-in")


@pytest.mark.parametrize("back", ["//example.com", "/\\example.com", "https://example.com", "/\t/example.com"])
def test_a_form_leads_back_only_to_this_server(admin, ada, back):
    ada.save("A memory")
    fields = admin.get("/memories/1").form("/memories/1/pin").values | {"back": back}
    assert admin.send("POST", "/memories/1/pin", fields, follow=False).location == "/memories/1"


def test_a_notice_made_for_another_session_is_not_shown(admin, member):
    fields = admin.get("/memories/new").form("/memories/new").values | {"content": "x"}
    admin.send("POST", "/memories/new", fields, follow=False)
    member.cookies["memhold_notice"] = admin.cookies["memhold_notice"].value
    assert "Saved #1" not in member.get("/account").text and "Saved #1" in admin.get("/account").text


def test_the_server_starts_without_the_template_and_markdown_libraries():
    probe = "import sys, memhold.server.app, memhold.server.console.routes; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout.split()
    assert not {"jinja2", "markdown_it", "segno"} & set(loaded)
