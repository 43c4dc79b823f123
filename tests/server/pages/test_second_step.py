"""One-time codes, and the account's other use cases as sign-in feels them."""

import pytest

from memhold.auth.people import account, sessions, totp
from memhold.errors import Forbidden, Invalid, RateLimited
from memhold.schemas.sign_in import CurrentPassword, OneTimeCode, PasswordChange
from memhold.server.issuer import issuer_of
from tests.support.oauth import Connector
from tests.support.sign_in import PASSWORD, Visitor, join, one_time_code

CONFIRMED = CurrentPassword(password=PASSWORD)


class Ada:
    def __init__(self, team):
        self.server, self.team, self.browser = team.server, team, join(team, "ada")
        self.person = sessions.person_for(self.server.runtime.services, self.browser.cookies["memhold_session"].value)

    def does(self, use_case, request=CONFIRMED):
        return use_case(self.server.runtime.services, self.person, request)

    def enrol(self):
        self.secret = self.does(totp.begin).secret
        return self.does(totp.activate, OneTimeCode(code=self.code())).recovery_codes

    def code(self):
        self.server.clock.advance(30)
        return one_time_code(self.secret, self.server.clock())

    def gets_in(self, code=None):
        visitor = Visitor(self.server.url)
        visitor.sign_in(self.team.name, "ada")
        if code:
            visitor.submit("/sign-in/code", code=code)
        return visitor.signed_in


@pytest.fixture
def her(team):
    return Ada(team)


def test_a_secret_counts_only_once_a_code_confirms_it(her):
    assert her.does(totp.begin).uri.startswith("otpauth://totp/memhold:ada%40")
    with pytest.raises(Invalid, match="code is wrong"):
        her.does(totp.activate, OneTimeCode(code="12345"))
    assert her.gets_in()


def test_the_password_alone_opens_nothing_and_a_code_carries_on_to_consent(server, team, her):
    her.enrol()
    visitor, path = Visitor(server.url), Connector(server).authorize_path()
    assert not her.gets_in()
    visitor.get(path)
    visitor.sign_in(team.name, "ada")
    assert "wrong" in visitor.submit(code="é").text
    assert "Connect Notebook?" in visitor.submit(code=her.code()).text


def test_each_code_works_once(her):
    recovery = her.enrol()
    for code in (her.code(), recovery[0].upper()):
        assert her.gets_in(code) and not her.gets_in(code)
    assert not her.gets_in(one_time_code(her.secret, her.server.clock() + 300))
    assert her.does(account.summary).recovery_codes_left == 9
    renewed = her.does(totp.renew_recovery_codes).recovery_codes
    assert not her.gets_in(recovery[1]) and her.gets_in(renewed[1])


def test_guessing_codes_is_throttled_across_sign_ins(server, her):
    her.enrol()
    assert not any(her.gets_in("12345") for _ in range(5))
    assert not her.gets_in(her.code())
    server.clock.advance(300)
    assert her.gets_in(her.code())


def test_the_second_step_does_not_wait_for_ever(server, team, her):
    her.enrol()
    visitor = Visitor(server.url)
    visitor.sign_in(team.name, "ada")
    server.clock.advance(600)
    assert "took too long" in visitor.submit(code=her.code()).text


def test_a_reset_link_skips_no_code_unless_the_operator_clears_it(server, team, her):
    her.enrol()
    for clear in (False, True):
        visitor = Visitor(server.url)
        visitor.get(team.api("POST", "/users/ada/reset", clear_totp=clear)["path"])
        visitor.submit(password=PASSWORD)
        assert visitor.signed_in == clear


def test_changes_to_the_account_need_the_password_and_a_browser(server, team, her):
    her.enrol()
    key = team.agent("ada-cli", "ada", manage=True).token
    agent = server.runtime.authenticator.authenticate(key, issuer_of(server.runtime.settings))
    with pytest.raises(Forbidden):
        totp.turn_off(server.runtime.services, agent, CONFIRMED)
    for refusal in [Invalid] * 5 + [RateLimited]:
        with pytest.raises(refusal):
            her.does(totp.turn_off, CurrentPassword(password="wrong"))
    server.clock.advance(300)
    her.does(totp.turn_off)
    assert her.gets_in()


def test_changing_the_password_ends_sessions_and_grants_if_asked(server, her):
    connector = Connector(server)
    tokens = connector.connect(her.browser)
    change = PasswordChange(password=PASSWORD, new_password="nine blue teapots", end_grants=True)
    assert her.does(account.change_password, change).grants_ended == 1
    assert not (her.browser.signed_in or connector.works(tokens) or her.gets_in())
