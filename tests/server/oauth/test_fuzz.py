"""Well-formed requests with a field or two spoiled get an answer, and never a 500."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.oauth import CALLBACK, Connector
from tests.support.sign_in import join

TEXTS = st.text(max_size=12) | st.sampled_from(
    [
        "",
        " ",
        "\0",
        "\r\nX: y",
        "%",
        "a" * 3000,
        "a.b.c",
        "e30.e30.",
        "//",
        "http://[",
        "http://127.0.0.1:99999/",
        "9" * 30,
    ]
)
VALUES = st.recursive(TEXTS | st.none() | st.booleans() | st.integers(), lambda inner: st.lists(inner, max_size=2))
FIELDS = TEXTS | st.none() | st.lists(TEXTS, min_size=2, max_size=2)
DEVICE = "urn:ietf:params:oauth:grant-type:device_code"


def spoiled(*names, values=FIELDS):
    return st.dictionaries(st.sampled_from(names), values, min_size=1, max_size=2)


@pytest.fixture(scope="module")
def connected(server):
    connector, browser = Connector(server), join(server.team(), "ada")
    return connector, browser, connector.connect(browser)


@given(spoiled("response_type", "client_id", "redirect_uri", "state", "code_challenge", "resource", "scope"))
def test_authorize(connected, changes):
    connector, browser, _ = connected
    assert browser.get(connector.authorize_path(**changes)).status < 500


@pytest.mark.parametrize("grant", ["authorization_code", "refresh_token", DEVICE])
@given(spoiled("grant_type", "client_id", "client_secret", "code", "code_verifier", "device_code", "resource", "scope"))
def test_token(connected, grant, changes):
    connector, browser, tokens = connected
    usual = {"grant_type": grant, "refresh_token": tokens["refresh_token"], "device_code": "unknown"}
    if grant == "authorization_code":
        usual |= {"code": connector.code(browser), "redirect_uri": CALLBACK, "code_verifier": connector.verifier}
    assert connector.post("/token", **usual | changes).status < 500


@pytest.mark.parametrize("path", ["/revoke", "/device_authorization"])
@given(
    spoiled("token", "token_type_hint", "client_id", "scope", "resource"), st.sampled_from(["", "Basic", "Basic /w=="])
)
def test_revoke_and_device(connected, path, changes, header):
    headers = {"Authorization": header} if header else None
    assert connected[0].post(path, headers, **{"token": "unknown"} | changes).status < 500


@given(spoiled("redirect_uris", "client_name", "grant_types", "token_endpoint_auth_method", "scope", values=VALUES))
def test_register(server, changes):
    body = json.dumps({"redirect_uris": [CALLBACK]} | changes).encode()
    assert server.anonymous.send("POST", "/register", body).status < 500
