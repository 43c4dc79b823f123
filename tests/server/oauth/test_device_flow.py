import pytest

from tests.support.oauth import DEVICE_GRANT, Connector, granted, refused
from tests.support.sign_in import Visitor, join


@pytest.fixture
def device(server):
    device = Connector(server, "memhold-cli")
    device.offer = granted(device.post("/device_authorization", scope="memory:write manage"))
    device.poll = lambda **changes: device.post(
        "/token", grant_type=DEVICE_GRANT, device_code=device.offer["device_code"], **changes
    )
    return device


def test_a_person_types_the_code_and_the_device_gets_tokens_once(server, team, visitor, device):
    assert refused(device.poll()) == (400, "authorization_pending")
    browser, code = Visitor(server.url), device.offer["user_code"]
    browser.get(device.offer["verification_uri"])
    browser.sign_in(team.name, "ada")
    page = browser.submit(user_code=code.lower())
    assert code in page.text and "Asked from 127.0.0.1" in page.text and "only if you started this" in page.text
    assert "Connected" in browser.submit(decision="approve").text

    assert refused(device.poll(client_id=Connector(server, grant_types=[DEVICE_GRANT]).id)) == (400, "invalid_grant")
    who = device.agent(granted(device.poll())).api("GET", "/whoami")
    assert (who["agent"], who["manages"]) == ("ada-cli", True)
    assert refused(device.poll()) == (400, "invalid_grant")
    assert browser.get(device.offer["verification_uri_complete"]).status == 404


def test_a_person_may_withhold_managing(visitor, device):
    visitor.get(device.offer["verification_uri_complete"])
    visitor.submit(decision="approve", manage="no")
    assert granted(device.poll())["scope"] == "memory:read memory:write"


def test_a_denial_is_final(visitor, device):
    visitor.get(device.offer["verification_uri_complete"])
    assert "no access" in visitor.submit(decision="deny").text
    assert visitor.get(device.offer["verification_uri_complete"]).status == 404
    assert refused(device.poll()) == (400, "access_denied")


def test_hasty_polling_is_slowed_and_the_code_expires(server, visitor, device):
    assert "slow_down" in {device.poll().json()["error"] for _ in range(10)}
    server.clock.advance(device.offer["interval"])
    assert refused(device.poll()) == (400, "authorization_pending")
    server.clock.advance(600)
    assert refused(device.poll()) == (400, "expired_token")
    assert visitor.get(device.offer["verification_uri_complete"]).status == 404


def test_guessing_user_codes_is_throttled(visitor):
    statuses = [visitor.get(f"/device?user_code=AAAA-{number}").status for number in range(13)]
    assert statuses[:10] == [404] * 10 and 429 in statuses


def test_a_client_uses_only_the_grants_that_it_registered(visitor, connector, device):
    assert refused(connector.post("/device_authorization")) == (400, "unauthorized_client")
    assert refused(device.post("/device_authorization", resource="https://other.example")) == (400, "invalid_target")
    assert visitor.get(device.authorize_path()).status == 400


def test_no_device_but_the_command_line_manages(server, team):
    device = Connector(server, grant_types=[DEVICE_GRANT])
    offer = granted(device.post("/device_authorization", scope="memory:write manage"))
    admin = join(team, "root", "admin")
    admin.get(offer["verification_uri_complete"])
    admin.submit(decision="approve", manage="yes")
    tokens = granted(device.post("/token", grant_type=DEVICE_GRANT, device_code=offer["device_code"]))
    assert not device.agent(tokens).api("GET", "/whoami")["manages"]
