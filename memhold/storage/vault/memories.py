"""Memories and their revisions. Every change to either goes through a function here.

A row of `revisions` whose content is empty has the same content as the revision after it, so that a pin or a move does
not store the text again. The functions here fill it in.
"""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from typing import Any

from memhold.schemas.fields import FIELDS, Are, compact_json, fields_that, same_value, tag_key
from memhold.storage.interface import Row, Tx, placeholders
from memhold.storage.records import Author, Memory
from memhold.storage.vault import activity, counters, facets, namespaces

_BOOKKEEPING = ("id", "revision", "seq", "created_at", "updated_at", "action", "batch")
_PEOPLE = ("author", "author_agent_id", "author_user_id", "editor", "editor_agent_id", "editor_user_id")
_ATTRIBUTES = (*_BOOKKEEPING, *FIELDS)
_NAMES = (*_ATTRIBUTES, *_PEOPLE, "digest")
COLUMNS = ",".join(_NAMES)
# More than any list shows. Whole, a thousand memories could take a small machine's RAM.
_PREVIEW_LENGTH = 5000
PREVIEW_COLUMNS = COLUMNS.replace(",content,", f",substr(content, 1, {_PREVIEW_LENGTH}),")
LIVE = "state = 'live' AND superseded_by IS NULL AND (expires_at IS NULL OR expires_at > ?)"

# Stored as JSON text. When empty they are NULL, except `tags`, whose column takes no NULL.
_COLLECTIONS = {"tags": tuple, "files": tuple, "metadata": dict}
_COUNTED = fields_that(Are.COUNTED)
_ROWS_A_READ = 16
_attributes_of = attrgetter(*_ATTRIBUTES)
_author = lru_cache(maxsize=256)(Author)


def size_sql(table: str) -> str:
    """`size_of` for a row of `memories` or `revisions`."""
    return " + ".join(f"coalesce(octet_length({table}.{name}), 0)" for name in _COUNTED)


def live_as(alias: str) -> str:
    """LIVE, for a query that names the table more than once."""
    return re.sub(r"\b(?=state|superseded_by|expires_at)", f"{alias}.", LIVE)


def from_row(row: Row) -> Memory:
    """`row` holds COLUMNS."""
    values = dict(zip(_ATTRIBUTES, row, strict=False))
    for name, kind in _COLLECTIONS.items():
        values[name] = kind(json.loads(values[name])) if values[name] not in (None, "", "[]") else kind()
    values["pinned"] = bool(values["pinned"])
    return Memory(**values, author=_author(*row[-7:-4]), editor=_author(*row[-4:-1]))


def _values(memory: Memory) -> dict[str, Any]:
    """In the order of COLUMNS."""
    author, editor = memory.author, memory.editor
    people = (author.name, author.agent_id, author.user_id, editor.name, editor.agent_id, editor.user_id)
    digest = digest_of(memory.namespace, memory.title, memory.content)
    values = dict(zip(_NAMES, (*_attributes_of(memory), *people, digest), strict=True))
    for name in _COLLECTIONS:
        values[name] = compact_json(values[name]) if values[name] else None
    values["tags"], values["pinned"] = values["tags"] or "[]", int(memory.pinned)
    return values


def _row(memory: Memory, **changes: object) -> Row:
    return tuple((_values(memory) | changes).values())


def digest_of(namespace: str, title: str, content: str) -> bytes:
    return hashlib.sha256(f"{namespace}\0{title}\0{content}".encode()).digest()[:16]


def size_of(memory: Memory | Mapping[str, Any]) -> int:
    """The bytes that a memory, or some fields of one, count towards the quota."""
    values = (getattr(memory, name) if isinstance(memory, Memory) else memory.get(name) for name in _COUNTED)
    return sum(len((value if isinstance(value, str) else compact_json(value)).encode()) for value in values if value)


