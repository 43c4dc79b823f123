"""Passages: their terms, their vectors, and the changes that a cached index must catch up with."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memhold.schemas.names import is_end_user
from memhold.storage.interface import Row, Tx, padded, placeholders
from memhold.storage.records import Selection
from memhold.storage.vault import counters, facets, listing, memories
from memhold.storage.vault.namespaces import is_one_end_user

_COUNTER = "passage"
_BATCH = 1024
# Two ranges, because `<>` cannot use the index.
_STALE = "(p.model < ? OR p.model > ?)"
_TERMS = "coalesce(p.end_user_terms, p.terms)"
_STANDING = (
    "m.namespace, m.session, m.content_type, m.author, m.state, m.occurred_at, m.expires_at, m.superseded_by, "
    "m.valid_until"
)


@dataclass(frozen=True, slots=True)
class Passage:
    """`digest` identifies the text that the model reads, so vectors survive an edit elsewhere in the memory."""

    start: int
    stop: int
    length: int
    traits: int
    digest: bytes
    terms: str


class Waiting(NamedTuple):
    id: int
    memory_id: int
    start: int
    stop: int


class Position(NamedTuple):
    """How far a vault has come: its last change to a memory, and to a passage."""

    memory: int
    passage: int


def replace(tx: Tx, memory_id: int, passages: Sequence[Passage], *, keep_vectors: bool = True) -> None:
    old = tx.rows("SELECT digest, model, vector, words FROM passages WHERE memory_id = ?", memory_id)
    if old:
        tx.execute("DELETE FROM passages WHERE memory_id = ?", memory_id)
    kept = {bytes(row[0]): row[1:] for row in old if keep_vectors}
    first = counters.advance(tx, _COUNTER, len(passages)) - len(passages) + 1
    apart = _of_end_users(tx, [memory_id])
    tx.execute_many(
        "INSERT INTO passages (id, memory_id, seq, start, stop, length, traits, digest, terms, end_user_terms, model, "
        "vector, words) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)",
        [
            (
                n,
                memory_id,
                n,
                p.start,
                p.stop,
                p.length,
                p.traits,
                p.digest,
                *_terms(p, memory_id in apart),
                *kept.get(p.digest, ("", None, None)),
            )
            for n, p in enumerate(passages, first)
        ],
    )


def add(tx: Tx, passages: Sequence[tuple[int, Passage]]) -> None:
    """Takes each with the id of its memory, which has none yet."""
    first = counters.advance(tx, _COUNTER, len(passages)) - len(passages) + 1
    apart = _of_end_users(tx, {memory_id for memory_id, _ in passages})
    rows = [
        (n, memory_id, n, p.start, p.stop, p.length, p.traits, p.digest, *_terms(p, memory_id in apart), "")
        for n, (memory_id, p) in enumerate(passages, first)
    ]
    columns = "id, memory_id, seq, start, stop, length, traits, digest, terms, end_user_terms, model"
    tx.insert_many("passages", columns, rows)


def _of_end_users(tx: Tx, ids: Collection[int]) -> set[int]:
    rows = tx.rows(f"SELECT id, namespace FROM memories WHERE id IN ({placeholders(ids)})", *ids)
    return {memory_id for memory_id, namespace in rows if is_end_user(namespace)}


def _terms(passage: Passage, of_end_user: bool) -> tuple[str, str | None]:
    """The columns `terms` and `end_user_terms`. Only the first feeds the vault's keyword index."""
    return ("", passage.terms) if of_end_user else (passage.terms, None)


def _passages(end_user: str | None) -> tuple[str, tuple[str, ...]]:
    """FROM and WHERE for one end user's passages `p` and memories `m`, or else for the team's passages alone."""
    if end_user is None:
        return "passages p WHERE p.end_user_terms IS NULL", ()
    # CROSS JOIN makes SQLite start from the namespace.
    return "memories m CROSS JOIN passages p WHERE m.namespace = ? AND p.memory_id = m.id", (end_user,)


def waiting(tx: Tx, model: str, limit: int) -> list[int]:
    """Passages that lack this model's vectors: new ones first, then those of another model."""
    sql = "SELECT id FROM passages WHERE model {} ? ORDER BY model, seq LIMIT ?"
    return tx.column(sql.format("<"), model, limit) or tx.column(sql.format(">"), model, limit)


def waiting_among(tx: Tx, model: str, ids: Collection[int]) -> list[Waiting]:
    sql = (
        f"SELECT id, memory_id, start, stop FROM passages WHERE id IN ({placeholders(ids)}) AND model <> ? ORDER BY id"
    )
    return [Waiting(*row) for row in tx.rows(sql, *ids, model)]


def count_waiting(tx: Tx, model: str, namespaces: Sequence[str], now: float) -> int:
    """Live memories with a passage that lacks this model's vectors."""
    if is_one_end_user(namespaces):
        rows, own = _passages(namespaces[0])
        sql = f"SELECT count(DISTINCT m.id) FROM {rows} AND p.model <> ? AND {memories.LIVE}"
        return int(tx.value(sql, *own, model, now))
    sql = (
        f"SELECT count(*) FROM memories WHERE id IN (SELECT p.memory_id FROM passages p WHERE {_STALE}) "
        f"AND namespace || '' IN ({placeholders(namespaces)}) AND {memories.LIVE}"
    )
    return int(tx.value(sql, model, model, *namespaces, now))


