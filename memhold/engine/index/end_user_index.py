"""The search index of one end user. It is read from their rows alone, so it costs the same in a vault of any size."""

from array import array
from collections import defaultdict
from collections.abc import Collection

import numpy as np

from memhold.engine.index.postings import NO_POSTINGS, Postings, counted
from memhold.engine.index.scratch import Placement
from memhold.engine.index.vault_index import VaultIndex
from memhold.storage.interface import Row, Tx
from memhold.storage.vault import search

_TERM_BYTES = 200
_OCCURRENCE_BYTES = 5


class EndUserIndex(VaultIndex):
    """End users' terms are not in the vault's keyword index, so this one holds all of its postings."""

    def __init__(self, namespace: str, placement: Placement) -> None:
        super().__init__(placement)
        self.end_user = namespace

    def _clear(self, source: tuple[int, str] | None) -> None:
        super()._clear(source)
        self._occurrences: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self._occurrence_count = 0

    @property
    def heap_bytes(self) -> int:
        return super().heap_bytes + _TERM_BYTES * len(self._occurrences) + _OCCURRENCE_BYTES * self._occurrence_count

    def postings(self, tx: Tx, terms: Collection[str], *, remember: bool = True) -> dict[str, Postings]:
        return {term: self._counted(term) if term in self._occurrences else NO_POSTINGS for term in terms}

    def _counted(self, term: str) -> Postings:
        return counted(np.array(self._occurrences[term], np.int32))

    def _added(self, tx: Tx, model: str, last_id: int, limit: int) -> list[Row]:
        page = search.added(tx, model, last_id, limit, with_terms=True, end_user=self.end_user)
        for row, passage in enumerate(page, self.size):
            terms = passage[7].split()
            self._occurrence_count += len(terms)
            for term in terms:
                self._occurrences[term].append(row)
        return page

    def _erased(self, tx: Tx) -> list[int]:
        assert self.end_user
        return list(set(self.memories.id[self.memories.present].tolist()) - set(search.ids_in(tx, [self.end_user])))
