"""TOTP secrets and recovery codes."""

from collections.abc import Iterable
from typing import NamedTuple

from memhold.storage.interface import Tx


class Totp(NamedTuple):
    secret: str
    last_step: int | None


def get(tx: Tx, user_id: str) -> Totp | None:
    row = tx.row("SELECT secret, last_step FROM totp_secrets WHERE user_id = ?", user_id)
    return Totp(*row) if row else None


def is_on(tx: Tx, user_id: str) -> bool:
    totp = get(tx, user_id)
    return totp is not None and totp.last_step is not None


def put(tx: Tx, user_id: str, totp: Totp) -> None:
    tx.upsert("totp_secrets", {"user_id": user_id}, totp._asdict())


def delete(tx: Tx, user_id: str) -> None:
    tx.execute("DELETE FROM totp_secrets WHERE user_id = ?", user_id)
    replace_codes(tx, user_id, ())


def replace_codes(tx: Tx, user_id: str, code_hashes: Iterable[str]) -> None:
    tx.execute("DELETE FROM recovery_codes WHERE user_id = ?", user_id)
    for code_hash in code_hashes:
        tx.insert("recovery_codes", {"user_id": user_id, "code_hash": code_hash})


def spend_code(tx: Tx, user_id: str, code_hash: str) -> bool:
    return tx.execute("DELETE FROM recovery_codes WHERE user_id = ? AND code_hash = ?", user_id, code_hash) > 0


def codes_left(tx: Tx, user_id: str) -> int:
    return int(tx.value("SELECT count(*) FROM recovery_codes WHERE user_id = ?", user_id))