def set_vectors(tx: Tx, model: str, embedded: Sequence[tuple[int, bytes, bytes]]) -> None:
    """Takes passage ids with their vector and word vectors. A passage that was replaced meanwhile is skipped."""
    seq = counters.advance(tx, _COUNTER)
    tx.execute_many(
        "UPDATE passages SET model = ?, seq = ?, vector = ?, words = ? WHERE id = ? AND model <> ?",
        [(model, seq, vector, words, passage_id, model) for passage_id, vector, words in embedded],
    )


def vectors(tx: Tx, model: str, ids: Sequence[int]) -> dict[int, bytes]:
    """Leaves out the passages that lack this model's."""
    return dict(_by_id(tx, "SELECT id, vector FROM passages WHERE model || '' = ? AND", ids, model))


def word_vectors(tx: Tx, model: str, ids: Sequence[int]) -> dict[int, bytes]:
    return dict(_by_id(tx, "SELECT id, words FROM passages WHERE model || '' = ? AND", ids, model))


def standings(tx: Tx, memory_ids: Sequence[int]) -> dict[int, Row]:
    """What filters ask of each memory."""
    return {row[0]: row[1:] for row in _by_id(tx, f"SELECT id, {_STANDING} FROM memories m WHERE", memory_ids)}


def _by_id(tx: Tx, select: str, ids: Sequence[int], *parameters: object) -> list[Row]:
    rows = []
    for first in range(0, len(ids), _BATCH):
        batch = padded(ids[first : first + _BATCH])
        rows += tx.rows(f"{select} id IN ({placeholders(batch)})", *parameters, *batch)
    return rows


def position(tx: Tx) -> Position:
    found: dict[str, int] = dict(tx.rows("SELECT name, value FROM counters WHERE name IN ('seq', ?)", _COUNTER))
    return Position(found.get("seq", 0), found.get(_COUNTER, 0))


def added(tx: Tx, model: str, after_id: int, limit: int, *, with_terms: bool, end_user: str | None = None) -> list[Row]:
    """Id, memory id, start, stop, length, traits, current vector or None, and terms."""
    rows, own = _passages(end_user)
    sql = (
        "SELECT p.id, p.memory_id, p.start, p.stop, p.length, p.traits, CASE WHEN p.model = ? THEN p.vector END, "
        f"{_TERMS if with_terms else 'NULL'} FROM {rows} AND p.id > ? ORDER BY p.id LIMIT ?"
    )
    return tx.rows(sql, model, *own, after_id, limit)


def embedded_since(tx: Tx, model: str, seq: int, up_to_id: int, end_user: str | None = None) -> str:
    """The passages' ids, separated by commas."""
    rows, own = _passages(end_user)
    label = "p.model || ''" if end_user else "p.model"
    sql = f"SELECT {_joined(tx, 'p.id')} FROM {rows} AND {label} = ? AND p.seq > ? AND p.id + 0 <= ?"
    return str(tx.value(sql, *own, model, seq, up_to_id) or "")


def changed_since(tx: Tx, seq: int, up_to_id: int, end_user: str | None = None) -> list[Row]:
    """For each memory, the id of its first passage, then its standing."""
    of_the_team = "memories m CROSS JOIN passages p WHERE p.memory_id = m.id AND p.end_user_terms IS NULL"
    rows, own = _passages(end_user) if end_user else (of_the_team, ())
    sql = f"SELECT p.id, {_STANDING} FROM {rows} AND m.seq > ? AND p.id + 0 <= ? AND p.start = 0"
    return tx.rows(sql, *own, seq, up_to_id)


def memories_changed_since(tx: Tx, seq: int, limit: int) -> list[int]:
    return tx.column("SELECT id FROM memories WHERE seq > ? LIMIT ?", seq, limit)


def erased_since(tx: Tx, seq: int) -> list[int]:
    return tx.column("SELECT memory_id FROM erasures WHERE seq > ?", seq)


def pinned_ids(tx: Tx) -> list[int]:
    return tx.column("SELECT id FROM memories WHERE pinned = 1")


def memory_ids(tx: Tx, rows: str, parameters: Sequence[object], end_user: str | None = None) -> str:
    """The `memory_id` of each row of a table and WHERE clause, separated by commas. Text is the quickest to read."""
    if end_user:
        own = f"SELECT id AS memory_id FROM memories WHERE {facets.listed_in(rows, few=True)} AND namespace = ?"
        rows, parameters = f"({own}) own", [*parameters, end_user]
    return str(tx.value(f"SELECT {_joined(tx, 'memory_id')} FROM {rows}", *parameters) or "")


def _joined(tx: Tx, column: str) -> str:
    return f"group_concat({column})" if tx.dialect == "sqlite" else f"string_agg(CAST({column} AS text), ',')"


def containing(tx: Tx, selection: Selection, text: str, limit: int) -> list[int]:
    """The newest memories that hold this very text. It reads every row, so it serves only queries without a word."""
    where, parameters = listing.condition(selection)
    pattern = "%" + text.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"
    sql = (
        f"SELECT id FROM memories WHERE {where} AND (title LIKE ? ESCAPE '!' OR content LIKE ? ESCAPE '!') "
        "ORDER BY occurred_at DESC, id DESC LIMIT ?"
    )
    return tx.column(sql, *parameters, pattern, pattern, limit)


def ids_in(tx: Tx, namespaces: Sequence[str]) -> list[int]:
    """Memories in any state."""
    return tx.column(
        f"SELECT id FROM memories WHERE namespace IN ({placeholders(namespaces)}) ORDER BY id", *namespaces
    )


def terms_of(tx: Tx, ids: Sequence[int]) -> dict[int, str]:
    return dict(_by_id(tx, f"SELECT id, {_TERMS} FROM passages p WHERE", ids))
