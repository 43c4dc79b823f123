from typing import NamedTuple

from memhold.storage.interface import Tx


class SigningKey(NamedTuple):
    id: str
    public_jwk: str
    private_pem: str | None
    created_at: float
    retired_at: float | None = None


_SELECT = f"SELECT {','.join(SigningKey._fields)} FROM signing_keys"


def every(tx: Tx) -> list[SigningKey]:
    return [SigningKey(*row) for row in tx.rows(f"{_SELECT} ORDER BY created_at DESC")]


def get(tx: Tx, key_id: str) -> SigningKey | None:
    row = tx.row(f"{_SELECT} WHERE id = ?", key_id)
    return SigningKey(*row) if row else None


def current(tx: Tx) -> SigningKey | None:
    row = tx.row(f"{_SELECT} WHERE retired_at IS NULL")
    return SigningKey(*row) if row else None


def make_current(tx: Tx, key: SigningKey) -> None:
    tx.execute("UPDATE signing_keys SET retired_at = ?, private_pem = NULL WHERE retired_at IS NULL", key.created_at)
    tx.insert("signing_keys", key._asdict())


def delete_retired(tx: Tx) -> None:
    tx.execute("DELETE FROM signing_keys WHERE retired_at IS NOT NULL")
