"""The audit log of one database. Each entry's hash covers the entry and the hash before it."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from memhold.storage.interface import Row, Tx, placeholders
from memhold.storage.records import AuditEntry, Author

COLUMNS = "number,at,tenant_id,actor,agent_id,user_id,credential_id,action,target,namespace,detail"
_PAGE = 1000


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
    tx.execute(f"INSERT INTO audit ({COLUMNS},hash) VALUES ({placeholders(values)},?)", *values, digest)
    tx.upsert("audit_head", {"id": 1}, {"number": last + 1, "hash": digest})


def first_break(tx: Tx) -> str | None:
    """What is wrong with the chain, if anything."""
    last, previous = 0, ""
    while rows := tx.rows(f"SELECT {COLUMNS},hash FROM audit WHERE number > ? ORDER BY number LIMIT ?", last, _PAGE):
        for *values, digest in rows:
            if values[0] != last + 1:
                return f"entry {last + 1} is missing"
            if chain(previous, values) != digest:
                return f"entry {last + 1} was altered"
            last, previous = last + 1, digest
    return None if head(tx) == (last, previous) else f"the log should not end at entry {last}"


def holds(tx: Tx, digest: str) -> bool:
    return tx.row("SELECT 1 FROM audit WHERE hash = ?", digest) is not None


def newest(
    tx: Tx,
    tenant_id: str,
    *,
    since: float | None = None,
    until: float | None = None,
    actions: str | None = None,
    **equal: str | None,
) -> Iterator[AuditEntry]:
    """Reads as far as the caller iterates. `equal` names columns; None puts no condition on one.

    `actions` is a pattern with `*`. It only spares reading: what it lets through may still not match.
    """
    conditions = {"tenant_id = ?": tenant_id, "at >= ?": since, "at <= ?": until}
    conditions |= {f"{column} = ?": value for column, value in equal.items()}
    if actions and re.fullmatch(r"[a-z_.*]+", actions) and not fnmatchcase("memory.save", actions):
        conditions["action <> 'memory.save' AND action LIKE ?"] = actions.replace("*", "%")
    given = {clause: value for clause, value in conditions.items() if value is not None}
    sql = f"SELECT {COLUMNS} FROM audit WHERE {' AND '.join(given)}"
    order = f"ORDER BY at DESC, number DESC LIMIT {_PAGE // 10}"
    rows = tx.rows(f"{sql} {order}", *given.values())
    while rows:
        yield from map(_entry, rows)
        number, at = rows[-1][:2]
        rows = tx.rows(f"{sql} AND (at, number) < (?, ?) {order}", *given.values(), at, number)


def _entry(row: Row) -> AuditEntry:
    return AuditEntry(row[1], row[2], Author(*row[3:6]), row[6], row[7], row[8], row[9], json.loads(row[10]))
