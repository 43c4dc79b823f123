"""The audit log of one database. Each entry's hash covers the entry and the hash before it."""

import hashlib
import json
from collections.abc import Sequence

from memhold.storage.interface import Tx, marks
from memhold.storage.records import AuditEntry

COLUMNS = "number,at,tenant_id,actor,agent_id,user_id,credential_id,action,target,namespace,detail"


def chain(previous: str, values: Sequence[object]) -> str:
    """`values` are a row's COLUMNS."""
    return hashlib.sha256(json.dumps([previous, *values]).encode()).hexdigest()


def head(tx: Tx) -> tuple[int, str]:
    """The last entry's number and hash, kept apart from the log so that cutting its end shows."""
    row = tx.row("SELECT number, hash FROM audit_head")
    return (row[0], row[1]) if row else (0, "")


def append(tx: Tx, entry: AuditEntry) -> None:
    last, previous = head(tx)
    values = (
        last + 1,
        float(entry.at),
        entry.tenant_id,
        entry.actor.name,
        entry.actor.agent_id,
        entry.actor.user_id,
        entry.credential_id,
        entry.action,
        entry.target,
        entry.namespace,
        json.dumps(entry.detail, sort_keys=True),
    )
    digest = chain(previous, values)
    tx.execute(f"INSERT INTO audit ({COLUMNS},hash) VALUES ({marks(values)},?)", *values, digest)
    tx.upsert("audit_head", {"id": 1}, {"number": last + 1, "hash": digest})
