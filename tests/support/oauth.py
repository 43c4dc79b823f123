"""An OAuth client that does each step by hand, so that a test can change any of them."""

import base64
import hashlib
import json
import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.servers import Agent

CALLBACK = "http://127.0.0.1:1/callback"
DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"


def register(server, **metadata):
    """None leaves a field out."""
    usual = {"client_name": "Notebook", "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
    return server.anonymous.send("POST", "/register", json.dumps(_given(usual | metadata)).encode())


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def _given(fields):
    return {name: value for name, value in fields.items() if value is not None}


class Connector:
    """Registers itself unless it has a `client_id`. Keyword arguments change a request's parameters."""

    def __init__(self, server, client_id=None, callback=CALLBACK, **metadata):
        self.server, self.callback, self.secret = server, callback, None
        self.verifier = secrets.token_urlsafe(40)
        if client_id is None:
            response = register(server, **{"redirect_uris": [callback]} | metadata)
            assert response.status == 201, response
            client_id, self.secret = response.json()["client_id"], response.json().get("client_secret")
        self.id = client_id

    def authorize_path(self, **changes):
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self.verifier.encode()).digest()).rstrip(b"=")
        usual = {
            "response_type": "code",
            "client_id": self.id,
            "redirect_uri": self.callback,
            "state": "s 1&2",
            "code_challenge": challenge.decode(),
            "code_challenge_method": "S256",
            "resource": self.server.runtime.settings.mcp_url,
        }
        return "/authorize?" + urlencode(_given(usual | changes), doseq=True)

    def code(self, visitor, choices=None, **changes):
        page = visitor.get(self.authorize_path(**changes))
        assert page.status == 200, page.location or page.text
        page = visitor.submit(decision="approve", **choices or {})
        assert page.status == 303, page.text
        return query_of(page.location)["code"]

    def post(self, path, headers=None, **fields):
        body = urlencode(_given({"client_id": self.id, "client_secret": self.secret, **fields}), doseq=True).encode()
        headers = {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})}
        return self.server.anonymous.send("POST", path, body, headers)

    def exchange(self, code, **changes):
        usual = {"grant_type": "authorization_code", "redirect_uri": self.callback, "code_verifier": self.verifier}
        return self.post("/token", code=code, **usual | changes)

    def refresh(self, tokens, **changes):
        return self.post("/token", grant_type="refresh_token", **{"refresh_token": tokens["refresh_token"]} | changes)

    def connect(self, visitor, choices=None, **changes):
        return granted(self.exchange(self.code(visitor, choices, **changes)))

    def agent(self, tokens):
        return Agent(self.server.url, tokens["access_token"])

    def works(self, tokens):
        status = self.agent(tokens).client.send("GET", "/api/v1/whoami").status
        assert status in (200, 401)
        return status == 200


def granted(response):
    assert response.status == 200, response
    return response.json()


def refused(response):
    return response.status, response.json().get("error")
