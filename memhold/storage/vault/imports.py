"""Imports, and what each one added."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from memhold.storage.interface import Row, Tx, placeholders
from memhold.storage.records import Author
from memhold.storage.vault.memories import live_as

_COLUMNS = (
    "id,source,label,created_at,author,author_agent_id,author_user_id,credential_id,state,position,imported,linked"
)
_UNDONE = "m.state = 'forgotten' AND m.action = 'undo'"
_ITS_MEMORIES = "import_memories i JOIN memories m ON m.id = i.memory_id WHERE i.import_id = ?"


@dataclass(frozen=True, slots=True)
class Import:
    id: str
    source: str
    label: str
    created_at: float
    author: Author
    credential_id: str | None
    state: Literal["unfinished", "finished", "undone"] = "unfinished"
    position: int = 0
    imported: int = 0
    linked: int = 0


class Twin(NamedTuple):
    """A revision with a given digest, and how its memory stands now."""

    digest: bytes
    session: str | None
    occurred_at: float
    id: int
    namespace: str
    is_forgotten: bool
    is_live_with_this_text: bool
    import_id: str | None


def _import(row: Row) -> Import:
    return Import(row[0], row[1], row[2], row[3], Author(*row[4:7]), *row[7:])


def insert(tx: Tx, new: Import) -> None:
    who = (new.author.name, new.author.agent_id, new.author.user_id, new.credential_id)
    values = (new.id, new.source, new.label, new.created_at, *who, new.state, new.position, new.imported, new.linked)
    tx.execute(f"INSERT INTO imports ({_COLUMNS}) VALUES ({placeholders(values)})", *values)


def get(tx: Tx, import_id: str) -> Import | None:
    row = tx.row(f"SELECT {_COLUMNS} FROM imports WHERE id = ?", import_id)
    return _import(row) if row else None


def every(tx: Tx) -> list[Import]:
    """Newest first."""
    return [_import(row) for row in tx.rows(f"SELECT {_COLUMNS} FROM imports ORDER BY created_at DESC, id")]


def change(tx: Tx, import_id: str, **values: object) -> None:
    tx.update("imports", {"id": import_id}, values)


def delete_if_empty(tx: Tx, import_id: str) -> bool:
    return tx.execute("DELETE FROM imports WHERE id = ? AND imported = 0 AND linked = 0", import_id) > 0


def add_memories(tx: Tx, import_id: str, ids: Collection[int]) -> None:
    rows = f"SELECT id, ? FROM memories WHERE id IN ({placeholders(ids)})"
    tx.execute(f"INSERT INTO import_memories (memory_id, import_id) {rows}", import_id, *ids)


def standing(tx: Tx, import_id: str) -> int:
    """How many of its memories are neither undone nor erased."""
    return int(tx.value(f"SELECT count(*) FROM {_ITS_MEMORIES} AND NOT ({_UNDONE})", import_id))


def undone_ids(tx: Tx, import_id: str, after: int, limit: int) -> list[int]:
    """Its memories that an undo has forgotten."""
    sql = f"SELECT i.memory_id FROM {_ITS_MEMORIES} AND i.memory_id > ? AND {_UNDONE} ORDER BY 1 LIMIT ?"
    return tx.column(sql, import_id, after, limit)


def import_of(tx: Tx, memory_id: int) -> str | None:
    import_id: str | None = tx.value("SELECT import_id FROM import_memories WHERE memory_id = ?", memory_id)
    return import_id


def twins(tx: Tx, digests: Collection[bytes], now: float) -> list[Twin]:
    """Current and earlier revisions, by id. What an undone import took away is left out."""
    halves = [
        f"SELECT {r}.digest, {r}.session, {r}.occurred_at, m.id, m.namespace, m.state = 'forgotten', "
        f"{live_as('m')} AND m.digest = {r}.digest, i.import_id FROM {tables} "
        f"LEFT JOIN import_memories i ON i.memory_id = m.id WHERE {r}.digest IN ({placeholders(digests)}) "
        f"AND NOT ({_UNDONE})"
        for r, tables in (("m", "memories m"), ("r", "revisions r JOIN memories m ON m.id = r.id"))
    ]
    rows = tx.rows(f"{' UNION '.join(halves)} ORDER BY 4", now, *digests, now, *digests)
    return [Twin(bytes(row[0]), *row[1:]) for row in rows]


def used_ids(tx: Tx, ids: Iterable[int]) -> dict[int, str]:
    """For each id that was given out, the table that holds it: memories, proposals or erasures."""
    wanted = list(ids)
    return {
        found: table
        for table, column in (("memories", "id"), ("proposals", "id"), ("erasures", "memory_id"))
        for found in tx.column(f"SELECT {column} FROM {table} WHERE {column} IN ({placeholders(wanted)})", *wanted)
    }
