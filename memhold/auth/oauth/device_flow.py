"""The device grant (RFC 8628): the person approves in any browser, so it works over SSH."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any

from authlib.oauth2.rfc6749 import UnauthorizedClientError
from authlib.oauth2.rfc8628 import DeviceAuthorizationEndpoint, DeviceCodeGrant

from memhold.auth.context import Context
from memhold.auth.manage.transaction import changing
from memhold.auth.oauth import clients, consent
from memhold.auth.oauth.clients import Client
from memhold.auth.oauth.exchange import Exchange
from memhold.auth.oauth.issuer import DEVICE_GRANT
from memhold.auth.people import throttle
from memhold.auth.people.sessions import user_of
from memhold.auth.principals import Principal
from memhold.auth.tokens import hash_secret, new_secret
from memhold.errors import NotFound
from memhold.schemas.sign_in import ConsentChoice
from memhold.storage.accounts import oauth_codes
from memhold.storage.accounts.oauth_codes import DeviceCode
from memhold.storage.interface import Tx
from memhold.storage.records import Credential

CODE_SECONDS = 600
POLL_SECONDS = 2
MOST_WAITING = 5000
FREE_GUESSES = 10
_UNKNOWN = "That code is not known here, has expired or was used. Check it, or start again on your device."


class DeviceEndpoint(DeviceAuthorizationEndpoint[Client, Any]):
    server: Exchange
    EXPIRES_IN = CODE_SECONDS
    INTERVAL = POLL_SECONDS

    def authenticate_client(self, request: Any) -> Client:
        client = super().authenticate_client(request)
        if not client.check_grant_type(DEVICE_GRANT):
            raise UnauthorizedClientError("The client did not register the device grant.")
        self.server.require_our_resource()
        return client

    def get_verification_uri(self) -> str:
        return f"{self.server.issuer.url}/device"

    def generate_device_code(self) -> str:
        return new_secret("mhd_")

    def generate_user_code(self) -> str:
        while oauth_codes.device_for_user_code(self.server.tx, _hashed(code := super().generate_user_code())):
            pass
        return code

    def save_device_credential(self, client_id: str, scope: str | None, data: dict[str, Any]) -> None:
        now, address = self.server.now, self.server.request.address
        hashes = hash_secret(data["device_code"]), _hashed(data["user_code"])
        code = DeviceCode(*hashes, client_id, scope or "", address, now + CODE_SECONDS)
        oauth_codes.insert_device(self.server.tx, code, forget_before=now - CODE_SECONDS, most=MOST_WAITING)


@dataclass(frozen=True)
class _Polled:
    code: DeviceCode
    now: float

    def get_client_id(self) -> str:
        return self.code.client_id

    def get_scope(self) -> str:
        return self.code.scope

    def get_user_code(self) -> str:
        return self.code.user_code_hash

    def is_expired(self) -> bool:
        return self.code.expires_at <= self.now


class DeviceGrant(DeviceCodeGrant[Client, Any, Any]):
    server: Exchange

    def query_device_credential(self, device_code: str) -> _Polled | None:
        self.server.require_our_resource()
        code = oauth_codes.device(self.server.tx, hash_secret(device_code))
        return _Polled(code, self.server.now) if code else None

    def query_user_grant(self, user_code: str) -> tuple[Credential | None, bool] | None:
        code = oauth_codes.device_for_user_code(self.server.tx, user_code)
        if code is None or not code.decided:
            return None
        return (self.server.usable(code.credential_id), True) if code.credential_id else (None, False)

    def should_slow_down(self, credential: _Polled) -> bool:
        self.server.afterwards.append(partial(_note_poll, self.server.context, credential))
        return credential.now - credential.code.polled_at < POLL_SECONDS / 2

    def delete_device_credential(self, credential: _Polled) -> None:
        oauth_codes.delete_device(self.server.tx, credential.code.code_hash)

    def generate_token(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return self.server.first_tokens(self.request.user, self.request.client)


def look_up(context: Context, person: Principal, user_code: str) -> tuple[Client, DeviceCode]:
    """RFC 8628 §5.1: a user code is short, so guessing is throttled."""
    limits, now = [throttle.Limit(("user code", user_of(person).id), FREE_GUESSES)], context.clock()
    with context.store.accounts.write(lazy=True) as tx:
        throttle.charge(context, tx, limits)
        if found := _waiting(tx, _hashed(user_code), now):
            throttle.refund(tx, limits)
            return found
    raise NotFound(_UNKNOWN)


def decide(context: Context, person: Principal, waiting: DeviceCode, choice: ConsentChoice | None) -> None:
    """No choice is a denial."""
    with changing(context, person, None) as admin:
        found = _waiting(admin.tx, waiting.user_code_hash, admin.now)
        if found is None:
            raise NotFound(_UNKNOWN)
        client, code = found
        credential = choice and consent.approve(admin, user_of(person), client, code.scope, choice, code.expires_at)
        oauth_codes.decide_device(admin.tx, code.code_hash, credential.id if credential else None)


def _waiting(tx: Tx, user_code_hash: str, now: float) -> tuple[Client, DeviceCode] | None:
    code = oauth_codes.device_for_user_code(tx, user_code_hash)
    if code is None or code.decided or code.expires_at <= now:
        return None
    client = clients.find(tx, code.client_id, now)
    return (client, code) if client else None


def _hashed(user_code: str) -> str:
    """RFC 8628 §6.1: case, dashes and spaces do not matter."""
    return hash_secret(re.sub(r"\W", "", user_code).upper())


def _note_poll(context: Context, polled: _Polled) -> None:
    with context.store.accounts.write(lazy=True) as tx:
        oauth_codes.note_poll(tx, polled.code.code_hash, polled.now)
