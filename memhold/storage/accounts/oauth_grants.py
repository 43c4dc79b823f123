"""What a credential of kind `oauth` has once its client has fetched tokens."""

from typing import NamedTuple

from memhold.storage.interface import Tx


class OAuthGrant(NamedTuple):
    credential_id: str
    client_id: str
    family_hash: str
    salt: str
    generation: int
    expires_at: float


_SELECT = f"SELECT {','.join(OAuthGrant._fields)} FROM oauth_grants"


def get(tx: Tx, credential_id: str) -> OAuthGrant | None:
    row = tx.row(f"{_SELECT} WHERE credential_id = ?", credential_id)
    return OAuthGrant(*row) if row else None


def of_family(tx: Tx, family_hash: str) -> OAuthGrant | None:
    row = tx.row(f"{_SELECT} WHERE family_hash = ?", family_hash)
    return OAuthGrant(*row) if row else None


def insert(tx: Tx, grant: OAuthGrant) -> None:
    """Until now the credential expired with its code. From now it lasts while it is refreshed."""
    tx.insert("oauth_grants", grant._asdict())
    tx.update("credentials", {"id": grant.credential_id}, {"expires_at": None})


def rotate(tx: Tx, credential_id: str, used: int, now: float, *, expires_at: float, forget_before: float) -> None:
    tx.update("oauth_grants", {"credential_id": credential_id}, {"generation": used + 1, "expires_at": expires_at})
    tx.execute("DELETE FROM oauth_rotations WHERE credential_id = ? AND at < ?", credential_id, forget_before)
    tx.insert("oauth_rotations", {"credential_id": credential_id, "generation": used, "at": now})


def rotated_at(tx: Tx, credential_id: str, generation: int) -> float | None:
    sql = "SELECT at FROM oauth_rotations WHERE credential_id = ? AND generation = ?"
    at: float | None = tx.value(sql, credential_id, generation)
    return at


def end_idle(tx: Tx, now: float) -> None:
    """So that listings show a grant whose refresh token has lapsed as expired."""
    idle = tx.rows("SELECT credential_id, expires_at FROM oauth_grants WHERE expires_at <= ?", now)
    for credential_id, lapsed_at in idle:
        tx.update("credentials", {"id": credential_id}, {"expires_at": lapsed_at})
        tx.execute("DELETE FROM oauth_grants WHERE credential_id = ?", credential_id)


def last_agent(tx: Tx, user_id: str, label: str) -> str | None:
    """The name of the agent that this person last gave to a client of this name."""
    name: str | None = tx.value(
        "SELECT a.name FROM agents a JOIN credentials c ON c.agent_id = a.id "
        "WHERE a.user_id = ? AND c.kind = 'oauth' AND c.label = ? ORDER BY c.created_at DESC LIMIT 1",
        user_id,
        label,
    )
    return name
