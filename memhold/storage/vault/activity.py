"""A tally of the memories saved on each day, by author and by type."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from memhold.clock import DAY
from memhold.storage.interface import Tx, placeholders
from memhold.storage.records import Memory

_ROW = "day = ? AND facet = ? AND label = ? AND namespace = ?"


def day_of(moment: float) -> int:
    return int(moment // DAY)


def tally(tx: Tx, *, removed: Iterable[Memory] = (), added: Iterable[Memory] = ()) -> None:
    """A revision removes the old memory and adds the new one, which mostly comes to nothing."""
    changes = Counter(_keys(added))
    changes.subtract(_keys(removed))
    for key, change in changes.items():
        known = not change or tx.execute(f"UPDATE activity SET saved = saved + ? WHERE {_ROW}", change, *key)
        if change < 0:
            tx.execute(f"DELETE FROM activity WHERE {_ROW} AND saved <= 0", *key)
        elif not known:
            tx.execute("INSERT INTO activity (day, facet, label, namespace, saved) VALUES (?,?,?,?,?)", *key, change)


def _keys(memories: Iterable[Memory]) -> Iterator[tuple[int, str, str, str]]:
    for memory in memories:
        yield day_of(memory.created_at), "author", memory.author.name, memory.namespace
        yield day_of(memory.created_at), "type", memory.content_type, memory.namespace


def between(tx: Tx, namespaces: Sequence[str], first_day: int, last_day: int) -> list[tuple[int, str, str, int]]:
    """Day, facet, label and count."""
    sql = (
        "SELECT day, facet, label, sum(saved) FROM activity "
        f"WHERE day BETWEEN ? AND ? AND namespace IN ({placeholders(namespaces)}) GROUP BY day, facet, label"
    )
    return [(day, facet, label, int(n)) for day, facet, label, n in tx.rows(sql, first_day, last_day, *namespaces)]
