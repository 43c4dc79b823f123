"""The live memories that share most rare words with a text. It needs no model.

Every save asks, so the work must not grow with the vault: only the rarest words bring in candidates, and the common
ones merely rank them.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memhold.engine import analyzer
from memhold.engine.index.memory_table import Mask
from memhold.engine.index.readable import ReadableIndex
from memhold.engine.ranking import top
from memhold.memory.core.services import Services
from memhold.storage.vault.namespaces import is_one_end_user

_CHARACTERS = 2000
_WORDS = 24
_CANDIDATES = 1500
_POOL = 100
_LENGTH_PENALTY = 0.2


def most_alike(
    services: Services, tenant_id: str, namespaces: Sequence[str], text: str, limit: int, candidates: int = _CANDIDATES
) -> list[int]:
    """Best first. Call it outside any transaction."""
    terms = dict.fromkeys(analyzer.terms(text[:_CHARACTERS]))
    wanted = [term for term in terms if term not in analyzer.STOP_WORDS][:_WORDS]
    end_user = namespaces[0] if is_one_end_user(namespaces) else None
    with services.search.reading(tenant_id, end_user) as (tx, index):
        readable, postings = ReadableIndex.of(index, namespaces), index.postings(tx, wanted)
        # Rarity is counted among readable rows only, so that nothing hidden sways the choice.
        counted = [(int(np.count_nonzero(readable.mask.take(postings[term][0]))), term) for term in wanted]
        held = [(postings[term][0], readable.idf(min(n, readable.memories)), n) for n, term in sorted(counted) if n]
        if not held:
            return []
        rare = int(np.searchsorted(np.cumsum([count for _, _, count in held]), candidates, "right"))
        if rare:
            rows, places = np.unique(np.concatenate([rows for rows, _, _ in held[:rare]]), return_inverse=True)
            weights = np.repeat([idf for _, idf, _ in held[:rare]], [len(rows) for rows, _, _ in held[:rare]])
            scores = np.bincount(places, weights).astype(np.float64)
        else:
            rows, scores = held[0][0], np.zeros(len(held[0][0]))
        current = np.flatnonzero(_current(readable, rows, services.clock()))
        pool = current[top.best(scores[current], _POOL)] if rare else current[-candidates:]
        if not len(pool):
            return []
        rows, scores = rows[pool], scores[pool]
        for holders, idf, _ in held[rare:]:
            scores += idf * (holders.take(holders.searchsorted(rows), mode="clip") == rows)
        lengths = index.length[rows]
        scores /= 1 + _LENGTH_PENALTY * lengths / max(float(lengths.mean()), 1)
        ranked = rows[np.argsort(scores, kind="stable")[::-1]]
        return list(dict.fromkeys(index.memory_ids(ranked).tolist()))[:limit]


def _current(readable: ReadableIndex, rows: NDArray[np.int32], now: float) -> Mask:
    table, slots = readable.index.memories, readable.index.owner.take(rows).astype(np.intp)
    current: Mask = readable.memory_mask[slots]
    current[table.lapsed(slots, now)] = False
    return current
