"""What an earlier state of a vault needs before it may take the place of a later one."""

import secrets

from memhold.storage import audit
from memhold.storage.accounts import agents, erasures, users
from memhold.storage.interface import Tx, placeholders
from memhold.storage.sqlite import tables
from memhold.storage.sqlite.connection import SqliteTx
from memhold.storage.vault import counters, memories, namespaces

# A lost server may have handed out ids that no copy records. It would take this many unsent saves to reach the next.
ID_GAP = 1_000_000
# The audit log's hashes cover its namespaces, and it holds no text. New digests void the scan's findings, so it reruns.
_NOT_RENAMED = ("audit", "scan_progress")


def skip_lost_ids(tx: Tx, highest_known: int = 0) -> None:
    counters.raise_to(tx, "id", max(highest_known, counters.current(tx, "id")) + ID_GAP)


def carry_forward(tx: Tx, later: Tx) -> None:
    """What no restore may take back: ids, erasures and the audit log."""
    for name, value in later.rows("SELECT name, value FROM counters"):
        counters.raise_to(tx, name, value)
    memories.erase_again(tx, later.column("SELECT memory_id FROM erasures"))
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
    erase_as_recorded(tx, accounts, tenant_id, moment)
    return _separate_former_holders(tx, accounts, tenant_id, moment)


def erase_as_recorded(tx: Tx, accounts: Tx, tenant_id: str, moment: float) -> None:
    """For a vault that was last changed at `moment`."""
    memories.erase_again(tx, erasures.of_tenant(accounts, tenant_id))
    for entry in audit.newest(accounts, tenant_id, since=moment, action="user.erase"):
        roots = entry.detail.get("namespaces")
        for root in roots if isinstance(roots, list) else [f"users/{entry.target}"]:
            _erase_leaver(tx, root)


def _erase_leaver(tx: Tx, root: str) -> None:
    """A memory that was later moved out is not among the erased ids, but what it said while private was erased."""
    below, bounds = namespaces.below("namespace", root)
    ids = tx.column(f"SELECT id FROM memories WHERE {below}", *bounds)
    memories.erase_again(tx, ids)
    # They live on elsewhere in the later state, which undoing this restore must be able to bring back.
    tx.execute_many("DELETE FROM erasures WHERE memory_id = ?", [(memory_id,) for memory_id in ids])
    memories.erase_revisions_in(tx, root)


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
