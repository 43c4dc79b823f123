"""Memories and their revisions. Every change goes through `insert`, `revise`, `set_valid_until` or `erase`."""

import hashlib
import json
from collections.abc import Collection, Iterable
from dataclasses import replace

from memhold.storage.interface import Row, Tx, marks
from memhold.storage.records import Author, Memory
from memhold.storage.vault import counters, namespaces

_NAMES = (
    *("id", "revision", "seq", "namespace", "state", "superseded_by", "valid_until", "content_type", "pinned"),
    *("occurred_at", "expires_at", "created_at", "updated_at", "author", "author_agent_id", "author_user_id"),
    *("editor", "editor_agent_id", "editor_user_id", "action", "batch", "session", "key", "source", "tags"),
    *("digest", "title", "content"),
)
COLUMNS = ",".join(_NAMES)
LIVE = "state = 'live' AND superseded_by IS NULL AND (expires_at IS NULL OR expires_at > ?)"


def from_row(row: Row) -> Memory:
    """`row` holds COLUMNS."""
    values = dict(zip(_NAMES, row, strict=True))
    del values["digest"]
    for role in ("author", "editor"):
        values[role] = Author(values[role], values.pop(f"{role}_agent_id"), values.pop(f"{role}_user_id"))
    values["pinned"] = bool(values["pinned"])
    values["tags"] = tuple(json.loads(values["tags"]))
    return Memory(**values)


def _values(memory: Memory) -> dict[str, object]:
    derived = {
        "pinned": int(memory.pinned),
        "tags": json.dumps(memory.tags, ensure_ascii=False),
        "digest": _digest(memory.namespace, memory.title, memory.content),
    }
    for role, who in (("author", memory.author), ("editor", memory.editor)):
        derived |= {role: who.name, f"{role}_agent_id": who.agent_id, f"{role}_user_id": who.user_id}
    return {name: derived[name] if name in derived else getattr(memory, name) for name in _NAMES}


def _digest(namespace: str, title: str, content: str) -> bytes:
    return hashlib.sha256(f"{namespace}\0{title}\0{content}".encode()).digest()[:16]


def size_of(memory: Memory) -> int:
    return len(memory.title.encode()) + len(memory.content.encode())


def get(tx: Tx, memory_id: int) -> Memory | None:
    row = tx.row(f"SELECT {COLUMNS} FROM memories WHERE id = ?", memory_id)
    return from_row(row) if row else None


def get_many(tx: Tx, ids: Collection[int]) -> dict[int, Memory]:
    rows = tx.rows(f"SELECT {COLUMNS} FROM memories WHERE id IN ({marks(ids)})", *ids)
    return {row[0]: from_row(row) for row in rows}


def live_repeat(tx: Tx, namespace: str, title: str, content: str, now: float) -> Memory | None:
    sql = f"SELECT {COLUMNS} FROM memories WHERE digest = ? AND {LIVE} ORDER BY id"
    row = tx.row(sql, _digest(namespace, title, content), now)
    return from_row(row) if row else None


def holding_key(tx: Tx, namespace: str, key: str) -> list[Memory]:
    sql = f"SELECT {COLUMNS} FROM memories WHERE key = ? AND state = 'live' AND superseded_by IS NULL ORDER BY id"
    return [memory for memory in map(from_row, tx.rows(sql, key)) if memory.namespace == namespace]


def superseded_by(tx: Tx, memory_id: int) -> list[Memory]:
    rows = tx.rows(f"SELECT {COLUMNS} FROM memories WHERE superseded_by = ? ORDER BY id", memory_id)
    return [from_row(row) for row in rows]


def earlier_revisions(tx: Tx, memory_id: int, *, below: int, limit: int) -> list[Memory]:
    """Newest first."""
    sql = f"SELECT {COLUMNS} FROM revisions WHERE id = ? AND revision < ? ORDER BY revision DESC LIMIT ?"
    return [from_row(row) for row in tx.rows(sql, memory_id, below, limit)]


def earlier_revision(tx: Tx, memory_id: int, revision: int) -> Memory | None:
    row = tx.row(f"SELECT {COLUMNS} FROM revisions WHERE id = ? AND revision = ?", memory_id, revision)
    return from_row(row) if row else None


def earlier_namespaces(tx: Tx, memory_id: int) -> list[tuple[str, Author]]:
    """Each earlier revision's namespace and editor, oldest first."""
    sql = "SELECT namespace, editor, editor_agent_id, editor_user_id FROM revisions WHERE id = ? ORDER BY revision"
    return [(row[0], Author(*row[1:])) for row in tx.rows(sql, memory_id)]


def changed_by(tx: Tx, *, editor: str | None, batch: str | None, since: float) -> list[int]:
    """Memories with a revision by this editor, or else of this batch."""
    column, value = ("editor", editor) if editor else ("batch", batch)
    halves = [f"SELECT id FROM {table} WHERE {column} = ? AND updated_at >= ?" for table in ("memories", "revisions")]
    return tx.column(f"{' UNION '.join(halves)} ORDER BY 1", value, since, value, since)


