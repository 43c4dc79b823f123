"""The record of each change to many memories at once. It holds no text and no namespace's name."""

from typing import NamedTuple

from memhold.storage.interface import Tx
from memhold.storage.records import Author

_COLUMNS = "id, author, action, changed, created_at, undone_by"


class BulkChange(NamedTuple):
    batch: str
    author: str
    action: str
    changed: int
    created_at: float
    undone_by: str | None


def add(tx: Tx, batch: str, author: Author, action: str, changed: int, now: float) -> None:
    """Call it in the transaction of each part, so that a change which stops halfway is on record too."""
    if changed and not tx.execute("UPDATE bulk_changes SET changed = changed + ? WHERE id = ?", changed, batch):
        values = {"id": batch, "person": _person(author), "author": author.name, "action": action}
        tx.insert("bulk_changes", values | {"changed": changed, "created_at": now})


def get(tx: Tx, batch: str, author: Author) -> BulkChange | None:
    row = tx.row(f"SELECT {_COLUMNS} FROM bulk_changes WHERE id = ? AND person = ?", batch, _person(author))
    return BulkChange(*row) if row else None


def newest(tx: Tx, author: Author, action: str | None, offset: int, limit: int) -> tuple[list[BulkChange], int]:
    """A page of those by the author's user and that user's agents, and their total."""
    where = "FROM bulk_changes WHERE person = ?" + (" AND action = ?" if action else "")
    given = [_person(author), *([action] if action else [])]
    rows = tx.rows(f"SELECT {_COLUMNS} {where} ORDER BY created_at DESC, id LIMIT ? OFFSET ?", *given, limit, offset)
    return [BulkChange(*row) for row in rows], int(tx.value(f"SELECT count(*) {where}", *given))


def mark_undone(tx: Tx, batch: str, undo_batch: str) -> None:
    """If `batch` is itself an undo, what that one undid stands again."""
    tx.execute("UPDATE bulk_changes SET undone_by = ? WHERE id = ?", undo_batch, batch)
    tx.execute("UPDATE bulk_changes SET undone_by = NULL WHERE undone_by = ?", batch)


def _person(author: Author) -> str:
    return author.user_id or author.agent_id or author.name
