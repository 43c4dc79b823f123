"""An export's records, fetched a page at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from memhold.client.retrying import Post

Record = dict[str, Any]


class Export:
    """Fetches the first page at once, so that a refusal comes before any file is touched. Iterate it once."""

    def __init__(self, post: Post, namespaces: Sequence[str], *, include_forgotten: bool = False) -> None:
        self._post = post
        # Sent only when set, since an older server refuses an argument that it does not know.
        self._request = {"namespaces": list(namespaces) or None} | (
            {"include_forgotten": True} if include_forgotten else {}
        )
        self._page = self._fetch(0)
        self.header: Record = self._page["header"]
        self.total: int = self._page["total"]
        self.count = 0
        self.progress: Callable[[], None] = lambda: None

    def _fetch(self, after: int) -> Record:
        return self._post("/export/page", {**self._request, "after": after})

    def __iter__(self) -> Iterator[Record]:
        while True:
            yield from self._page["memories"]
            self.count += len(self._page["memories"])
            self.progress()
            if self._page["next"] is None:
                return
            self._page = self._fetch(self._page["next"])
