"""The keyword arguments of the larger tools, for type checkers. A test holds each equal to its request in `schemas`."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, Required, TypedDict

from memhold.schemas.briefing import Mode
from memhold.schemas.fields import Scalar

Time = str | date


class _Fields(TypedDict, total=False):
    title: str | None
    content_type: str | None
    namespace: str | None
    tags: Sequence[str]
    occurred_at: Time | None
    session: str | None
    supersedes: Sequence[int]
    key: str | None
    expires_at: Time | None
    metadata: Mapping[str, Scalar | Sequence[Scalar]] | None
    files: Sequence[str]


class SaveOptions(_Fields, total=False):
    condense: bool
    propose: bool


class NewMemory(SaveOptions, total=False):
    content: Required[str]


class UpdateOptions(_Fields, total=False):
    content: str | None
    expected_revision: int | None
    restore: bool
    restore_revision: int | None


class GetOptions(TypedDict, total=False):
    history: bool
    revision: int | None
    offset: int
    max_chars: int | None


class _Filters(TypedDict, total=False):
    namespace: str | None
    namespaces: Sequence[str]
    content_type: str | None
    tags: Sequence[str]
    any_tags: Sequence[str]
    metadata: Mapping[str, Any] | None
    files: Sequence[str]
    author: str | None
    session: str | None
    after: Time | None
    before: Time | None
    as_of: Time | None
    include_superseded: bool
    time_zone: str | None


class SearchOptions(_Filters, total=False):
    queries: Sequence[str]
    limit: int
    token_budget: int | None
    entity: str | None
    favour: str | None
    explain: bool


class TimelineOptions(_Filters, total=False):
    limit: int
    cursor: str | None
    state: Literal["live", "forgotten", "archived"]


class ContextOptions(TypedDict, total=False):
    namespace: str | None
    token_budget: int
    mode: Mode


class CheckOptions(TypedDict, total=False):
    namespace: str | None
    limit: int
    cursor: int | None


class SweepOptions(TypedDict, total=False):
    dry_run: bool
    namespace: str | None
    keep: Sequence[int]
    undo: str | None
    limit: int


class ReviewOptions(TypedDict, total=False):
    id: int | None
    namespace: str | None
    force: bool
    after_id: int | None
    ids: Sequence[int]
    undo: bool


class BoardOptions(TypedDict, total=False):
    paths: Sequence[str]
    task: str
    text: str
    namespace: str | None
    ttl: str | None
    session: str
    id: str | None
