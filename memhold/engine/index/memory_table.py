"""What an index knows of each memory. Filters work on these arrays, which are far shorter than those of passages."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memhold.engine.index.columns import Columns
from memhold.engine.index.scratch import Placement
from memhold.storage.interface import Row

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

_TYPES: dict[str, Any] = {
    **dict.fromkeys(("id", "first_id"), np.int64),
    **dict.fromkeys(("first", "count", "length", "namespace", "content_type", "author", "session"), np.int32),
    **dict.fromkeys(("occurred_at", "expires_at", "valid_until"), np.float64),
    **dict.fromkeys(("present", "live", "limited"), np.bool_),
}
_KEPT_WHEN_GONE = ("id", "first_id", "first", "count")


class MemoryTable:
    """A slot for each memory, in the order of its passages. A memory whose text is edited gets a new slot.

    A memory has `count` passages with `length` terms in all. Their rows run on from `first`, and their ids from
    `first_id`. `present` is false for a replaced or erased memory, and `live` also for a forgotten or archived one.
    `namespace`, `content_type` and `author` are numbered by `names`, and `session` by `sessions` (0 for none).
    A memory is `limited` if `expires_at` or `valid_until` is set. Those of the others are never read.
    """

    id: NDArray[np.int64]
    first_id: NDArray[np.int64]
    first: NDArray[np.int32]
    count: NDArray[np.int32]
    length: NDArray[np.int32]
    namespace: NDArray[np.int32]
    content_type: NDArray[np.int32]
    author: NDArray[np.int32]
    session: NDArray[np.int32]
    occurred_at: NDArray[np.float64]
    expires_at: NDArray[np.float64]
    valid_until: NDArray[np.float64]
    present: Mask
    live: Mask
    limited: Mask

    def __init__(self, placement: Placement) -> None:
        self.names: dict[str, int] = {}
        self.sessions: dict[tuple[str, str], int] = {}
        self.columns = Columns(_TYPES, placement)
        self.resize(0)

    def resize(self, size: int) -> None:
        self.size = size
        vars(self).update(self.columns.resize(size))

    def set_standing(self, slots: Rows, standings: Sequence[Row]) -> None:
        namespaces, sessions, types, authors, states, occurred, expires, successors, until = zip(
            *standings, strict=True
        )
        self.namespace[slots] = [self.names.setdefault(name, len(self.names)) for name in namespaces]
        self.content_type[slots] = [self.names.setdefault(name, len(self.names)) for name in types]
        self.author[slots] = [self.names.setdefault(name, len(self.names)) for name in authors]
        self.session[slots] = [
            self.sessions.setdefault(key, len(self.sessions) + 1) if key[1] else 0
            for key in zip(namespaces, sessions, strict=True)
        ]
        self.live[slots] = [state == "live" for state in states]
        self.occurred_at[slots] = occurred
        self.expires_at[slots] = [np.inf if moment is None else moment for moment in expires]
        self.valid_until[slots] = [
            np.inf if successor is None else -np.inf if moment is None else moment
            for successor, moment in zip(successors, until, strict=True)
        ]
        self.limited[slots] = np.minimum(self.expires_at[slots], self.valid_until[slots]) < np.inf

    def lapsed(self, slots: Rows, now: float, as_of: float | None = None) -> Rows:
        """The places in `slots` of the memories that are superseded or expired, or that were so `as_of` then."""
        places = np.flatnonzero(self.limited.take(slots))
        until, expires = self.valid_until.take(slots[places]), self.expires_at.take(slots[places])
        return places[(until < np.inf) | (expires <= now) if as_of is None else np.minimum(until, expires) <= as_of]

    def remove(self, slots: Rows) -> None:
        """Clears all but where their rows lie."""
        for name in _TYPES.keys() - _KEPT_WHEN_GONE:
            getattr(self, name)[slots] = 0

    def named(self, column: NDArray[np.int32], names: Collection[str]) -> Mask:
        """The memories that have one of these names in a column of names."""
        return among(column, [self.names[name] for name in names if name in self.names])

    def rows_of(self, slot: int) -> Rows:
        return np.arange(self.first[slot], self.first[slot] + self.count[slot])

    def rows_with(self, passage_ids: NDArray[np.int64], size: int | None = None) -> NDArray[np.int64]:
        """Given a `size` that the table has had, it needs no lock: what it reads of those slots never changes."""
        slots = self.first_id[:size].searchsorted(passage_ids, "right") - 1
        rows: NDArray[np.int64] = passage_ids - self.first_id[slots] + self.first[slots]
        return rows


def among(values: NDArray[Any], wanted: Collection[int]) -> Mask:
    """`np.isin`, without its set-up cost when only a few values are wanted."""
    if len(wanted) > 4:
        return np.isin(values, list(wanted))
    mask = np.zeros(len(values), np.bool_)
    for value in wanted:
        mask |= values == value
    return mask
