"""An OpenID Connect provider and CI system on loopback, which a test can make say or do anything."""

import base64
import hashlib
import json
import secrets
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from memhold.auth.people import sessions
from tests.support.oauth import query_of
from tests.support.sign_in import Visitor

CLIENT_ID, SECRET = "memhold-app", "s3cret+with/odd~signs"
BEARER_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"


@cache
def _rsa_key():
    return rsa.generate_private_key(65537, 2048)


def person(name, **changes):
    return {"sub": f"id-{name}", "email": f"{name}@acme.test", "email_verified": True, **changes}


class IdentityProvider(ThreadingHTTPServer):
    """`metadata` is its discovery document, `status` replaces every answer, and `calls` lists the paths asked for."""

    def __init__(self, clock):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.clock = f"http://127.0.0.1:{self.server_port}", clock
        self.metadata = {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "jwks_uri": f"{self.url}/keys",
        }
        self.codes, self.calls, self.userinfo, self.job, self.status = {}, [], {}, {}, None
        self.rotate()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    def rotate(self, algorithm="ES256"):
        self.algorithm, self.key_id = algorithm, secrets.token_hex(4)
        self.key = ec.generate_private_key(ec.SECP256R1()) if algorithm == "ES256" else _rsa_key()

    def sign(self, claims, typ="JWT"):
        """None leaves a claim out."""
        now = int(self.clock())
        usual = {"iss": self.url, "iat": now, "exp": now + 300, "jti": secrets.token_hex(8)}
        given = {name: value for name, value in (usual | claims).items() if value is not None}
        return jwt.PyJWS().encode(
            json.dumps(given).encode(), self.key, self.algorithm, {"kid": self.key_id, "typ": typ}
        )

    def set_up(self, team, **options):
        usual = {"issuer": self.url, "client_id": CLIENT_ID, "client_secret": SECRET, "domains": ["acme.test"]}
        return team.api("PATCH", "/sso", **usual | options)

    def approve(self, url, claims, sign=None, **answer):
        """Returns the callback to which a browser that came to `url` is sent."""
        asked, code = query_of(url), secrets.token_urlsafe(24)
        assert url.startswith(f"{self.url}/authorize?") and asked["code_challenge_method"] == "S256"
        self.codes[code] = asked, (sign or self.sign)({"aud": asked["client_id"], "nonce": asked["nonce"], **claims})
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state'], **answer})}"

    def sign_in(self, team, claims, visitor=None, **options):
        visitor = visitor or Visitor(team.server.url)
        visitor.get(self.approve(visitor.get(f"/sso/{team.name}").location, claims, **options))
        return visitor

    def carry_on(self, visitor, claims):
        """From the page that names the provider before a link is made."""
        url = next(given["href"] for tag, given in visitor.page.tags if given.get("href", "").startswith(self.url))
        return visitor.get(self.approve(url, claims))

    def answer(self, path, fields, authorization):
        if path == "/.well-known/openid-configuration":
            return 200, self.metadata
        if path == "/keys":
            public = jwt.get_algorithm_by_name(self.algorithm).to_jwk(self.key.public_key(), as_dict=True)
            return 200, {"keys": [public | {"kid": self.key_id}]}
        if path == "/userinfo" and authorization == "Bearer opaque":
            return 200, self.userinfo
        if path == "/job-token" and authorization == "Bearer permit" and fields.get("api-version"):
            return 200, {"value": self.sign({"aud": fields["audience"], **self.job})}
        return self._token(fields, authorization) if path == "/token" else (404, {})

    def _token(self, form, authorization):
        basic = base64.b64decode(authorization.removeprefix("Basic ")).decode().partition(":")[2]
        if (unquote(basic) or form.get("client_secret")) != SECRET:
            return 401, {"error": "invalid_client"}
        asked, id_token = self.codes.pop(form["code"], ({}, None))
        challenge = (
            base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        )
        if (asked.get("code_challenge"), asked.get("redirect_uri")) != (challenge, form["redirect_uri"]):
            return 400, {"error": "invalid_grant"}
        return 200, {"id_token": id_token, "access_token": "opaque", "token_type": "Bearer"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.calls.append(parts.path)
        fields = dict(parse_qsl(body or parts.query))
        status, document = self.server.answer(parts.path, fields, self.headers.get("Authorization", ""))
        self.send_response(self.server.status or status)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def do_POST(self):
        self.do_GET()

    def log_message(self, *arguments):
        pass


def whoami(server, visitor):
    """The name that a browser is signed in under, or None."""
    cookie = visitor.cookies.get("memhold_session")
    found = sessions.person_for(server.runtime.services, cookie.value) if cookie else None
    return found and found.user.name
