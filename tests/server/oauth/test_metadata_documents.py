"""Clients that are known by the address of a document, and those that prove themselves with a signed JWT."""

import secrets

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from memhold.auth.oauth import assertions
from tests.support.oauth import Connector, granted, refused


def test_a_client_signs_in_by_its_document_which_is_fetched_once(host, visitor, publish):
    client = publish(logo_uri=f"{host.url}/logo.png")
    assert "Name given by client.test:" in visitor.get(client.authorize_path()).text
    assert client.works(granted(client.refresh(client.connect(visitor))))
    assert host.asked.count(client.path) == 1 and "/logo.png" not in host.asked


def test_a_faulty_document_is_refused_with_its_reason(visitor, publish):
    for changes, reason in [
        ({"client_id": "https://other.example/client.json"}, "not its own address"),
        ({"client_name": None}, "no client_name"),
        ({"client_secret": "x"}, "publishes a secret"),
        ({"token_endpoint_auth_method": "client_secret_basic"}, "token_endpoint_auth_method"),
        ({"redirect_uris": ["http://notebook.example/in"]}, "redirect_uris"),
        ({"padding": "x" * 6000}, "larger than"),
    ]:
        page = visitor.get(publish(**changes).authorize_path())
        assert (page.status, reason in page.text) == (400, True), page.text


def test_an_id_of_the_wrong_shape_is_not_fetched(server, host, visitor):
    before = len(host.resolved)
    for end in ("", "/", "/a/../b", "/a/%2e%2e/b", "/a#b", "@client.test/a"):
        assert "plain path" in visitor.get(Connector(server, host.url + end).authorize_path()).text
    assert len(host.resolved) == before


def test_a_failure_is_not_remembered_and_a_change_is_taken_up(server, host, visitor, publish):
    client = publish()
    document, host.pages[client.path] = host.pages[client.path], 500
    assert "HTTP 500" in visitor.get(client.authorize_path()).text
    host.pages[client.path] = document
    assert visitor.get(client.authorize_path()).status == 200
    server.clock.advance(3601)
    host.pages[client.path] = 410
    assert "HTTP 410" in visitor.get(client.authorize_path()).text
    host.pages[client.path] = document | {"redirect_uris": ["https://notebook.example/new"]}
    assert "Redirect URI" in visitor.get(client.authorize_path()).text


@pytest.fixture(scope="module")
def keys():
    return {name: rsa.generate_private_key(65537, 2048) for name in ("first", "second")}


def key_set(keys, name):
    return {"keys": [jwt.algorithms.RSAAlgorithm.to_jwk(keys[name].public_key(), as_dict=True) | {"kid": name}]}


def asserted(client, key, kid="first", **changes):
    claims = {"iss": client.id, "sub": client.id, "aud": f"{client.server.url}/token", "jti": secrets.token_hex()}
    signed = jwt.encode(claims | {"exp": client.server.clock() + 300} | changes, key, "RS256", {"kid": kid})
    return {"client_assertion_type": assertions.TYPE, "client_assertion": signed}


def test_a_chatgpt_connector_that_names_only_private_key_jwt_gets_in(server, host, visitor, publish, keys):
    host.pages["/keys.json"] = key_set(keys, "first")
    client = publish(token_endpoint_auth_method="private_key_jwt", jwks_uri=f"{host.url}/keys.json")
    tokens = granted(client.exchange(client.code(visitor), client_id=None, **asserted(client, keys["first"])))

    host.pages["/keys.json"] = key_set(keys, "second")
    server.clock.advance(61)
    assert client.works(granted(client.refresh(tokens, **asserted(client, keys["second"], "second"))))
    assert client.refresh(tokens, **asserted(client, keys["first"], "unknown")).status == 401
    assert host.asked.count("/keys.json") == 2


def test_a_bad_assertion_proves_nothing(server, visitor, keys):
    client = Connector(server, token_endpoint_auth_method="private_key_jwt", jwks=key_set(keys, "first"))
    spent = asserted(client, keys["first"])
    tokens, now = granted(client.exchange(client.code(visitor), **spent)), server.clock()
    wrong = (
        {"aud": "https://other.example"},
        {"exp": now - 100},
        {"exp": now + 10**6},
        {"exp": "x"},
        {"nbf": now + 200},
    )
    for proof in [
        {},
        spent,
        spent | {"client_assertion": "x.y.z"},
        asserted(client, keys["second"]),
        asserted(client, keys["first"], iss="someone"),
        *(asserted(client, keys["first"], **changes) for changes in wrong),
    ]:
        assert refused(client.refresh(tokens, **proof)) == (401, "invalid_client")
