"""Authorization codes and device codes. Each leads to the credential that consent made."""

from typing import NamedTuple

from memhold.storage.interface import Tx


class Code(NamedTuple):
    code_hash: str
    credential_id: str
    client_id: str
    redirect_uri: str | None
    code_challenge: str
    expires_at: float


class DeviceCode(NamedTuple):
    """One that is `decided` and has no credential was denied."""

    code_hash: str
    user_code_hash: str
    client_id: str
    scope: str
    address: str
    expires_at: float
    polled_at: float = 0
    decided: int = 0
    credential_id: str | None = None


def insert(tx: Tx, code: Code, forget_before: float) -> None:
    tx.execute("DELETE FROM oauth_codes WHERE expires_at < ?", forget_before)
    tx.insert("oauth_codes", code._asdict())


def get(tx: Tx, code_hash: str) -> Code | None:
    row = tx.row(f"SELECT {','.join(Code._fields)} FROM oauth_codes WHERE code_hash = ?", code_hash)
    return Code(*row) if row else None


def insert_device(tx: Tx, code: DeviceCode, forget_before: float, most: int) -> None:
    tx.execute("DELETE FROM oauth_device_codes WHERE expires_at < ?", forget_before)
    excess = int(tx.value("SELECT count(*) FROM oauth_device_codes")) + 1 - most
    for old in tx.column("SELECT code_hash FROM oauth_device_codes ORDER BY expires_at LIMIT ?", max(excess, 0)):
        delete_device(tx, old)
    tx.insert("oauth_device_codes", code._asdict())


def device(tx: Tx, code_hash: str) -> DeviceCode | None:
    return _device(tx, "code_hash", code_hash)


def device_for_user_code(tx: Tx, user_code_hash: str) -> DeviceCode | None:
    return _device(tx, "user_code_hash", user_code_hash)


def decide_device(tx: Tx, code_hash: str, credential_id: str | None) -> None:
    tx.update("oauth_device_codes", {"code_hash": code_hash}, {"decided": 1, "credential_id": credential_id})


def note_poll(tx: Tx, code_hash: str, now: float) -> None:
    tx.update("oauth_device_codes", {"code_hash": code_hash}, {"polled_at": now})


def delete_device(tx: Tx, code_hash: str) -> None:
    tx.execute("DELETE FROM oauth_device_codes WHERE code_hash = ?", code_hash)


def _device(tx: Tx, column: str, value: str) -> DeviceCode | None:
    row = tx.row(f"SELECT {','.join(DeviceCode._fields)} FROM oauth_device_codes WHERE {column} = ?", value)
    return DeviceCode(*row) if row else None
