"""Tenants' identity providers, people's identities there, and sign-ins that are under way."""

import json
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from memhold.storage.interface import Row, Tx


@dataclass(frozen=True, kw_only=True)
class ProviderOptions:
    domains: list[str] = field(default_factory=list)
    scopes: list[str] = field(default_factory=list)
    groups_claim: str = "groups"
    groups: dict[str, str] = field(default_factory=dict)  # the provider's name or id, to the group's name here
    admin_groups: list[str] = field(default_factory=list)
    trust_email: bool = False
    id_jag: bool = True
    own_redirect_uri: bool = False


@dataclass(frozen=True)
class SsoProvider:
    tenant_id: str
    issuer: str
    client_id: str
    sealed_secret: str
    options: ProviderOptions = field(default_factory=ProviderOptions)
    required_at: float | None = None
    max_age: float | None = None
    tested_at: float | None = None


class Identity(NamedTuple):
    user_id: str
    tenant_id: str
    issuer: str
    subject: str
    email: str | None = None
    directory_id: str | None = None
    signed_in_at: float | None = None


class StoredFlow(NamedTuple):
    state_hash: str
    tenant_id: str
    sealed_flow: str
    expires_at: float


class Requirement(NamedTuple):
    """That a person's tenant requires company sign-in. `fresh_at` is their last one, or when the requirement began."""

    max_age: float | None
    fresh_at: float


_PROVIDERS = (
    "SELECT tenant_id, issuer, client_id, sealed_secret, options, required_at, max_age, tested_at FROM sso_providers"
)
_IDENTITIES = f"SELECT {','.join(Identity._fields)} FROM sso_identities"


def _provider(row: Row) -> SsoProvider:
    return SsoProvider(row[0], row[1], row[2], row[3], ProviderOptions(**json.loads(row[4])), *row[5:])


def provider(tx: Tx, tenant_id: str) -> SsoProvider | None:
    row = tx.row(f"{_PROVIDERS} WHERE tenant_id = ?", tenant_id)
    return _provider(row) if row else None


def providers_at(tx: Tx, issuer: str) -> list[SsoProvider]:
    return [_provider(row) for row in tx.rows(f"{_PROVIDERS} WHERE issuer = ?", issuer)]


def any_provider(tx: Tx) -> bool:
    return tx.row("SELECT 1 FROM sso_providers LIMIT 1") is not None


def put_provider(tx: Tx, new: SsoProvider) -> None:
    values = asdict(new) | {"options": json.dumps(asdict(new.options))}
    tx.upsert("sso_providers", {"tenant_id": values.pop("tenant_id")}, values)


def delete_provider(tx: Tx, tenant_id: str) -> bool:
    return tx.execute("DELETE FROM sso_providers WHERE tenant_id = ?", tenant_id) > 0


def note_tested(tx: Tx, tenant_id: str, now: float) -> None:
    tx.update("sso_providers", {"tenant_id": tenant_id}, {"tested_at": now})


def requirement(tx: Tx, tenant_id: str, user_id: str) -> Requirement | None:
    row = tx.row(
        "SELECT p.max_age, p.required_at, i.signed_in_at FROM sso_providers p "
        "LEFT JOIN sso_identities i ON i.user_id = ? WHERE p.tenant_id = ? AND p.required_at IS NOT NULL",
        user_id,
        tenant_id,
    )
    return Requirement(row[0], max(row[1], row[2] or 0)) if row else None


def identity_of(tx: Tx, user_id: str) -> Identity | None:
    row = tx.row(f"{_IDENTITIES} WHERE user_id = ?", user_id)
    return Identity(*row) if row else None


def identity(tx: Tx, tenant_id: str, issuer: str, subject: str) -> Identity | None:
    row = tx.row(f"{_IDENTITIES} WHERE tenant_id = ? AND issuer = ? AND subject = ?", tenant_id, issuer, subject)
    return Identity(*row) if row else None


def identities_with(tx: Tx, tenant_id: str, issuer: str, column: str, value: str) -> list[Identity]:
    sql = f"{_IDENTITIES} WHERE tenant_id = ? AND issuer = ? AND {column} = ?"
    return [Identity(*row) for row in tx.rows(sql, tenant_id, issuer, value)]


def linked_users(tx: Tx, tenant_id: str) -> set[str]:
    """Ids of those who have an identity at the tenant's present provider."""
    sql = (
        "SELECT i.user_id FROM sso_identities i "
        "JOIN sso_providers p ON p.tenant_id = i.tenant_id AND p.issuer = i.issuer WHERE i.tenant_id = ?"
    )
    return set(tx.column(sql, tenant_id))


def put_identity(tx: Tx, new: Identity) -> None:
    values = new._asdict()
    tx.upsert("sso_identities", {"user_id": values.pop("user_id")}, values)


def delete_identity(tx: Tx, user_id: str) -> bool:
    return tx.execute("DELETE FROM sso_identities WHERE user_id = ?", user_id) > 0


def start_flow(tx: Tx, flow: StoredFlow, now: float, most: int) -> None:
    """Expired flows go. With `most` waiting, so does the oldest of the busiest tenant: a flood harms no other."""
    tx.execute("DELETE FROM sso_flows WHERE expires_at <= ?", now)
    if tx.value("SELECT count(*) FROM sso_flows") >= most:
        busiest = tx.value("SELECT tenant_id FROM sso_flows GROUP BY tenant_id ORDER BY count(*) DESC LIMIT 1")
        oldest = tx.value("SELECT state_hash FROM sso_flows WHERE tenant_id = ? ORDER BY expires_at LIMIT 1", busiest)
        tx.execute("DELETE FROM sso_flows WHERE state_hash = ?", oldest)
    tx.insert("sso_flows", flow._asdict())


def take_flow(tx: Tx, state_hash: str, now: float) -> str | None:
    """Gives each flow out once."""
    sql = "SELECT sealed_flow FROM sso_flows WHERE state_hash = ? AND expires_at > ?"
    sealed: str | None = tx.value(sql, state_hash, now)
    tx.execute("DELETE FROM sso_flows WHERE state_hash = ?", state_hash)
    return sealed