def first_within(sizes: Iterable[Row], room: int) -> list[int]:
    """Of pairs of id and size, the first ids that fill `room`. There is at least one, however large."""
    ids = []
    for memory_id, size in sizes:
        ids.append(memory_id)
        if (room := room - size) <= 0:
            break
    return ids


def fields_from_json(fields: Mapping[str, Any]) -> dict[str, Any]:
    """`Memory` fields that have been through JSON, as a proposal's have, with their own types again."""
    return {name: _COLLECTIONS[name](value) if name in _COLLECTIONS else value for name, value in fields.items()}


def get(tx: Tx, memory_id: int) -> Memory | None:
    row = tx.row(f"SELECT {COLUMNS} FROM memories WHERE id = ?", memory_id)
    return from_row(row) if row else None


def get_many(tx: Tx, ids: Collection[int]) -> dict[int, Memory]:
    rows = tx.rows(f"SELECT {COLUMNS} FROM memories WHERE id IN ({placeholders(ids)}) ORDER BY id", *ids)
    return {row[0]: from_row(row) for row in rows}


def each(tx: Tx, ids: Iterable[int]) -> Iterator[Memory]:
    """In the order given, and read one at a time."""
    return filter(None, (get(tx, memory_id) for memory_id in ids))


def previews(tx: Tx, ids: Collection[int]) -> dict[int, Memory]:
    """As `get_many`, with only the start of a long content. They are for showing: never revise one."""
    rows = tx.rows(f"SELECT {PREVIEW_COLUMNS} FROM memories WHERE id IN ({placeholders(ids)}) ORDER BY id", *ids)
    return {row[0]: from_row(row) for row in rows}


def live_repeat(tx: Tx, namespace: str, fields: Mapping[str, Any], now: float) -> Memory | None:
    """The oldest live memory with this title and content whose metadata gives no key another value."""
    sql = f"SELECT id, metadata FROM memories WHERE digest = ? AND {LIVE} ORDER BY id"
    given = fields.get("metadata", {})
    for memory_id, stored in tx.rows(sql, digest_of(namespace, fields.get("title", ""), fields["content"]), now):
        held = json.loads(stored or "{}")
        if same_value(held | given, given | held):
            return get(tx, memory_id)
    return None


def holding_key(tx: Tx, namespace: str, key: str) -> list[Memory]:
    current = "state = 'live' AND superseded_by IS NULL"
    sql = f"SELECT {COLUMNS} FROM memories WHERE namespace = ? AND key = ? AND {current} ORDER BY id"
    return list(map(from_row, tx.rows(sql, namespace, key)))


def earlier_revisions(tx: Tx, memory_id: int, *, below: int, limit: int) -> list[Memory]:
    """Newest first."""
    sql = f"SELECT {COLUMNS} FROM revisions WHERE id = ? AND revision < ? ORDER BY revision DESC LIMIT ?"
    found: list[Memory] = []
    for revision in map(from_row, tx.rows(sql, memory_id, below, limit)):
        content = revision.content or (found[-1].content if found else _next_content(tx, revision)[1])
        found.append(replace(revision, content=content))
    return found


def earlier_revision(tx: Tx, memory_id: int, revision: int) -> Memory | None:
    found = earlier_revisions(tx, memory_id, below=revision + 1, limit=1)
    return found[0] if found and found[0].revision == revision else None


def history(tx: Tx, memory_id: int, above: int = 0) -> Iterator[Memory]:
    """The earlier revisions, oldest first. It holds only a few at a time."""
    sql = f"SELECT {COLUMNS} FROM revisions WHERE id = ? AND revision > ? ORDER BY revision LIMIT {_ROWS_A_READ}"
    holder, content = 0, ""
    while True:
        rows = tx.rows(sql, memory_id, above)
        for revision in map(from_row, rows):
            if not revision.content and holder < revision.revision:
                holder, content = _next_content(tx, revision)
            yield revision if revision.content else replace(revision, content=content)
            above = revision.revision
        if len(rows) < _ROWS_A_READ:
            return


