"""A refresh token is `FAMILY.GENERATION.PROOF`, where the proof is an HMAC of the first two under the grant's salt.

The server keeps the salt and only a hash of the family, so the database yields no token. A client has the family and
not the salt, so a token yields no successor. Put together when a token is presented, they give the same successor on
any node, and show any earlier or later token of the grant for what it is, without a row for each.
"""

import hmac
import re
import secrets
from dataclasses import dataclass

from memhold.auth.tokens import hash_secret, new_secret
from memhold.storage.accounts import oauth_grants
from memhold.storage.accounts.oauth_grants import OAuthGrant
from memhold.storage.interface import Tx

_SHAPE = re.compile(r"(mhr_[\w-]{43})\.(\d{1,15})\.[0-9a-f]{64}", re.ASCII)


@dataclass(frozen=True)
class RefreshToken:
    grant: OAuthGrant
    family: str
    generation: int

    def spell(self) -> str:
        stem = f"{self.family}.{self.generation}"
        return f"{stem}.{hmac.new(self.grant.salt.encode(), stem.encode(), 'sha256').hexdigest()}"


def first(tx: Tx, credential_id: str, client_id: str, expires_at: float) -> RefreshToken:
    family = new_secret("mhr_")
    grant = OAuthGrant(credential_id, client_id, hash_secret(family), secrets.token_hex(32), 1, expires_at)
    oauth_grants.insert(tx, grant)
    return RefreshToken(grant, family, grant.generation)


def recognise(tx: Tx, text: str) -> RefreshToken | None:
    """Any token that this server has ever made for a grant that it still has."""
    parts = _SHAPE.fullmatch(text)
    grant = oauth_grants.of_family(tx, hash_secret(parts[1])) if parts else None
    if parts is None or grant is None:
        return None
    token = RefreshToken(grant, parts[1], int(parts[2]))
    return token if hmac.compare_digest(token.spell(), text) else None
