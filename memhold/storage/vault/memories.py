"""Memories and their revisions. Every change to either goes through a function here."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from memhold.storage.interface import Row, Tx, placeholders
from memhold.storage.records import Author, Memory
from memhold.storage.vault import activity, counters, namespaces

_NAMES = (
    *("id", "revision", "seq", "namespace", "state", "superseded_by", "valid_until", "content_type", "pinned"),
    *("occurred_at", "expires_at", "created_at", "updated_at", "author", "author_agent_id", "author_user_id"),
    *("editor", "editor_agent_id", "editor_user_id", "action", "batch", "session", "key", "source", "tags"),
    *("digest", "title", "content"),
)
COLUMNS = ",".join(_NAMES)
# More than any list shows. Whole, a thousand memories could take a small machine's RAM.
_OPENING = 5000
PREVIEW_COLUMNS = f"{','.join(_NAMES[:-1])},substr(content, 1, {_OPENING})"
LIVE = "state = 'live' AND superseded_by IS NULL AND (expires_at IS NULL OR expires_at > ?)"

_to_json = json.JSONEncoder(ensure_ascii=False).encode


def live_as(alias: str) -> str:
    """LIVE, for a query that names the table more than once."""
    return re.sub(r"\b(?=state|superseded_by|expires_at)", f"{alias}.", LIVE)


def from_row(row: Row) -> Memory:
    """`row` holds COLUMNS."""
    values = dict(zip(_NAMES, row, strict=True))
    del values["digest"]
    for role in ("author", "editor"):
        values[role] = Author(values[role], values.pop(f"{role}_agent_id"), values.pop(f"{role}_user_id"))
    values["pinned"] = bool(values["pinned"])
    values["tags"] = tuple(json.loads(values["tags"]))
    return Memory(**values)


def _row(memory: Memory, seq: int) -> Row:
    """In the order of COLUMNS."""
    m, author, editor = memory, memory.author, memory.editor
    return (
        *(m.id, m.revision, seq, m.namespace, m.state, m.superseded_by, m.valid_until, m.content_type, int(m.pinned)),
        *(m.occurred_at, m.expires_at, m.created_at, m.updated_at, author.name, author.agent_id, author.user_id),
        *(editor.name, editor.agent_id, editor.user_id, m.action, m.batch, m.session, m.key, m.source),
        *(_to_json(m.tags) if m.tags else "[]", digest_of(m.namespace, m.title, m.content), m.title, m.content),
    )


def _values(memory: Memory) -> dict[str, object]:
    return dict(zip(_NAMES, _row(memory, memory.seq), strict=True))


def digest_of(namespace: str, title: str, content: str) -> bytes:
    return hashlib.sha256(f"{namespace}\0{title}\0{content}".encode()).digest()[:16]


def size_of(memory: Memory) -> int:
    return len(memory.title.encode()) + len(memory.content.encode())


def get(tx: Tx, memory_id: int) -> Memory | None:
    row = tx.row(f"SELECT {COLUMNS} FROM memories WHERE id = ?", memory_id)
    return from_row(row) if row else None


def get_many(tx: Tx, ids: Collection[int]) -> dict[int, Memory]:
    rows = tx.rows(f"SELECT {COLUMNS} FROM memories WHERE id IN ({placeholders(ids)}) ORDER BY id", *ids)
    return {row[0]: from_row(row) for row in rows}


def previews(tx: Tx, ids: Collection[int]) -> dict[int, Memory]:
    """As `get_many`, with only the start of a long content. They are for showing: never revise one."""
    rows = tx.rows(f"SELECT {PREVIEW_COLUMNS} FROM memories WHERE id IN ({placeholders(ids)}) ORDER BY id", *ids)
    return {row[0]: from_row(row) for row in rows}


def live_repeat(tx: Tx, namespace: str, title: str, content: str, now: float) -> Memory | None:
    sql = f"SELECT {COLUMNS} FROM memories WHERE digest = ? AND {LIVE} ORDER BY id"
    row = tx.row(sql, digest_of(namespace, title, content), now)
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


def times_undone(tx: Tx, memory: Memory) -> int:
    earlier = tx.value("SELECT count(*) FROM revisions WHERE id = ? AND action = 'undo'", memory.id)
    return int(earlier) + (memory.action == "undo")


def changed_by(tx: Tx, *, editor: str | None, batch: str | None, since: float) -> list[int]:
    """Memories with a revision by this editor, or else of this batch."""
    column, value = ("editor", editor) if editor else ("batch", batch)
    halves = [f"SELECT id FROM {table} WHERE {column} = ? AND updated_at >= ?" for table in ("memories", "revisions")]
    return sorted(set(tx.column(" UNION ALL ".join(halves), value, since, value, since)))


def in_namespace(tx: Tx, namespace: str, limit: int, above: int = 0) -> list[Memory]:
    """In any state, by id."""
    sql = "SELECT id FROM memories WHERE namespace = ? AND id > ? ORDER BY id LIMIT ?"
    ids = tx.column(sql, namespace, above, limit)
    found = get_many(tx, ids)
    return [found[memory_id] for memory_id in ids]


def insert(tx: Tx, memory: Memory) -> Memory:
    return replace(memory, seq=insert_many(tx, [memory]))


def insert_many(tx: Tx, new: Sequence[Memory], history: Sequence[Memory] = ()) -> int:
    """`history` has the earlier revisions that they arrive with from an import. Returns the last one's `seq`."""
    last = counters.advance(tx, "seq", len(new))
    tx.insert_many("memories", COLUMNS, [_row(memory, seq) for seq, memory in enumerate(new, last - len(new) + 1)])
    _index_tags(tx, *new)
    by_namespace: dict[str, list[Memory]] = defaultdict(list)
    for memory in new:
        by_namespace[memory.namespace].append(memory)
    for name, there in by_namespace.items():
        live, size = sum(map(_counts_as_live, there)), sum(map(size_of, there))
        namespaces.tally(tx, name, stored=len(there), live=live, size=size)
    activity.tally(tx, added=new)
    if history:
        insert_history(tx, new, history)
    return last


