import json

from tests.support.console import main_of, press
from tests.support.servers import Agent
from tests.support.sign_in import PASSWORD, Visitor, one_time_code


def shown_once(page):
    return main_of(page).find("pre")[0].raw_text


def test_a_key_is_made_shown_once_and_revoked_after_a_question(server, member):
    member.get("/account")
    token = shown_once(press(member, "Make the key", agent="ben-script", label="cron", read_only="true"))
    page = member.get("/account")
    assert "never used" in page.text and "Read-only" in page.text and token not in page.html
    script = Agent(server.url, token)
    assert script.ok("memory_status")["user"] == "ben"
    assert "last used just now" in member.get("/account").text
    assert "Revoke the key “cron”?" in press(member, "Revoke").text and script.post("ping").status == 200
    press(member, "Revoke")
    assert script.post("ping").status == 401
    press(member, "Remove")
    assert "You have no agents yet" in press(member, "Remove agent").text


def test_an_admins_account_lists_only_their_own_agents(admin, ada, ben):
    assert [heading.text for heading in main_of(admin.get("/account")).find("h2")] == ["ada-code", "New key"]


def test_a_new_password_signs_out_every_other_browser(server, team, member):
    other, new = Visitor(server.url), "eight purple kettles"
    other.sign_in(team.name, "ben")
    member.get("/account/security")
    assert "differ" in press(member, "Change password", password=PASSWORD, new_password=new, repeated="typo").text
    refused = press(member, "Change password", password="wrong", new_password=new, repeated=new)
    assert "not your current password" in refused.text and new not in refused.html
    assert "is changed" in press(member, "Change password", password=PASSWORD, new_password=new, repeated=new).text
    assert member.signed_in and not other.signed_in


def test_two_step_sign_in_is_turned_on_and_off(server, member):
    member.get("/account/security")
    secret = shown_once(press(member, "Set up", password=PASSWORD))
    assert shown_once(press(member, "Turn on", code="no")) == secret and "That code is wrong" in member.page.text
    codes = shown_once(press(member, "Turn on", code=one_time_code(secret, server.clock()))).split()
    assert len(codes) == 10 and "You have 10 recovery codes left" in member.get("/account/security").text
    assert set(shown_once(press(member, "New recovery codes", password=PASSWORD)).split()).isdisjoint(codes)
    member.get("/account/security")
    assert "Two-step sign-in is off." in press(member, "Turn off", password=PASSWORD).text


def test_the_export_holds_what_the_person_may_read(member, ben, ada):
    ben.save("mine")
    ada.save("ours", namespace="shared")
    ada.save("hers")
    for chosen, expected in (("", ["mine", "ours"]), ("shared", ["ours"])):
        member.get("/account/export")
        download = press(member, "Download", namespaces=chosen)
        assert download.headers["content-disposition"].startswith("attachment")
        records = map(json.loads, download.html.splitlines())
        assert [record["content"] for record in records if record.get("kind") == "memory"] == expected
