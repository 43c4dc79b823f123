"""`search` and `fetch`, in the shapes that ChatGPT's deep research and company knowledge require."""

from memhold.schemas.base import Arguments, Label, Omitted, Reply, StoredTextReply


class Citation(Reply):
    id: str
    title: str
    url: str
    text: str


class CitationSearchRequest(Arguments):
    query: str


class CitationSearchReply(StoredTextReply):
    results: list[Citation]
    match: str
    degraded: Omitted[str] = None


class FetchRequest(Arguments):
    id: Label


class CitationMetadata(Reply):
    content_type: str
    namespace: str
    author: str
    occurred_at: str
    tags: list[str]
    state: str
    superseded_by: int | None
    revision: int


class FetchReply(Citation, StoredTextReply):
    metadata: CitationMetadata
