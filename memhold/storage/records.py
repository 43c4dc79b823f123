"""What is stored. Times are seconds since the epoch."""

import secrets
from dataclasses import dataclass, field
from typing import Any, Literal

from memhold.storage.facets import Condition

Role = Literal["admin", "member", "guest"]
State = Literal["live", "forgotten", "archived"]


def new_id(prefix: str) -> str:
    """Random, so that no restore can hand an id out twice and no id says anything about its owner."""
    return f"{prefix}_{secrets.token_hex(8)}"


@dataclass(frozen=True, slots=True)
class Policy:
    """What a tenant's admins choose for their tenant."""

    secrets: Literal["redact", "refuse"] = "redact"
    secret_patterns: tuple[str, ...] = ()
    time_zone: str = "UTC"
    auto_sweep: bool = False
    share: tuple[str, ...] = ()  # the kinds of capture that go to their project
    propose: bool = False  # shared captures wait for a review


@dataclass(frozen=True, slots=True)
class Quota:
    """What the operator allows a tenant. None is no limit."""

    memories: int | None = None
    bytes: int | None = None
    agents: int | None = None


@dataclass(frozen=True, slots=True)
class Tenant:
    id: str
    name: str
    created_at: float
    suspended: bool = False
    policy: Policy = Policy()
    quota: Quota = Quota()


@dataclass(frozen=True, slots=True)
class User:
    id: str
    tenant_id: str
    name: str
    role: Role
    created_at: float
    suspended_by: Literal["admin", "scim"] | None = None


@dataclass(frozen=True, slots=True)
class Agent:
    id: str
    tenant_id: str
    name: str
    user_id: str | None
    created_at: float
    narrow: bool = False  # a bot that writes only where a grant names it


@dataclass(frozen=True, slots=True)
class Grant:
    subject: str
    namespace: str
    level: str


@dataclass(frozen=True, slots=True)
class Credential:
    id: str
    tenant_id: str
    agent_id: str
    kind: Literal["key", "oauth"]
    label: str
    read_only: bool
    manage: bool
    namespaces: tuple[str, ...] | None
    created_at: float
    expires_at: float | None = None
    last_used_at: float | None = None
    revoked_at: float | None = None

    def active(self, now: float) -> bool:
        return self.revoked_at is None and (self.expires_at is None or now < self.expires_at)


@dataclass(frozen=True, slots=True)
class Author:
    """Who made a change. The name is a copy, so it outlasts the agent or user."""

    name: str
    agent_id: str | None = None
    user_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    """One revision of a memory. `editor`, `action`, `batch` and `updated_at` describe the change that made it."""

    id: int
    namespace: str
    title: str
    content: str
    content_type: str
    occurred_at: float
    created_at: float
    updated_at: float
    author: Author
    editor: Author
    revision: int = 1
    seq: int = 0
    action: str = "save"
    batch: str | None = None
    state: State = "live"
    superseded_by: int | None = None
    valid_until: float | None = None
    pinned: bool = False
    expires_at: float | None = None
    tags: tuple[str, ...] = ()
    session: str | None = None
    key: str | None = None
    source: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    files: tuple[str, ...] = ()
    path: str | None = None
    url: str | None = None
    stale: str | None = None

    def expired(self, now: float) -> bool:
        return self.expires_at is not None and self.expires_at <= now

    def live(self, now: float) -> bool:
        return self.state == "live" and self.superseded_by is None and not self.expired(now)


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """Which memories a listing or search covers. `namespaces` are exact names that the caller may read.

    `after` is inclusive and `before` exclusive. A memory must carry every one of `tags`, in any letter case.
    With `as_of`, a memory counts if it had occurred, and had not been superseded or expired, at that moment.
    """

    namespaces: tuple[str, ...]
    now: float
    content_types: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    any_tags: tuple[str, ...] = ()
    facets: Condition | None = None
    after: float | None = None
    before: float | None = None
    as_of: float | None = None
    include_superseded: bool = False
    author: str | None = None
    session: str | None = None
    pinned: bool | None = None
    without_documents: bool = False  # leaves out synced memories; only a listing applies it
    state: State = "live"


@dataclass(frozen=True, slots=True)
class Link:
    source_id: int
    target_id: int
    relation: str
    author: str
    created_at: float


@dataclass(frozen=True, slots=True)
class Proposal:
    """`fields` are the `Memory` fields that the change would set, and for a save also `supersedes`."""

    id: int
    namespace: str
    action: str
    target_id: int | None
    target_revision: int | None
    created_at: float
    author: Author
    fields: dict[str, Any]


@dataclass(frozen=True, slots=True)
class AuditEntry:
    """Never holds a memory's title, text or tags."""

    at: float
    tenant_id: str | None
    actor: Author
    credential_id: str | None
    action: str
    target: str
    namespace: str | None = None
    detail: dict[str, Any] = field(default_factory=dict)