def _next_content(tx: Tx, revision: Memory) -> Row:
    """The number and content of the first later revision that stores its content."""
    sql = "SELECT revision, content FROM revisions WHERE id = ? AND revision > ? AND octet_length(content) > 0"
    found = tx.row(f"{sql} ORDER BY revision LIMIT 1", revision.id, revision.revision)
    return found or tx.rows("SELECT revision, content FROM memories WHERE id = ?", revision.id)[0]


def earlier_places(tx: Tx, memory_id: int) -> list[tuple[int, str, Author]]:
    """Each earlier revision's number, namespace and editor, oldest first."""
    sql = "SELECT revision, namespace, editor, editor_agent_id, editor_user_id FROM revisions WHERE id = ? ORDER BY 1"
    return [(row[0], row[1], Author(*row[2:])) for row in tx.rows(sql, memory_id)]


def times_undone(tx: Tx, memory: Memory) -> int:
    earlier = tx.value("SELECT count(*) FROM revisions WHERE id = ? AND action = 'undo'", memory.id)
    return int(earlier) + (memory.action == "undo")


def changed_by(tx: Tx, *, editor: str | None, batch: str | None, since: float) -> list[int]:
    """Memories with a revision by this editor, or else of this batch."""
    column, value = ("editor", editor) if editor else ("batch", batch)
    halves = [f"SELECT id FROM {table} WHERE {column} = ? AND updated_at >= ?" for table in ("memories", "revisions")]
    return sorted(set(tx.column(" UNION ALL ".join(halves), value, since, value, since)))


def ids_in(tx: Tx, namespace: str) -> list[int]:
    """In any state."""
    return sorted(tx.column("SELECT id FROM memories WHERE namespace = ?", namespace))


def sizes(tx: Tx, ids: Sequence[int]) -> list[tuple[int, int]]:
    """Each id with the bytes of its memory and that one's history."""
    earlier = f"SELECT coalesce(sum({size_sql('r')}), 0) FROM revisions r WHERE r.id = m.id"
    found: dict[int, int] = dict(
        tx.rows(f"SELECT id, {size_sql('m')} + ({earlier}) FROM memories m WHERE id IN ({placeholders(ids)})", *ids)
    )
    return [(memory_id, int(found.get(memory_id, 0))) for memory_id in ids]


def insert(tx: Tx, memory: Memory) -> Memory:
    return replace(memory, seq=insert_many(tx, [memory]))


def insert_many(tx: Tx, new: Sequence[Memory], history: Sequence[Memory] = ()) -> int:
    """`history` has the earlier revisions that they arrive with from an import. Returns the last one's `seq`."""
    last = counters.advance(tx, "seq", len(new))
    tx.insert_many("memories", COLUMNS, [_row(memory, seq=seq) for seq, memory in enumerate(new, last - len(new) + 1)])
    _index_tags(tx, *new)
    facets.add(tx, *new)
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
    stored = as_stored(current, history)
    rows = [_row(whole, content=kept.content) for whole, kept in zip(history, stored, strict=True)]
    tx.insert_many("revisions", COLUMNS, rows)
    namespace_of = {memory.id: memory.namespace for memory in current}
    sizes: Counter[str] = Counter()
    for revision in stored:
        sizes[namespace_of[revision.id]] += size_of(revision)
    for name, size in sizes.items():
        namespaces.tally(tx, name, stored=0, live=0, size=size)


def as_stored(current: Sequence[Memory], history: Sequence[Memory]) -> list[Memory]:
    """`history` without each content that the next revision repeats."""
    contents = {(memory.id, memory.revision): memory.content for memory in (*history, *current)}
    return [replace(m, content="") if contents.get((m.id, m.revision + 1)) == m.content else m for m in history]


def growth(old: Memory, new: Memory) -> int:
    """The bytes that revising `old` to `new` adds."""
    return size_of(replace(new, content="") if new.content == old.content else new)


