"""A form that is sent twice has its effect once, and both answers are the successful one."""

import re
from concurrent.futures import ThreadPoolExecutor
from http.cookies import SimpleCookie

import pytest

from memhold.server.pages import submissions
from tests.support.delay import SlowRelay
from tests.support.sign_in import PASSWORD, Visitor, join, one_time_code


def copy_of(visitor, url=None):
    other = Visitor(url or visitor.url)
    other.cookies = SimpleCookie({name: morsel.value for name, morsel in visitor.cookies.items()})
    other.page = visitor.page
    return other


def double_click(visitor, action=None, **typed):
    """Both go with the same cookies, 150 ms away. Like a browser, `visitor` keeps only the second answer."""
    with SlowRelay(int(visitor.url.rpartition(":")[2])) as relay, ThreadPoolExecutor(2) as pool:
        clicks = [copy_of(visitor, relay.url) for _ in range(2)]
        first, second = pool.map(lambda click: click.submit(action, **typed), clicks)
    visitor.cookies, visitor.page = clicks[1].cookies, second
    assert (first.status, first.path) == (second.status, second.path) and second.status == 200, second.text
    return second


def key_in(page):
    return re.search(r"mhk_[\w-]{43}", page.html)[0]


def test_joining_signing_in_and_the_second_step(server, team):
    ada = Visitor(server.url)
    ada.get(team.api("POST", "/users/ada/invitation")["path"])
    assert double_click(ada, password=PASSWORD).path == "/"
    ada.get("/account/security")
    secret = re.search(r"[A-Z2-7]{32}", double_click(ada, "/account/totp", password=PASSWORD).text)[0]
    shown = double_click(ada, "/account/totp/activate", code=one_time_code(secret, server.clock()))
    codes = re.findall(r"(?:[a-z2-7]{4}-){3}[a-z2-7]{4}", shown.text)
    assert len(codes) == 10

    elsewhere = Visitor(server.url)
    elsewhere.get("/sign-in")
    double_click(elsewhere, team=team.name, username="ada", password=PASSWORD)
    second_tab = copy_of(elsewhere)
    assert double_click(elsewhere, code=codes[0]).path == "/"
    second_tab.cookies = elsewhere.cookies
    assert second_tab.submit(code="000000").path == "/"

    ada.get("/account/security")
    new = {"new_password": "nine blue kettles", "repeated": "nine blue kettles"}
    assert "password is changed" in double_click(ada, "/account/password", password=PASSWORD, **new).text


def test_saving_and_approving(team):
    ada, bot = join(team, "ada", "admin"), team.agent("bot")
    ada.get("/memories/new")
    double_click(ada, "/memories/new", content="We deploy on Tuesdays", namespace="shared")
    ada.get("/memories/1/edit")
    double_click(ada, "/memories/1/edit", content="We deploy on Mondays")
    assert bot.ok("memory_get", id=1)["revision"] == 2
    team.grant("agent:bot", "shared", "propose")
    proposal = bot.save("Lunch is at noon", namespace="shared")
    double_click(ada, next(form.action for form in ada.get("/inbox").forms if "approve" in form.action))
    assert bot.ok("memory_get", id=proposal)


def test_reloading_a_shown_once_page_makes_nothing_new(own_server):
    team = own_server.team()
    ada = join(team, "ada", "admin")
    ada.get("/account")
    form = copy_of(ada)
    key = key_in(double_click(ada, "/account/keys", agent="script"))
    own_server.stop(), own_server.start()
    assert key_in(copy_of(form).submit("/account/keys", agent="script")) == key
    with own_server.runtime.services.store.accounts.read() as tx:
        assert key[4:] not in repr(tx.rows("SELECT * FROM submissions"))

    own_server.clock.advance(submissions.PAGE_SECONDS)
    assert "was sent before" in copy_of(form).submit("/account/keys", agent="script").text
    assert len(team.api("GET", "/keys")["keys"]) == 1
    ada.get("/account")
    assert key_in(ada.submit("/account/keys", agent="script")) != key


@pytest.mark.parametrize("ending", ["signed out", "suspended", "another person", "another browser"])
def test_an_answer_is_repeated_only_to_the_session_that_got_it(team, ending):
    ada = join(team, "ada")
    ada.get("/account")
    form = copy_of(ada)
    key = key_in(ada.submit("/account/keys", agent="script"))
    if ending == "signed out":
        ada.submit("/sign-out")
    elif ending == "suspended":
        team.api("PUT", "/users/ada/suspension")
    else:
        name = "memhold_session" if ending == "another person" else "memhold_browser"
        form.cookies[name] = join(team, "ben").cookies[name].value
    again = form.submit("/account/keys", agent="script")
    assert again.status == 403 and key not in again.html


def test_a_second_tab_can_sign_in_but_its_token_does_nothing_else(server, team):
    join(team, "ada")
    one = Visitor(server.url)
    one.get("/sign-in")
    two = copy_of(one)
    early = two.get("/sign-in?next=/account")
    one.sign_in(team.name, "ada")
    two.cookies = one.cookies
    assert two.sign_in(team.name, "Ada").path == "/account"
    assert two.send("POST", "/account/keys", {"csrf": early.form().values["csrf"], "agent": "x"}).status == 403
    assert one.submit("/sign-out").path == "/sign-in"  # the first tab's forms still work


def test_a_refused_form_can_be_sent_again(team):
    ada = join(team, "ada", "admin")
    ada.get("/team/access")
    grant = {"subject": "agent:ci", "namespace": "ops", "level": "read"}
    assert copy_of(ada).submit("/team/grants", **grant).status == 404
    team.agent("ci")
    assert "Granted" in ada.submit("/team/grants", **grant).text


def test_the_reset_page_keeps_the_choice_not_to_end_keys(server, team, ada):
    visitor = Visitor(server.url)
    assert "end_grants" in visitor.get(team.api("POST", "/users/ada/reset")["path"]).form().values
    assert visitor.submit(password="short", end_grants=None).status == 400
    assert visitor.submit(password=PASSWORD).path == "/"
    assert ada.ok("memory_status")
