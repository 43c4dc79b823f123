"""Applies a `Selection` to the index's rows. A property test holds it equal to `listing.condition`, its SQL form."""

from collections.abc import Sequence

import numpy as np

from memhold.engine.index.postings import parse_ids
from memhold.engine.index.readable import ReadableIndex
from memhold.engine.index.vault_index import Mask, VaultIndex, among
from memhold.storage.facets import AllOf, AnyOf, Condition, Not
from memhold.storage.interface import Tx
from memhold.storage.records import Selection
from memhold.storage.vault import facets, listing, search


def selected(tx: Tx, readable: ReadableIndex, selection: Selection) -> Mask:
    """The rows of the live memories that pass. The caller owns the array."""
    index = readable.index
    mask = readable.mask.copy()
    if selection.content_types:
        mask &= among(index.content_type, [index.names.get(name, -1) for name in selection.content_types])
    if selection.author is not None:
        mask &= index.author == index.names.get(selection.author, -1)
    if selection.session is not None:
        sessions = (index.sessions.get((namespace, selection.session)) for namespace in selection.namespaces)
        mask &= among(index.session, list(filter(None, sessions)))
    if selection.after is not None:
        mask &= index.occurred_at >= selection.after
    if selection.before is not None:
        mask &= index.occurred_at < selection.before
    if selection.as_of is not None:
        mask &= index.occurred_at <= selection.as_of
    if not selection.include_superseded:
        mask &= index.valid_until == np.inf if selection.as_of is None else index.valid_until > selection.as_of
        mask &= index.expires_at > (selection.now if selection.as_of is None else selection.as_of)
    if selection.pinned is not None:
        mask &= among(index.memory_id, search.pinned_ids(tx)) == selection.pinned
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
        mask = np.full(index.size, every)
        for part in condition.conditions:
            (np.logical_and if every else np.logical_or)(mask, _passing(tx, index, part), out=mask)
        return mask
    return _listed_in(tx, index, *facets.rows_of(condition))


def _listed_in(tx: Tx, index: VaultIndex, rows: str, parameters: Sequence[object]) -> Mask:
    if index.end_user:  # reads only that end user's few memories
        return np.isin(index.memory_id, parse_ids(search.memory_ids(tx, rows, parameters, index.end_user)))
    return np.isin(index.memory_id, index.filters.memory_ids(tx, index.position.memory, rows, parameters))
