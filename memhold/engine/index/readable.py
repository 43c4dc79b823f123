"""The part of a vault's index that one caller may read. Every statistic of a search comes from here."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from memhold.engine.index.entity import Entity
from memhold.engine.index.memory_table import Mask, Rows
from memhold.engine.index.postings import Postings
from memhold.engine.index.vault_index import VaultIndex
from memhold.engine.models.runner import Floats, unit
from memhold.storage.interface import Tx

_KEPT_PER_VAULT = 8
_CENTRE_SAMPLE = 1024
# In a small vault the mean vector is mostly the memories themselves, so it counts only as the vault outgrows this.
_CENTRE_PRIOR = 100


@dataclass(frozen=True, slots=True)
class Term:
    """A term's readable postings, how many readable memories hold it, and its inverse document frequency among them."""

    rows: Rows
    counts: NDArray[np.uint8]
    holders: int
    idf: float


class ReadableIndex:
    def __init__(self, index: VaultIndex, namespaces: Sequence[str]) -> None:
        self.index = index
        self.namespaces = namespaces
        self.entities: list[Entity] | None = None
        self.entity_bytes = 0
        table = index.memories
        self.memory_mask: Mask = table.named(table.namespace, namespaces) & table.live
        self.mask = index.rows_in(self.memory_mask)
        self.memories = int(np.count_nonzero(self.memory_mask))
        self.passages = int(np.count_nonzero(self.mask))
        self._centre: Floats | None = None

    @staticmethod
    def of(index: VaultIndex, namespaces: Sequence[str]) -> "ReadableIndex":
        key, kept = tuple(namespaces), index.derived
        if key not in kept:
            if len(kept) >= _KEPT_PER_VAULT:
                kept.clear()
            kept[key] = ReadableIndex(index, namespaces)
        readable: ReadableIndex = kept[key]
        return readable

    @property
    def nbytes(self) -> int:
        return self.mask.nbytes + self.memory_mask.nbytes + self.unembedded.nbytes + self.entity_bytes

    @cached_property
    def mean_length(self) -> float:
        total = int(self.index.memories.length.sum(where=self.memory_mask, dtype=np.int64))
        return max(total / max(self.passages, 1), 1.0)

    @cached_property
    def unembedded(self) -> Rows:
        return np.flatnonzero(self.mask > self.index.embedded)

    def centre(self, tx: Tx) -> Floats | None:
        """What the readable memories have in common. None while none of them has a vector."""
        if self._centre is None and len(self.unembedded) < self.passages:
            rows = np.flatnonzero(self.mask & self.index.embedded)
            mean = unit(self.index.vectors_of(tx, rows[:: len(rows) // _CENTRE_SAMPLE + 1])).mean(axis=0)
            self._centre = mean * np.float32(self.memories / (self.memories + _CENTRE_PRIOR))
        return self._centre

    def idf(self, holders: int) -> float:
        return math.log(1 + (self.memories - holders + 0.5) / (holders + 0.5))

    def terms(self, tx: Tx, terms: Collection[str], *, remember: bool = True) -> dict[str, Term]:
        absent = Term(np.zeros(0, np.intp), np.zeros(0, np.uint8), 0, self.idf(0))
        found = self.index.postings(tx, terms, remember=remember)
        return {term: self._narrow(found[term]) if len(found[term][0]) else absent for term in terms}

    def _narrow(self, postings: Postings) -> Term:
        rows, counts = postings[0].astype(np.intp), postings[1]
        if self.passages < self.index.size and not (keep := self.mask.take(rows)).all():
            rows, counts = rows[keep], counts[keep]
        holders = len(rows)
        if holders > 1 and self.passages > self.memories:
            owners = self.index.owner.take(rows)
            holders = 1 + int(np.count_nonzero(owners[1:] != owners[:-1]))
        return Term(rows, counts, holders, self.idf(holders))
