"""Applies a `Selection` to an index's memories. A property test holds it equal to `listing.condition`, its SQL form."""

from collections.abc import Sequence

import numpy as np

from memhold.engine.index.memory_table import Mask, among
from memhold.engine.index.postings import parse_ids
from memhold.engine.index.readable import ReadableIndex
from memhold.engine.index.vault_index import VaultIndex
from memhold.storage.facets import AllOf, AnyOf, Condition, Not
from memhold.storage.interface import Tx
from memhold.storage.records import Selection
from memhold.storage.vault import facets, listing, search


def selected(tx: Tx, readable: ReadableIndex, selection: Selection) -> Mask:
    """For each slot of the index's `memories`, whether it is live and passes. The caller owns the array."""
    index, table = readable.index, readable.index.memories
    mask = readable.memory_mask.copy()
    if selection.content_types:
        mask &= table.named(table.content_type, selection.content_types)
    if selection.author is not None:
        mask &= table.named(table.author, [selection.author])
    if selection.session is not None:
        sessions = (table.sessions.get((namespace, selection.session)) for namespace in selection.namespaces)
        mask &= among(table.session, list(filter(None, sessions)))
    if selection.after is not None:
        mask &= table.occurred_at >= selection.after
    if selection.before is not None:
        mask &= table.occurred_at < selection.before
    if selection.as_of is not None:
        mask &= table.occurred_at <= selection.as_of
    if not selection.include_superseded:
        limited = np.flatnonzero(table.limited)
        mask[limited[table.lapsed(limited, selection.now, selection.as_of)]] = False
    if selection.pinned is not None:
        mask &= among(table.id, search.pinned_ids(tx)) == selection.pinned
    for tags in filter(None, [*([tag] for tag in selection.tags), selection.any_tags]):
        mask &= _listed_in(tx, index, *listing.tagged(tags))
    if selection.facets:
        mask &= _passing(tx, index, selection.facets)
    return mask


def _passing(tx: Tx, index: VaultIndex, condition: Condition) -> Mask:
    if isinstance(condition, Not):
        return ~_passing(tx, index, condition.condition)
    if isinstance(condition, AllOf | AnyOf):
        every = isinstance(condition, AllOf)
        mask = np.full(index.memories.size, every)
        for part in condition.conditions:
            (np.logical_and if every else np.logical_or)(mask, _passing(tx, index, part), out=mask)
        return mask
    return _listed_in(tx, index, *facets.rows_of(condition))


def _listed_in(tx: Tx, index: VaultIndex, rows: str, parameters: Sequence[object]) -> Mask:
    if index.end_user:  # reads only that end user's few memories
        return np.isin(index.memories.id, parse_ids(search.memory_ids(tx, rows, parameters, index.end_user)))
    return np.isin(index.memories.id, index.filters.memory_ids(tx, index.position.memory, rows, parameters))
