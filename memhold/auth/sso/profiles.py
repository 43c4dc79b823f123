"""What a provider says of a person, read from claims that have been verified."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from memhold.errors import Unauthenticated
from memhold.storage.accounts.sso import SsoProvider

GOOGLE = "https://accounts.google.com"
_LONGEST = 255  # OpenID Connect Core §2, for a subject; an address is shorter still


@dataclass(frozen=True)
class Profile:
    """`groups` is None if the provider said nothing about them."""

    subject: str
    email: str | None
    email_verified: bool
    directory_id: str | None
    groups: list[str] | None

    @property
    def verified_email(self) -> str | None:
        return self.email if self.email_verified else None


def read(provider: SsoProvider, claims: Mapping[str, Any]) -> Profile:
    if (subject := text_claim(claims, "sub")) is None:
        raise Unauthenticated("The provider did not say who this is: its token has no usable `sub`.")
    email = text_claim(claims, "email")
    email = folded(email) if email and email.count("@") == 1 and email[0] != "@" else None
    named = claims.get(provider.options.groups_claim)
    listed = [named] if isinstance(named, str) else named
    groups = [name for name in listed if isinstance(name, str)] if isinstance(listed, list) else None
    return Profile(subject, email, email is not None and _verified(provider, claims), text_claim(claims, "oid"), groups)


def folded(address: str) -> str:
    """Lowers only ASCII letters: in Unicode, the Kelvin sign would become the `k` of another person's address."""
    return address.encode(errors="replace").lower().decode()


def text_claim(claims: Mapping[str, Any], name: str) -> str | None:
    value = claims.get(name)
    return value if isinstance(value, str) and 0 < len(value) <= _LONGEST and value.isprintable() else None


def verification_flag(claims: Mapping[str, Any]) -> object:
    """None if the claims do not say. Entra sends `xms_edov` in place of `email_verified`."""
    return claims.get("email_verified", claims.get("xms_edov"))


def _verified(provider: SsoProvider, claims: Mapping[str, Any]) -> bool:
    # A personal Google account can have a company address, and keeps it after leaving. Only managed ones have `hd`.
    if provider.issuer == GOOGLE and not claims.get("hd"):
        return False
    flag = verification_flag(claims)
    return provider.options.trust_email if flag is None else str(flag).lower() in ("true", "1")
