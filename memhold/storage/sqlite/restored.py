"""Prepares a vault from the past to replace the present one: erasures, ids, the audit log and reused names."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

from memhold.storage import audit
from memhold.storage.accounts import agents, erasures, users
from memhold.storage.accounts.erasures import Erasures, LeaverErasure
from memhold.storage.interface import Tx, placeholders
from memhold.storage.sqlite import tables
from memhold.storage.sqlite.connection import SqliteTx
from memhold.storage.vault import counters, memories, namespaces, search

# A lost server may have handed out ids that no copy records. It would take this many unsent saves to reach the next.
ID_GAP = 1_000_000
# The audit log's hashes cover its namespaces. The conflict scan must start afresh under a new name.
_NOT_RENAMED = ("audit", "scan_progress")
_WRITTEN_SINCE = (
    "SELECT 1 FROM memories WHERE {below} AND updated_at > ? LIMIT 1",
    "SELECT 1 FROM revisions WHERE {below} AND updated_at > ? LIMIT 1",
    "SELECT 1 FROM proposals WHERE {below} AND created_at > ? LIMIT 1",
    "SELECT 1 FROM board WHERE {below} AND created_at > ? LIMIT 1",
    # Imported memories keep their own, earlier dates.
    "SELECT 1 FROM memories JOIN import_memories ON memory_id = memories.id JOIN imports ON imports.id = import_id "
    "WHERE {below} AND imports.created_at > ? LIMIT 1",
)


def skip_lost_ids(tx: Tx, highest_known: int = 0) -> None:
    counters.raise_to(tx, "id", max(highest_known, counters.current(tx, "id")) + ID_GAP)


def carry_forward(tx: Tx, later: Tx) -> None:
    """What no restore may take back: ids, erasures and the audit log."""
    for name, value in later.rows("SELECT name, value FROM counters"):
        counters.raise_to(tx, name, value)
    apply_erasures(tx, Erasures(later.column("SELECT memory_id FROM erasures")))
    last, last_hash = audit.head(tx)
    shared = last if later.value("SELECT hash FROM audit WHERE number = ?", last) == last_hash else 0
    tx.execute("DELETE FROM audit WHERE number > ?", shared)
    while rows := later.rows("SELECT * FROM audit WHERE number > ? ORDER BY number LIMIT 5000", shared):
        tx.execute_many(f"INSERT INTO audit VALUES ({placeholders(rows[0])})", rows)
        shared = rows[-1][0]
    for number, digest in later.rows("SELECT number, hash FROM audit_head"):
        tx.upsert("audit_head", {"id": 1}, {"number": number, "hash": digest})


def fit_to_accounts(tx: SqliteTx, accounts: Tx, tenant_id: str, moment: float) -> dict[str, str]:
    """Applies what the accounts have recorded since `moment`. Returns the old and new names of renamed namespaces."""
    apply_erasures(tx, erasures.recorded(accounts, tenant_id), moment)
    return _separate_former_holders(tx, accounts, tenant_id, moment)


def apply_erasures(tx: Tx, recorded: Erasures, moment: float | None = None) -> int:
    """Every way of opening or restoring a vault calls this. Returns how many things it still found to erase.

    `moment` is when a vault from the past was last changed, and None stands for a vault that should be current.
    """
    count = memories.erase_again(tx, recorded.ids)
    roots = [erasure.root for erasure in recorded.leavers if _covers(tx, erasure, moment)]
    return count + sum(_erase_leaver(tx, root, roots) for root in roots)


def _covers(tx: Tx, erasure: LeaverErasure, moment: float | None) -> bool:
    """Whether what this vault holds under the name is the leaver's, and not something put there afterwards."""
    if moment is not None and moment < erasure.at:
        return True
    if erasure.until is not None and (moment is None or moment >= erasure.until):
        return False  # the name has a new holder
    # Even a namespace with no holder can be written, through an operator's grant or import.
    below, bounds = namespaces.below("namespace", erasure.root)
    return not any(tx.row(sql.format(below=below), *bounds, erasure.at) for sql in _WRITTEN_SINCE)


