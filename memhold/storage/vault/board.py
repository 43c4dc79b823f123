"""Claims and notices."""

from collections.abc import Collection, Iterable
from dataclasses import astuple, dataclass
from typing import Literal

from memhold.storage.interface import Row, Tx, placeholders
from memhold.storage.records import Author

Kind = Literal["path", "task", "notice"]

_COLUMNS = "id,namespace,kind,subject,text,session,created_at,expires_at,author,author_agent_id,author_user_id"


@dataclass(frozen=True, slots=True)
class Entry:
    """`subject` is the path or task claimed, and empty for a notice."""

    id: str
    namespace: str
    kind: Kind
    subject: str
    text: str
    session: str | None
    created_at: float
    expires_at: float
    author: Author


def namespaces(tx: Tx, now: float) -> list[str]:
    return tx.column("SELECT DISTINCT namespace FROM board WHERE expires_at > ?", now)


def current(tx: Tx, among: Collection[str], now: float) -> list[Entry]:
    """Newest first."""
    rows = tx.rows(
        f"SELECT {_COLUMNS} FROM board WHERE namespace IN ({placeholders(among)}) AND expires_at > ? "
        "ORDER BY created_at DESC, subject, id",
        *among,
        now,
    )
    return list(map(_entry, rows))


def by_author(tx: Tx, name: str, now: float) -> list[Entry]:
    return list(map(_entry, tx.rows(f"SELECT {_COLUMNS} FROM board WHERE author = ? AND expires_at > ?", name, now)))


def _entry(row: Row) -> Entry:
    return Entry(*row[:8], author=Author(*row[8:]))  # type: ignore[misc]


def put(tx: Tx, entry: Entry) -> None:
    """Adds the entry, or replaces the one with its id."""
    *fields, author = astuple(entry)
    values = dict(zip(_COLUMNS.split(","), (*fields, *author), strict=True))
    tx.upsert("board", {"id": values.pop("id")}, values)


def remove(tx: Tx, entries: Iterable[Entry]) -> None:
    tx.execute_many("DELETE FROM board WHERE id = ?", [(entry.id,) for entry in entries])


def remove_of_agent(tx: Tx, agent_id: str) -> None:
    tx.execute("DELETE FROM board WHERE author_agent_id = ?", agent_id)


def remove_expired(tx: Tx, now: float) -> None:
    tx.execute("DELETE FROM board WHERE expires_at <= ?", now)


def clear(tx: Tx, namespace: str) -> None:
    tx.execute("DELETE FROM board WHERE namespace = ?", namespace)
