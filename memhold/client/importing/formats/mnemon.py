"""mnemon's SQLite vault, 0.4 to 0.7. Its vector file is a pickle, and is never opened."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memhold.client.importing import fields
from memhold.client.importing.entries import DELETED, Entry, Item, Link, Skipped, Unreadable, each
from memhold.client.importing.files import File

if TYPE_CHECKING:
    import apsw

NAME = "mnemon"
_TAKEN = (
    *("id", "hash", "doc", "title", "content_type", "collection", "created_at", "source_key", "pinned"),
    *("source_client", "invalidated_by"),
)


def recognises(file: File) -> bool:
    return file.start.startswith(b"SQLite format 3\0")


def read(file: File) -> Iterator[Entry]:
    import apsw

    with tempfile.TemporaryDirectory(prefix="memhold-") as scratch:
        try:
            with closing(_snapshot(file, Path(scratch) / "vault")) as vault:
                vault.execute("PRAGMA trusted_schema = OFF")
                tables = {name for (name,) in vault.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
                if not tables >= {"documents", "content", "relations"}:
                    found = ", ".join(sorted(map(str, tables))[:8]) or "none; is its -wal file missing?"
                    raise Unreadable(f"an SQLite database, but not a mnemon vault (tables: {found})")
                yield from _entries(file, vault)
        except (apsw.Error, UnicodeDecodeError) as error:
            raise Unreadable(f"the database cannot be read as a mnemon vault: {error}") from error


def _snapshot(file: File, copy: Path) -> "apsw.Connection":
    """A private copy, with the write-ahead log, which may hold all the data.

    Even a read-only connection creates or rewrites files beside a vault, so the files are copied. Only when a running
    mnemon wrote meanwhile does SQLite's backup do it: those side files exist then, and it takes a consistent view.
    """
    import apsw

    path = file.source.path
    live = [path, Path(f"{path.resolve()}-wal")] if path else []
    before = _stamps(live)
    with file.source.open() as stream, copy.open("wb") as target:
        shutil.copyfileobj(stream, target)
    try:
        if live and live[1].exists():
            shutil.copyfile(live[1], f"{copy}-wal")
        elif log := file.neighbour(f"{file.base_name}-wal"):
            with log.open() as stream, open(f"{copy}-wal", "wb") as target:
                shutil.copyfileobj(stream, target)
    except OSError as error:
        raise Unreadable(f"its -wal file cannot be read: {error.strerror}") from error
    if _stamps(live) == before:
        return apsw.Connection(str(copy))
    vault = apsw.Connection(f"{copy}-backup")
    with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as original:
        original.set_busy_timeout(5000)
        with vault.backup("main", original, "main") as backup:
            backup.step()
    return vault


def _stamps(paths: list[Path]) -> list[tuple[int, int]]:
    return [(status.st_size, status.st_mtime_ns) for status in (path.stat() for path in paths if path.exists())]


def _rows(vault: "apsw.Connection", query: str) -> Iterator[dict[str, Any]]:
    cursor = vault.execute(query)
    for row in cursor:
        yield {column[0]: value for column, value in zip(cursor.get_description(), row, strict=True)}


def _entries(file: File, vault: "apsw.Connection") -> Iterator[Entry]:
    invalidated = _rows(vault, "SELECT id, invalidated_by FROM documents WHERE invalidated_at IS NOT NULL ORDER BY id")
    replaced = {row["id"]: row["invalidated_by"] for row in invalidated}
    # An earlier version of a memory that was forgotten in the end is forgotten too.
    gone = {number for number, successor in replaced.items() if successor is None}
    for number in reversed(replaced):
        if replaced[number] in gone:
            gone.add(number)

    def convert(place: str, row: dict[str, Any]) -> Iterator[Entry]:
        if row["id"] in gone:
            yield Skipped(place, DELETED)
            return
        if row["doc"] is None:
            raise Unreadable("its text is missing from the vault")
        collection = fields.text(row, "collection")
        yield Item(
            place,
            fields.text(row, "doc"),
            title=fields.text(row, "title"),
            content_type=fields.text(row, "content_type"),
            tags=[collection] if collection not in ("", "default") else [],
            occurred_at=file.time(row.get("created_at")),
            key="" if row["id"] in replaced else fields.text(row, "source_key"),
            # A standing memory is one that mnemon always puts before the agent.
            pinned=bool(row.get("pinned")) or row.get("tier") == "standing",
            source=fields.origin(NAME, fields.text(row, "source_client")),
            identity=str(row["id"]),
            metadata=fields.rest(row, *_TAKEN),
            names=(f"{file.name}#{row['id']}",),
        )
        if row["id"] in replaced:
            yield Link(place, f"{file.name}#{replaced[row['id']]}", f"{file.name}#{row['id']}", "supersedes")

    documents = _rows(vault, "SELECT d.*, c.doc FROM documents d LEFT JOIN content c ON c.hash = d.hash ORDER BY d.id")
    yield from each(((f"{file.name}, #{row['id']}", row) for row in documents), convert)
    for source, target, relation in vault.execute("SELECT source_id, target_id, relation_type FROM relations"):
        if source not in gone and target not in gone:
            yield Link(f"{file.name}, #{source}", f"{file.name}#{source}", f"{file.name}#{target}", str(relation))
