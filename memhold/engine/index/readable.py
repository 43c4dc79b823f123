"""The part of a vault's index that one caller may read. Every statistic of a search comes from here."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memhold.engine.index.entity import Entity
from memhold.engine.index.postings import Postings
from memhold.engine.index.vault_index import Mask, Rows, VaultIndex, among
from memhold.engine.models.runner import Floats, unit
from memhold.storage.interface import Tx

_KEPT_PER_VAULT = 8
_CENTRE_SAMPLE = 1024
# In a small vault the mean vector is mostly the memories themselves, so it counts only as the vault outgrows this.
_CENTRE_PRIOR = 100


@dataclass(frozen=True, slots=True)
class Term:
    """A term's readable postings, and its inverse document frequency among the readable memories."""

    rows: Rows
    counts: Floats
    idf: float


class ReadableIndex:
    def __init__(self, index: VaultIndex, namespaces: Sequence[str]) -> None:
        self.index = index
        self.namespaces = namespaces
        self.entities: list[Entity] | None = None
        self.entity_bytes = 0
        codes = [index.names[name] for name in namespaces if name in index.names]
        self.mask: Mask = among(index.namespace, codes) & index.live
        self.memories = int(np.count_nonzero(self.mask & (index.start == 0)))
        self.passages = int(np.count_nonzero(self.mask))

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
        return self.mask.nbytes + self.entity_bytes

    @cached_property
    def mean_length(self) -> float:
        lengths = self.index.length[self.mask]
        return max(float(lengths.mean(dtype=np.float64)), 1.0) if len(lengths) else 1.0

    @cached_property
    def unembedded(self) -> Rows:
        return np.flatnonzero(self.mask & ~self.index.embedded)

    @cached_property
    def centre(self) -> Floats | None:
        """What the readable memories have in common. None while none of them has a vector."""
        rows = np.flatnonzero(self.mask & self.index.embedded)
        if not len(rows):
            return None
        sample = self.index.vectors[rows[:: len(rows) // _CENTRE_SAMPLE + 1]]
        mean: Floats = unit(sample.astype(np.float32)).mean(axis=0)
        return mean * np.float32(self.memories / (self.memories + _CENTRE_PRIOR))

    def idf(self, holders: int) -> float:
        return math.log(1 + (self.memories - holders + 0.5) / (holders + 0.5))

    def terms(self, tx: Tx, terms: Collection[str], *, remember: bool = True) -> dict[str, Term]:
        absent = Term(np.zeros(0, np.intp), np.zeros(0, np.float32), self.idf(0))
        found = self.index.postings(tx, terms, remember=remember)
        return {term: self._narrow(found[term]) if len(found[term][0]) else absent for term in terms}

    def _narrow(self, postings: Postings) -> Term:
        rows, counts = postings[0].astype(np.intp), postings[1]
        keep = self.mask[rows]
        if not keep.all():
            rows, counts = rows[keep], counts[keep]
        holders = len(rows)
        if holders > 1 and self.passages > self.memories:
            owners = self.index.memory_id[rows]
            holders = 1 + int(np.count_nonzero(owners[1:] != owners[:-1]))
        return Term(rows, counts, self.idf(holders))
