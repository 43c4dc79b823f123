"""Lists and counts of the memories that a `Selection` covers."""

from collections.abc import Sequence
from typing import Any

from memhold.schemas.names import is_end_user
from memhold.storage.interface import Tx, placeholders
from memhold.storage.records import Memory, Selection
from memhold.storage.vault import facets, memories, namespaces

Position = tuple[float, int]

_TAGGED = "id IN (SELECT memory_id FROM memory_tags WHERE tag = ?)"
_HAS_TAG = "EXISTS (SELECT 1 FROM memory_tags WHERE memory_id = memories.id AND tag = ?)"
_COMMON_TAG = 2000


def condition(selection: Selection) -> tuple[str, list[Any]]:
    """A WHERE clause on the table `memories`, and its parameters."""
    clauses: list[str] = []
    parameters: list[Any] = []

    def add(clause: str, *values: Any) -> None:
        if None not in values:
            clauses.append(clause)
            parameters.extend(values)

    add(f"namespace IN ({placeholders(selection.namespaces)})", *selection.namespaces)
    few = namespaces.is_one_end_user(selection.namespaces)
    add("state = ?", selection.state)
    if selection.state != "live":
        add("state <> 'live'")  # in the words of its index
    if selection.content_types:
        add(f"content_type IN ({placeholders(selection.content_types)})", *selection.content_types)
    for tag in selection.tags:
        add(_HAS_TAG if few else _TAGGED, tag.casefold())
    if selection.any_tags:
        rows, keys = tagged(selection.any_tags)
        add(facets.listed_in(rows, few=few), *keys)
    if selection.facets:
        clause, values = facets.clause(selection.facets, few=few)
        add(clause, *values)
    add("occurred_at >= ?", selection.after)
    add("occurred_at < ?", selection.before)
    add("occurred_at <= ?", selection.as_of)
    add("author = ?", selection.author)
    add("session = ?", selection.session)
    if selection.without_documents:
        add("path IS NULL")
    if selection.pinned is not None:
        add("pinned = 1" if selection.pinned else "pinned = 0")
    if selection.state == "live" and not selection.include_superseded:
        if selection.as_of is None:
            add("superseded_by IS NULL")
        add("(superseded_by IS NULL OR valid_until > ?)", selection.as_of)
        add("(expires_at IS NULL OR expires_at > ?)", selection.now if selection.as_of is None else selection.as_of)
    return " AND ".join(clauses), parameters


def tagged(tags: Sequence[str]) -> tuple[str, list[str]]:
    """The table and WHERE clause of the rows that give a memory one of these tags, and its parameters."""
    return f"memory_tags WHERE tag IN ({placeholders(tags)})", [tag.casefold() for tag in tags]


def newest(
    tx: Tx, selection: Selection, limit: int, below: Position | None = None, *, common_tag: int = _COMMON_TAG
) -> list[Memory]:
    """Their `memories.previews`, by `occurred_at`, then id. `below` is the last position of the page before.

    A tag on more than `common_tag` memories is checked for each memory in turn, which is quicker then.
    """
    where, parameters = condition(selection)
    if below:
        where += " AND (occurred_at, id) < (?, ?)"
        parameters += below
    few = namespaces.is_one_end_user(selection.namespaces)
    if not few and selection.tags and all(_is_common(tx, tag, common_tag) for tag in selection.tags):
        where = where.replace(_TAGGED, _HAS_TAG)  # the newest few turn up long before all would be sorted
    walks = not selection.content_types or selection.pinned
    rows = by_time(tx, selection, where) if walks else f"memories WHERE {where}"
    ids = tx.column(f"SELECT id FROM {rows} ORDER BY occurred_at DESC, id DESC LIMIT ?", *parameters, limit)
    found = memories.previews(tx, ids)
    return [found[memory_id] for memory_id in ids]


def by_time(tx: Tx, selection: Selection, where: str) -> str:
    """FROM and WHERE to walk an index of times, which stops at the limit. That of namespaces would sort them whole."""
    # An end user's rows are too rare to be met on a walk.
    if not selection.namespaces or any(map(is_end_user, selection.namespaces)):
        return f"memories WHERE {where}"
    where = where.replace("namespace IN", "namespace || '' IN", 1)
    if selection == Selection(namespaces=selection.namespaces, now=selection.now):
        return f"{namespaces.team_rows(tx, 'memories', 'memories_of_team_by_time', 'namespace')} AND {where}"
    return f"memories WHERE {where}"  # a filter may have a better index


def count_up_to(tx: Tx, selection: Selection, most: int) -> int:
    """Stops reading at `most`, so that its cost does not grow with the matches."""
    where, parameters = condition(selection)
    if not selection.content_types and len(selection.namespaces) > 1:
        where = where.replace("namespace IN", "namespace || '' IN", 1)  # any other index narrows it more
    if selection.tags and all(_is_common(tx, tag, _COMMON_TAG) for tag in selection.tags):
        where = where.replace(_TAGGED, _HAS_TAG)
    return int(tx.value(f"SELECT count(*) FROM (SELECT 1 FROM memories WHERE {where} LIMIT ?) t", *parameters, most))


def _is_common(tx: Tx, tag: str, common: int) -> bool:
    return tx.row("SELECT 1 FROM memory_tags WHERE tag = ? LIMIT 1 OFFSET ?", tag.casefold(), common) is not None


def count(tx: Tx, selection: Selection) -> int:
    if selection == Selection(namespaces=selection.namespaces, now=selection.now):
        return sum(namespaces.live_counts(tx, selection.namespaces, selection.now).values())
    where, parameters = condition(selection)
    return int(tx.value(f"SELECT count(*) FROM memories WHERE {where}", *parameters))