def in_namespace(tx: Tx, namespace: str, limit: int, above: int = 0) -> list[Memory]:
    """In any state, by id."""
    sql = "SELECT id FROM memories WHERE namespace = ? AND id > ? ORDER BY id LIMIT ?"
    ids = tx.column(sql, namespace, above, limit)
    found = get_many(tx, ids)
    return [found[memory_id] for memory_id in ids]


def insert(tx: Tx, memory: Memory, earlier: Iterable[Memory] = ()) -> Memory:
    """`earlier` is the history that a memory arrives with from an import."""
    memory = replace(memory, seq=counters.advance(tx, "seq"))
    tx.insert("memories", _values(memory))
    size = size_of(memory)
    for revision in earlier:
        tx.insert("revisions", _values(revision))
        size += size_of(revision)
    _index_tags(tx, memory)
    namespaces.tally(tx, memory.namespace, stored=1, live=_counts_as_live(memory), size=size)
    return memory


def revise(tx: Tx, old: Memory, new: Memory) -> Memory:
    """Keeps `old`, which must be current, as history, and makes `new` the next revision."""
    new = replace(new, revision=old.revision + 1, seq=counters.advance(tx, "seq"))
    tx.execute(f"INSERT INTO revisions ({COLUMNS}) SELECT {COLUMNS} FROM memories WHERE id = ?", old.id)
    before = _values(old)
    tx.update("memories", {"id": old.id}, {name: v for name, v in _values(new).items() if v != before[name]})
    if new.tags != old.tags:
        tx.execute("DELETE FROM memory_tags WHERE memory_id = ?", old.id)
        _index_tags(tx, new)
    if new.namespace == old.namespace:
        live = _counts_as_live(new) - _counts_as_live(old)
        namespaces.tally(tx, new.namespace, stored=0, live=live, size=size_of(new))
    else:
        size = _history_size(tx, old.id)
        namespaces.tally(tx, old.namespace, stored=-1, live=-_counts_as_live(old), size=-size)
        namespaces.tally(tx, new.namespace, stored=1, live=_counts_as_live(new), size=size + size_of(new))
    return new


def set_valid_until(tx: Tx, memory_id: int, moment: float) -> None:
    """Follows the successor's `occurred_at`, so it makes no revision."""
    tx.update("memories", {"id": memory_id}, {"valid_until": moment, "seq": counters.advance(tx, "seq")})


def erase(tx: Tx, memory: Memory) -> None:
    """Whatever is derived from a memory refers to it ON DELETE CASCADE, and goes with it."""
    size = _history_size(tx, memory.id) + size_of(memory)
    tx.execute("DELETE FROM memories WHERE id = ?", memory.id)
    namespaces.tally(tx, memory.namespace, stored=-1, live=-_counts_as_live(memory), size=-size)
    tx.upsert("erasures", {"memory_id": memory.id}, {"seq": counters.advance(tx, "seq")})


def erase_revisions_in(tx: Tx, root: str) -> None:
    """The revisions that were made in or below `root`, of memories that have moved elsewhere since."""
    below, bounds = namespaces.below("r.namespace", root)
    for namespace, size in tx.rows(
        "SELECT m.namespace, sum(octet_length(r.title) + octet_length(r.content)) "
        f"FROM revisions r JOIN memories m ON m.id = r.id WHERE {below} GROUP BY m.namespace",
        *bounds,
    ):
        namespaces.tally(tx, namespace, stored=0, live=0, size=-int(size))
    tx.execute(f"DELETE FROM revisions AS r WHERE {below}", *bounds)


def erase_again(tx: Tx, erased_ids: Collection[int]) -> int:
    """Applies the accounts' list of erased ids to a vault that may be older. Returns how many were still there."""
    count = 0
    for memory_id in set(erased_ids) - set(tx.column("SELECT memory_id FROM erasures")):
        counters.raise_to(tx, "id", memory_id)
        count += tx.execute("DELETE FROM proposals WHERE id = ?", memory_id)
        if memory := get(tx, memory_id):
            erase(tx, memory)
            count += 1
    return count


def _counts_as_live(memory: Memory) -> int:
    return int(memory.state == "live" and memory.superseded_by is None)


def _history_size(tx: Tx, memory_id: int) -> int:
    sql = "SELECT sum(octet_length(title) + octet_length(content)) FROM revisions WHERE id = ?"
    return int(tx.value(sql, memory_id) or 0)


def _index_tags(tx: Tx, memory: Memory) -> None:
    if memory.tags:
        rows = [(memory.id, tag) for tag in {tag.casefold() for tag in memory.tags}]
        tx.execute_many("INSERT INTO memory_tags (memory_id, tag) VALUES (?, ?)", rows)
