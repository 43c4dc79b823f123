"""The project that each repository's fingerprints point to."""

from memhold.storage.interface import Tx


def namespace_of(tx: Tx, fingerprint: str) -> str | None:
    row = tx.row("SELECT namespace FROM repositories WHERE fingerprint = ?", fingerprint)
    return row[0] if row else None


def is_claimed(tx: Tx, namespace: str) -> bool:
    return tx.row("SELECT 1 FROM repositories WHERE namespace = ? LIMIT 1", namespace) is not None


def add(tx: Tx, fingerprint: str, namespace: str) -> None:
    tx.insert("repositories", {"fingerprint": fingerprint, "namespace": namespace})
