import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from memhold.auth import passwords
from memhold.clock import DAY
from memhold.errors import Unavailable
from memhold.server.pages import bounded_executor
from tests.support.sign_in import PASSWORD, Visitor, join

_addresses = (f"2001:db8:{number:x}::1" for number in count(1))


class Remote(Visitor):
    """A browser at an address of its own, as the proxy tells it."""

    def __init__(self, server, address=None):
        super().__init__(server.url)
        self.address = address or next(_addresses)

    def send(self, method, path, fields=None, headers=None, follow=True):
        return super().send(method, path, fields, {"X-Forwarded-For": self.address}, follow)


def test_signing_in_and_out(server, team):
    join(team, "ada")
    visitor = Visitor(server.url)
    visitor.sign_in(f" {team.name.upper()}", "Ada ")
    assert visitor.signed_in
    thief = Visitor(server.url)
    thief.cookies.load({name: morsel.value for name, morsel in visitor.cookies.items()})
    visitor.get("/")
    visitor.post("/sign-out")
    assert not visitor.signed_in and not thief.signed_in


def test_a_session_expires(server, team):
    visitor = join(team, "ada")
    server.clock.advance(14 * DAY)
    assert not visitor.signed_in


def test_the_team_is_asked_for_only_when_there_are_several(own_server):
    join(own_server.team("acme"), "ada")
    visitor = Visitor(own_server.url)
    page = visitor.get("/sign-in")
    assert "team" not in page.form().values and "acme" not in page.html
    visitor.submit(username="ada", password=PASSWORD)
    assert visitor.signed_in
    own_server.team()
    assert Visitor(own_server.url).get("/sign-in").form().values["team"] == [""]


def test_a_failure_reveals_no_name_by_words_work_or_throttling(server, team, monkeypatch):
    join(team, "ada")
    team.user("keyless")
    checked, matches = [], passwords.matches
    monkeypatch.setattr(passwords, "matches", lambda *given: checked.append(1) or matches(*given))
    seen = set()
    for name in ((team.name, "ada"), (team.name, "keyless"), (team.name, "nobody"), ("no-team", "ada")):
        stranger = Remote(server)
        pages = [stranger.sign_in(*name, "wrong") for _ in range(6)]
        seen.add((pages[0].text, tuple(page.status for page in pages)))
    assert [statuses for _, statuses in seen] == [(400,) * 5 + (429,)]
    assert len(checked) == 20


def test_guessing_is_slowed_and_the_owner_still_gets_in(server, team):
    join(team, "ada")
    usual = Remote(server)
    usual.sign_in(team.name, "ada")
    del usual.cookies["memhold_session"]
    neighbour = Remote(server, usual.address[:-1] + "2")
    for _ in range(5):
        neighbour.sign_in(team.name, "ada", "wrong")
    page = Remote(server, usual.address).sign_in(team.name, "ada")
    assert page.status == 429 and 0 < int(page.headers["retry-after"]) <= 300

    for browser in (usual, Remote(server)):
        browser.sign_in(team.name, "ada")
        assert browser.signed_in
    server.clock.advance(300)
    neighbour.sign_in(team.name, "ada")
    assert neighbour.signed_in


def test_guesses_from_many_addresses_get_one_try_each_and_lock_nobody_out(server, team):
    join(team, "ada")
    for _ in range(25):
        Remote(server).sign_in(team.name, "ada", "wrong")
    stranger, owner = Remote(server), Remote(server)
    assert [stranger.sign_in(team.name, "ada", "wrong").status for _ in range(2)] == [400, 429]
    owner.sign_in(team.name, "ada")
    assert owner.signed_in


def test_guesses_sent_at_once_are_all_counted(server, team):
    address = next(_addresses)
    with ThreadPoolExecutor(12) as pool:
        statuses = list(pool.map(lambda _: Remote(server, address).sign_in(team.name, "ada", "x").status, range(12)))
    assert sorted(statuses) == [400] * 5 + [429] * 7


def test_sign_in_leads_only_to_this_server(team):
    visitor = join(team, "ada")
    for asked in ("https://other.example", "//other.example", "/%5Cother.example", "/%09/other.example", "x"):
        assert visitor.get(f"/sign-in?next={asked}", follow=False).location == "/"
    assert visitor.get("/sign-in?next=/device", follow=False).location == "/device"


def test_another_site_cannot_sign_a_browser_in(server, team):
    join(team, "ada")
    token = Visitor(server.url).get("/sign-in").form().values["csrf"]
    victim, fields = Visitor(server.url), {"team": team.name, "username": "ada", "password": PASSWORD}
    assert victim.send("POST", "/sign-in", fields | {"csrf": token}).status == 403
    assert not victim.signed_in


def test_what_was_typed_stays_text(server):
    page = Visitor(server.url).sign_in('"><script>', "<script>\0", "x")
    assert page.status == 400 and "script" not in dict(page.tags)


def test_static_files_and_missing_pages(server):
    visitor = Visitor(server.url)
    style = next(given["href"] for _, given in visitor.get("/sign-in").tags if given.get("rel") == "stylesheet")
    assert "immutable" in visitor.get(style).headers["cache-control"]
    for path in ("/static/pages/../visit.py", "/nothing"):
        assert (visitor.get(path).status, "Not found" in visitor.page.text) == (404, True)


def test_a_crowd_beyond_the_queue_is_turned_away():
    executor, door = bounded_executor.BoundedExecutor("test", threads=1, most_waiting=3), threading.Event()

    async def crowd():
        seated = [asyncio.create_task(executor.run(door.wait)) for _ in range(3)]
        await asyncio.sleep(0)
        with pytest.raises(Unavailable):
            await executor.run(door.wait)
        door.set()
        return await asyncio.gather(*seated), await executor.run(door.wait)

    assert asyncio.run(crowd()) == ([True] * 3, True)
