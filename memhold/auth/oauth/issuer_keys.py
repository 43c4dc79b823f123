"""Keeps a copy of the keys of each issuer whose assertions are accepted, and follows their rotation."""

import logging
from typing import Any

from memhold.auth.context import Context
from memhold.auth.sso import discovery
from memhold.auth.sso.signatures import Jwt
from memhold.clock import DAY
from memhold.errors import Unavailable
from memhold.outbound import FetchFailed
from memhold.storage.accounts import trusts
from memhold.storage.accounts.trusts import IssuerKeys

log = logging.getLogger(__name__)

FRESH_SECONDS = 600  # a key that its issuer withdraws is accepted for this long at most
OUTAGE_SECONDS = DAY  # unless the issuer cannot be reached
# Anyone can send a token with an unknown key, so after a fetch that did not help, the next one waits.
RETRY_SECONDS = 10


def verifies(context: Context, issuer: str, token: Jwt) -> bool:
    """May call the issuer, so call it outside any transaction, and only for an issuer that a tenant trusts."""
    now = context.clock()
    with context.store.accounts.read() as tx:
        copy = trusts.keys_of(tx, issuer)
    if abs(now - copy.fetched_at) < FRESH_SECONDS and token.signed_by(copy.keys):
        return True
    if abs(now - copy.missed_at) >= RETRY_SECONDS:
        keys = _fetch(context, issuer)
        now = context.clock()  # a fetch that hangs can take as long as the wait that should follow it
        if keys is None:
            copy = copy._replace(missed_at=now)
        else:
            copy = IssuerKeys(keys, now, copy.missed_at if token.signed_by(keys) else now)
        with context.store.accounts.write(lazy=True) as tx:
            if trusts.keys_of(tx, issuer).fetched_at <= copy.fetched_at or keys is not None:
                trusts.put_keys(tx, issuer, copy)
    if abs(now - copy.fetched_at) < OUTAGE_SECONDS and token.signed_by(copy.keys):
        return True
    if copy.fetched_at < copy.missed_at:
        raise Unavailable(f"The keys of {issuer} could not be fetched. Try again shortly.", retry_after=RETRY_SECONDS)
    return False


def _fetch(context: Context, issuer: str) -> list[dict[str, Any]] | None:
    try:
        return discovery.keys(context.outbound, discovery.endpoints(context.outbound, issuer).jwks)
    except discovery.NoSigningKey:
        return []
    except FetchFailed as error:
        log.warning("issuer keys not fetched", extra={"facts": {"issuer": issuer, "reason": error.message}})
        return None