def _erase_leaver(tx: Tx, root: str, erased_roots: Sequence[str]) -> int:
    """The ids alone do not cover this: a memory that was moved out survived, but not what it said while private."""
    if not namespaces.holds_anything(tx, root, 0):
        return 0
    below, bounds = namespaces.below("namespace", root)
    held = tx.column(f"SELECT id FROM memories WHERE {below}", *bounds)
    doomed = [memory_id for memory_id in held if not _put_back(tx, memory_id, erased_roots)]
    memories.erase_again(tx, doomed)
    # They may live on elsewhere in a later state, which undoing this restore must be able to bring back.
    tx.execute_many("DELETE FROM erasures WHERE memory_id = ?", [(memory_id,) for memory_id in doomed])
    memories.erase_revisions_in(tx, root)
    for table in ("proposals", "board", "syncs"):
        tx.execute(f"DELETE FROM {table} WHERE {below}", *bounds)
    return len(held) or 1


def _put_back(tx: Tx, memory_id: int, erased_roots: Sequence[str]) -> bool:
    """A memory that the leaver took from elsewhere returns as it last was there."""
    outside = [
        revision
        for revision, namespace in tx.rows("SELECT revision, namespace FROM revisions WHERE id = ?", memory_id)
        if not any(f"{namespace}/".startswith(f"{root}/") for root in erased_roots)
    ]
    current = memories.get(tx, memory_id)
    earlier = memories.earlier_revision(tx, memory_id, max(outside)) if outside else None
    if current is None or earlier is None:
        return False
    memories.revise(tx, current, replace(earlier, superseded_by=current.superseded_by, valid_until=current.valid_until))
    if (earlier.title, earlier.content, earlier.tags) != (current.title, current.content, current.tags):
        search.replace(tx, memory_id, [])  # the index holds the private words; `memhold rebuild` adds the others
    return True


def _separate_former_holders(tx: SqliteTx, accounts: Tx, tenant_id: str, moment: float) -> dict[str, str]:
    """Renames each private namespace whose name changed hands after `moment`. Returns the old and new names.

    A name is given out only while its namespace is empty, so what it held before then was somebody else's.
    """
    present = agents.of_tenant(accounts, tenant_id)
    roots = [f"users/{user.name}" for user in users.of_tenant(accounts, tenant_id) if user.created_at > moment]
    roots += [f"agents/{agent.name}" for agent in present if agent.created_at > moment]
    removed_bots = set(agents.bot_names(accounts, tenant_id)) - {agent.name for agent in present}
    roots += [f"agents/{name}" for name in sorted(removed_bots) if _written_by_a_person(tx, f"agents/{name}")]
    renamed = {
        root: f"{root}.former-{secrets.token_hex(3)}" for root in roots if namespaces.holds_anything(tx, root, moment)
    }
    for root, new_root in renamed.items():
        _rename(tx, root, new_root)
    return renamed


def _written_by_a_person(tx: Tx, root: str) -> bool:
    """A removed bot leaves no date. If a person's agent wrote here, the name may have been private first."""
    below, bounds = namespaces.below("namespace", root)
    return tx.row(f"SELECT 1 FROM memories WHERE {below} AND author_user_id IS NOT NULL LIMIT 1", *bounds) is not None


def _rename(tx: SqliteTx, root: str, new_root: str) -> None:
    placed = [table for table in tables.with_column(tx.connection, "namespace") if table not in _NOT_RENAMED]
    for table, column in (*((table, "namespace") for table in placed), ("namespaces", "name")):
        below, bounds = namespaces.below(column, root)
        sql = f"UPDATE {table} SET {column} = ? || substr({column}, ?) WHERE {below}"
        tx.execute(sql, new_root, len(root) + 1, *bounds)
    memories.renew_digests(tx, new_root)
