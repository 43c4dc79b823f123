"""The memories that passed a vault's recent tag and metadata filters, so that a broad filter is read only once."""

from collections import OrderedDict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memhold.engine.index.postings import parse_ids
from memhold.storage.interface import Tx, placeholders
from memhold.storage.vault import search

Ids = NDArray[np.int64]

# Fewer than this many are as quick to read again.
_WORTH_KEEPING = 1000
_MOST_CHANGES = 500
_MOST_BYTES = 8 << 20


class RecentFilters:
    def __init__(self, worth_keeping: int = _WORTH_KEEPING) -> None:
        self._worth_keeping = worth_keeping
        self._kept: OrderedDict[tuple[object, ...], tuple[int, Ids]] = OrderedDict()

    @property
    def nbytes(self) -> int:
        return sum(ids.nbytes for _, ids in self._kept.values())

    def memory_ids(self, tx: Tx, seq: int, rows: str, parameters: Sequence[object]) -> Ids:
        """As `search.memory_ids`, at the vault's change number `seq`. Erased memories may linger among them."""
        key = (rows, *parameters)
        read_at, ids = self._kept.pop(key, (seq, None))
        changed = search.memories_changed_since(tx, read_at, _MOST_CHANGES) if read_at != seq else []
        if ids is None or len(changed) == _MOST_CHANGES:
            ids = parse_ids(search.memory_ids(tx, rows, parameters))
        elif changed:
            passing = search.memory_ids(
                tx, f"{rows} AND memory_id IN ({placeholders(changed)})", [*parameters, *changed]
            )
            ids = np.concatenate((ids[~np.isin(ids, changed)], parse_ids(passing)))
        if len(ids) >= self._worth_keeping:
            self._kept[key] = seq, ids
            while self.nbytes > _MOST_BYTES:
                self._kept.popitem(last=False)
        return ids
