"""Finds the grants that cover a namespace without trying each one, since a search asks about every namespace."""

from collections.abc import Iterable, Iterator

from memhold.schemas.names import matches
from memhold.storage.records import Grant


class GrantIndex:
    """Patterns are filed by their text before the first `*`, and then by their text after the last."""

    def __init__(self, grants: Iterable[Grant]) -> None:
        self._named: dict[str, list[Grant]] = {}
        self._patterns: dict[str, dict[str, list[Grant]]] = {}
        for grant in grants:
            self._named.setdefault(grant.namespace, []).append(grant)
            if "*" in grant.namespace:
                start, *_, end = grant.namespace.split("*")
                self._patterns.setdefault(start, {}).setdefault(end, []).append(grant)
        self._start_lengths = {len(start) for start in self._patterns}
        self._end_lengths = {len(end) for by_end in self._patterns.values() for end in by_end}

    def naming(self, namespace: str) -> list[Grant]:
        """The grants on exactly this name."""
        return self._named.get(namespace, [])

    def covering(self, namespace: str) -> Iterator[Grant]:
        """The grants on this name, and on the patterns that it fits."""
        if "*" not in namespace:
            yield from self.naming(namespace)
        for start in {namespace[:length] for length in self._start_lengths}:
            if by_end := self._patterns.get(start):
                for end in {namespace[-length:] if length else "" for length in self._end_lengths}:
                    yield from (grant for grant in by_end.get(end, ()) if matches(grant.namespace, namespace))
