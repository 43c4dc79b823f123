"""Access tokens (RFC 9068), each kind of bad one, and the keys that sign them."""

import base64
import hmac
import json

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from memhold.storage.accounts import signing_keys
from tests.support.oauth import granted
from tests.support.servers import Agent
from tests.support.sign_in import join


def published(server):
    return jwt.PyJWKSet.from_dict(server.anonymous.send("GET", "/.well-known/jwks.json").json())


def claims_of(tokens):
    return jwt.decode(tokens["access_token"], options={"verify_signature": False})


def refusal(server, token):
    response = Agent(server.url, token).post("tools/list")
    assert response.status == 401
    assert response.headers["www-authenticate"].startswith('Bearer error="invalid_token", resource_metadata=')
    return response.json()["message"]


@pytest.fixture
def altered(server, tokens):
    """Makes the token again with one thing changed, under the server's real key unless that is the thing."""
    with server.runtime.services.store.accounts.read() as tx:
        real = signing_keys.current(tx)

    def make(header=None, key=real.private_pem, algorithm="RS256", **changes):
        claims = {name: value for name, value in (claims_of(tokens) | changes).items() if value is not None}
        return jwt.encode(claims, key, algorithm, {"typ": "at+jwt", "kid": real.id, **(header or {})})

    assert Agent(server.url, make()).ok("memory_status")
    return make


def test_anyone_can_verify_a_token_against_the_published_keys(server, connector, tokens):
    header = jwt.get_unverified_header(tokens["access_token"])
    claims = jwt.decode(
        tokens["access_token"],
        published(server)[header["kid"]],
        ["RS256"],
        {"require": ["exp", "iat", "jti", "sub"], "verify_iat": False},
        audience=f"{server.url}/mcp",
        issuer=server.url,
    )
    assert (header["typ"], claims["client_id"], claims["exp"] - claims["iat"]) == ("at+jwt", connector.id, 3600)
    for key in server.anonymous.send("GET", "/.well-known/jwks.json").json()["keys"]:
        assert set(key) == {"kty", "use", "alg", "kid", "n", "e"}


def test_a_wrong_algorithm_is_refused(server, altered):
    assert "signature" in refusal(server, altered(key=None, algorithm="none"))
    assert "signature" in refusal(server, altered(algorithm="PS256"))
    signed = altered(key="k" * 32, algorithm="HS256").rpartition(".")[0]
    public = published(server).keys[0].key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    mac = base64.urlsafe_b64encode(hmac.digest(public, signed.encode(), "sha256")).rstrip(b"=")
    assert "signature" in refusal(server, f"{signed}.{mac.decode()}")


def test_a_wrong_key_is_refused(server, altered):
    other = rsa.generate_private_key(65537, 2048)
    assert "signature" in refusal(server, altered(key=other))
    own_key = jwt.algorithms.RSAAlgorithm.to_jwk(other.public_key(), as_dict=True)
    assert "not known" in refusal(server, altered({"kid": "other\0", "jwk": own_key}, key=other))


def test_a_wrong_issuer_audience_or_type_is_refused(server, altered, tokens):
    assert "not issued for" in refusal(server, altered(iss="https://other.example"))
    assert "not issued for" in refusal(server, altered(aud="https://other.example/mcp"))
    assert "not an access token" in refusal(server, altered({"typ": "JWT"}))
    assert "not known" in refusal(server, tokens["refresh_token"])
    for missing in ("aud", "exp", "grant"):
        assert "malformed" in refusal(server, altered(**{missing: None}))


def test_a_garbled_token_is_refused(server):
    for header in ({"typ": "at+jwt", "kid": 7}, {"typ": ["at+jwt"]}, {"typ": "at+jwt", "crit": ["x"]}):
        refusal(server, base64.urlsafe_b64encode(json.dumps(header).encode()).decode().rstrip("=") + ".e30.AA")
    refusal(server, "eyJ..")


def test_an_expired_or_revoked_token_is_refused(server, connector, tokens):
    server.clock.advance(3600)
    assert "expired" in refusal(server, tokens["access_token"])
    renewed = granted(connector.refresh(tokens))
    connector.post("/revoke", token=tokens["access_token"])
    assert "revoked" in refusal(server, renewed["access_token"])


def test_a_token_reaches_nothing_of_another_tenant(server, team, connector, tokens, altered):
    theirs = connector.connect(join(other := server.team(), "ada"))
    memory_id = connector.agent(theirs).save("Their plan", namespace="shared")
    assert "Their plan" not in connector.agent(tokens).refused("memory_get", id=memory_id)
    for changes in ({"tenant": other.id}, {"grant": claims_of(theirs)["grant"]}, {"sub": claims_of(theirs)["sub"]}):
        assert "does not match" in refusal(server, altered(**changes))
    assert "does not match" in refusal(server, altered(grant=team.agent("ada-key", "ada", manage=True).key_id))


def test_a_token_counts_only_in_the_header(server, tokens):
    """RFC 9700 §4.3.2."""
    assert server.anonymous.send("GET", f"/api/v1/whoami?access_token={tokens['access_token']}").status == 401


def test_a_session_cookie_is_no_credential(visitor):
    assert visitor.get("/api/v1/whoami").status == 401


def test_rotation_signs_nobody_out(server, cli, connector, tokens):
    old, new = published(server).keys[0].key_id, cli.json(server.operator, "signing-key", "rotate")["id"]
    renewed = granted(connector.refresh(tokens))
    assert jwt.get_unverified_header(renewed["access_token"])["kid"] == new
    assert connector.works(tokens) and connector.works(renewed)
    assert [key.key_id for key in published(server).keys] == [new, old]
    assert old in cli.text(server.operator, "signing-key", "list")
    server.clock.advance(3601)
    assert [key.key_id for key in published(server).keys] == [new]


def test_after_a_leak_old_tokens_fail_and_clients_refresh(server, team, cli, connector, tokens):
    assert "Only the operator" in cli.fails(team.admin(), "signing-key", "rotate")
    cli.text(server.operator, "signing-key", "rotate", "--revoke-old")
    assert not connector.works(tokens)
    assert connector.works(granted(connector.refresh(tokens)))
