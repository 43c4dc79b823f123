"""The condition of a caller's memory, of its tenant's quota, and of the server."""

from typing import Literal

from memhold.schemas.base import Arguments, Label, Reply, ToolReply

Verdict = Literal["ok", "empty", "catching_up", "degraded", "failing"]


class NamespaceStatus(Reply):
    level: str
    memories: int


class BackupLag(Reply):
    lag_seconds: float
    copied_at: str | None
    problem: str | None


class Status(ToolReply):
    """Counts cover only the live memories that the caller may read. `backup` is null without a bucket."""

    tenant: str
    agent: str | None
    user: str | None
    default_namespace: str
    namespaces: dict[str, NamespaceStatus]
    more_namespaces: int
    read_only: bool
    manages: bool
    total: int
    pending_embeddings: int
    backup: BackupLag | None
    verdict: Verdict
    next_step: str
    version: str


class LimitUse(Reply):
    name: Literal["memories", "bytes", "agents"]
    limit: int
    used: int


class QuotaUse(Reply):
    limits: list[LimitUse]


class Diagnosis(Reply):
    disk_free_bytes: int | None
    model: str
    model_problem: str | None
    accounts_problem: str | None


class IntegrityRequest(Arguments):
    after: Label = ""


class Integrity(Reply):
    """`problems` is by tenant name. Pass `next_after` as `after` to check the remaining vaults."""

    checked: int
    problems: dict[str, str]
    next_after: str | None
