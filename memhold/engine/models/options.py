"""What an operator can choose beside the model's name. See docs/models.md."""

from dataclasses import dataclass, field
from pathlib import PurePath

# By a part of the model's name: the query's prefix and the document's, as the model was trained with them.
_PREFIXES = {"e5-": ("query: ", "passage: "), "nomic-embed": ("search_query: ", "search_document: ")}


@dataclass(frozen=True)
class EndpointOptions:
    """`timeout` is how many seconds a search waits for the endpoint."""

    url: str
    key: str | None = field(default=None, repr=False)
    dimensions: int | None = None
    timeout: float = 5.0


@dataclass(frozen=True)
class ModelOptions:
    endpoint: EndpointOptions | None = None
    query_prefix: str | None = None
    document_prefix: str | None = None
    reranker: str | None = None

    def prefixes(self, name: str) -> tuple[str, str]:
        """The query's and the document's. Setting either one turns off those known by the model's name."""
        if self.query_prefix is not None or self.document_prefix is not None:
            return self.query_prefix or "", self.document_prefix or ""
        return next((pair for mark, pair in _PREFIXES.items() if mark in PurePath(name).name.lower()), ("", ""))


DEFAULT_OPTIONS = ModelOptions()