def insert_history(tx: Tx, current: Sequence[Memory], history: Sequence[Memory]) -> None:
    """Adds earlier revisions to memories that are stored."""
    tx.insert_many("revisions", COLUMNS, [_row(revision, revision.seq) for revision in history])
    namespace_of = {memory.id: memory.namespace for memory in current}
    sizes: Counter[str] = Counter()
    for revision in history:
        sizes[namespace_of[revision.id]] += size_of(revision)
    for name, size in sizes.items():
        namespaces.tally(tx, name, stored=0, live=0, size=size)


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
    activity.tally(tx, removed=[old], added=[new])
    return new


def set_valid_until(tx: Tx, memory_id: int, moment: float) -> None:
    """Follows the successor's `occurred_at`, so it makes no revision."""
    tx.update("memories", {"id": memory_id}, {"valid_until": moment, "seq": counters.advance(tx, "seq")})


def set_successor(tx: Tx, memory_id: int, successor_id: int) -> None:
    """For a memory that an import brought in superseded, before its successor had an id. It makes no revision."""
    tx.update("memories", {"id": memory_id}, {"superseded_by": successor_id, "seq": counters.advance(tx, "seq")})


def erase(tx: Tx, memory: Memory) -> None:
    """Whatever is derived from a memory refers to it ON DELETE CASCADE, and goes with it."""
    size = _history_size(tx, memory.id) + size_of(memory)
    tx.execute("DELETE FROM memories WHERE id = ?", memory.id)
    namespaces.tally(tx, memory.namespace, stored=-1, live=-_counts_as_live(memory), size=-size)
    activity.tally(tx, removed=[memory])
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


def renew_digests(tx: Tx, root: str) -> None:
    """For a namespace that was renamed to `root`, and those below it: a digest covers the name."""
    below, bounds = namespaces.below("namespace", root)
    for table in ("memories", "revisions"):
        for memory_id, revision in tx.rows(f"SELECT id, revision FROM {table} WHERE {below}", *bounds):
            sql = f"SELECT namespace, title, content FROM {table} WHERE id = ? AND revision = ?"
            digest = digest_of(*tx.rows(sql, memory_id, revision)[0])
            tx.update(table, {"id": memory_id, "revision": revision}, {"digest": digest})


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


def _index_tags(tx: Tx, *tagged: Memory) -> None:
    rows = [(memory.id, tag) for memory in tagged for tag in {tag.casefold() for tag in memory.tags}]
    tx.insert_many("memory_tags", "memory_id, tag", rows)