def revise(tx: Tx, old: Memory, new: Memory) -> Memory:
    """Keeps `old`, which must be current, as history, and makes `new` the next revision."""
    new = replace(new, revision=old.revision + 1, seq=counters.advance(tx, "seq"))
    size = _history_size(tx, old.id) + size_of(old) if new.namespace != old.namespace else 0
    copied = COLUMNS.replace(",content,", ",'',") if new.content == old.content else COLUMNS
    tx.execute(f"INSERT INTO revisions ({COLUMNS}) SELECT {copied} FROM memories WHERE id = ?", old.id)
    before = _values(old)
    tx.update("memories", {"id": old.id}, {name: v for name, v in _values(new).items() if v != before[name]})
    if new.tags != old.tags:
        tx.execute("DELETE FROM memory_tags WHERE memory_id = ?", old.id)
        _index_tags(tx, new)
    facets.revise(tx, old, new)
    if new.namespace == old.namespace:
        live = _counts_as_live(new) - _counts_as_live(old)
        namespaces.tally(tx, new.namespace, stored=0, live=live, size=growth(old, new))
    else:
        namespaces.tally(tx, old.namespace, stored=-1, live=-_counts_as_live(old), size=-size)
        namespaces.tally(tx, new.namespace, stored=1, live=_counts_as_live(new), size=size + growth(old, new))
    activity.tally(tx, removed=[old], added=[new])
    return new


def set_valid_until(tx: Tx, memory_id: int, moment: float) -> None:
    """Follows the successor's `occurred_at`, so it makes no revision."""
    tx.update("memories", {"id": memory_id}, {"valid_until": moment, "seq": counters.advance(tx, "seq")})


def set_successor(tx: Tx, memory_id: int, successor_id: int) -> None:
    """For a memory that is superseded already, whose successor was erased or had no id yet. It makes no revision."""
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
    below, bounds = namespaces.below("namespace", root)
    tx.execute(f"DELETE FROM note_checks WHERE {below}", *bounds)  # they name the files that those revisions cited
    for memory_id in tx.column(f"SELECT DISTINCT id FROM revisions WHERE {below}", *bounds):
        size_before = _history_size(tx, memory_id)
        # A revision that stays must not lose the content that it shares with one that goes.
        for number in tx.column(
            f"SELECT revision FROM revisions WHERE id = ? AND octet_length(content) = 0 AND NOT {below} "
            f"AND revision + 1 IN (SELECT revision FROM revisions WHERE id = ? AND {below})",
            *(memory_id, *bounds) * 2,
        ):
            if staying := earlier_revision(tx, memory_id, number):
                tx.update("revisions", {"id": memory_id, "revision": number}, {"content": staying.content})
        tx.execute(f"DELETE FROM revisions WHERE id = ? AND {below}", memory_id, *bounds)
        namespace = tx.value("SELECT namespace FROM memories WHERE id = ?", memory_id)
        namespaces.tally(tx, namespace, stored=0, live=0, size=_history_size(tx, memory_id) - size_before)


def renew_digests(tx: Tx, root: str) -> None:
    """For a namespace that was renamed to `root`, and those below it: a digest covers the name."""
    below, bounds = namespaces.below("namespace", root)
    for table in ("memories", "revisions"):
        for memory_id, revision in tx.rows(f"SELECT id, revision FROM {table} WHERE {below}", *bounds):
            if found := get(tx, memory_id) if table == "memories" else earlier_revision(tx, memory_id, revision):
                digest = digest_of(found.namespace, found.title, found.content)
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
    sql = f"SELECT sum({size_sql('r')}) FROM revisions r WHERE id = ?"
    return int(tx.value(sql, memory_id) or 0)


def _index_tags(tx: Tx, *tagged: Memory) -> None:
    rows = [(memory.id, tag) for memory in tagged for tag in set(map(tag_key, memory.tags))]
    tx.insert_many("memory_tags", "memory_id, tag", rows)
