"""Company sign-in, provisioning, and trust in a CI system's identity tokens."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from memhold.schemas.accounts import InTenant, Named, Role
from memhold.schemas.base import Label, Reply, as_list, lower_case
from memhold.schemas.names import Name


def _printable(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise ValueError("should be one line of text")
    return text.strip()


def _domain(text: str) -> str:
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", domain := text.removeprefix("@")):
        raise ValueError("should be a domain such as example.com, with no wildcard")
    return domain


def _scope(text: str) -> str:
    if not re.fullmatch(r"[!#-\[\]-~]+", text):
        raise ValueError("should be one scope, such as groups")
    return text


Line = Annotated[str, Field(max_length=500), AfterValidator(_printable)]
Domain = Annotated[str, Field(max_length=253), BeforeValidator(lower_case), AfterValidator(_domain)]
Scope = Annotated[Label, AfterValidator(_scope)]


class SsoChange(InTenant):
    """What is left out stays as it is. A new issuer or client id needs its secret."""

    issuer: Line | None = None
    client_id: Line | None = None
    client_secret: Annotated[SecretStr, Field(min_length=1, max_length=2000)] | None = None
    domains: Annotated[tuple[Domain, ...], Field(max_length=50), BeforeValidator(as_list)] | None = None
    scopes: Annotated[tuple[Scope, ...], Field(max_length=10), BeforeValidator(as_list)] | None = None
    groups_claim: Line | None = None
    groups: Annotated[dict[Line, Name], Field(max_length=200)] | None = None
    admin_groups: Annotated[tuple[Line, ...], Field(max_length=20)] | None = None
    trust_email: bool | None = None
    id_jag: bool | None = None
    own_redirect_uri: bool | None = None
    required: bool | None = None
    max_age: Annotated[Label, Field(description="A duration such as 30d, or never.")] | None = None


class ProviderView(Reply):
    """Never holds the client secret."""

    issuer: str
    client_id: str
    domains: list[str]
    scopes: list[str]
    groups_claim: str
    groups: dict[str, str]
    admin_groups: list[str]
    trust_email: bool
    id_jag: bool
    own_redirect_uri: bool
    required: bool
    max_age: str
    tested_at: str | None


class SsoSettings(Reply):
    provider: ProviderView | None
    redirect_uri: str
    sign_in_url: str
    warnings: list[str]


class SsoTestLink(Reply):
    url: str
    expires_at: str


class SsoTestResult(Reply):
    """What the provider said of a person, and what signing in would do. `refusal` is null if it would let them in."""

    team: str
    issuer: str
    subject: str
    email: str | None
    email_verified: bool
    provider_groups: list[str]
    refusal: str | None = None
    username: str | None = None
    is_new: bool = False
    role: Role | None = None
    groups: list[str] = Field(default_factory=list)


class IdentityLink(Named):
    subject: Annotated[Line, Field(description="The person's `sub` at the tenant's provider.")]


class IdentityChanged(Reply):
    name: str
    warnings: list[str]


class OwnIdentity(Reply):
    """`issuer` is null if the team has no provider."""

    issuer: str | None
    linked: bool
    email: str | None
    signed_in_at: str | None
    has_password: bool


class SsoCheck(Reply):
    name: str
    status: Literal["pass", "warn", "fail"]
    detail: str
    fix: str = ""


class SsoChecks(Reply):
    checks: list[SsoCheck]


class ScimTokenCreated(Reply):
    """The token is shown only here."""

    url: str
    token: str
    warnings: list[str]


class ScimStatus(Reply):
    url: str
    token_created_at: str | None
    last_used_at: str | None
    users: int
    groups: int
    warnings: list[str]


class NewCiTrust(InTenant):
    agent: Name
    issuer: Line
    audience: Line | None = None
    claims: Annotated[dict[Line, Line], Field(min_length=1, max_length=20, description="Each must match exactly.")]
    read_only: bool = False


class CiTrustId(InTenant):
    id: Label


class CiTrustView(Reply):
    id: str
    agent: str
    issuer: str
    audience: str
    claims: dict[str, str]
    read_only: bool
    created_at: str


class CiTrustList(Reply):
    trusts: list[CiTrustView]


class CiTrustRemoved(Reply):
    id: str
    warnings: list[str]
