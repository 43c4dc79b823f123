"""Requests and replies of the backup routes and commands."""

from typing import Annotated, Generic, Literal, TypeVar

from pydantic import Field

from memhold.schemas.accounts import InTenant
from memhold.schemas.base import Arguments, Omitted, Reply

Outcome = TypeVar("Outcome", bound=Reply)


class Progress(Reply):
    """Counted in databases: the accounts, and one vault for each tenant."""

    done: int
    total: int


class BackupEvent(Reply, Generic[Outcome]):
    """One line of a long job's reply: `progress` every few seconds, and then one `result` or one `error`."""

    progress: Omitted[Progress] = None
    data: Omitted[str] = None  # beside `progress`: the next piece of a backup file, in base64
    result: Omitted[Outcome] = None
    error: Omitted[str] = None
    message: Omitted[str] = None
    object: Omitted[str] = None  # beside `error`: the bucket's object that is at fault


class CopyStatus(Reply):
    name: str
    lag_seconds: float
    copied_at: str | None
    problem: str | None


class NoBucketStatus(Reply):
    """memhold makes no continuous copy of this server's data."""

    mode: Literal["local", "postgres"]
    ok: bool = True
    advice: str
    set_aside: list[str]


class BucketStatus(Reply):
    mode: Literal["bucket"] = "bucket"
    ok: bool
    fenced: bool
    problem: str | None
    lag_seconds: float
    copied_at: str | None
    retention_days: float
    behind: int
    databases: list[CopyStatus]
    set_aside: list[str]


BackupStatus = NoBucketStatus | BucketStatus


class DatabaseOutcome(Reply):
    """A job's outcome for one database. A subclass's fields are absent if a problem stopped the job."""

    name: str
    problems: list[str] = Field(default_factory=list)


Database = TypeVar("Database", bound=DatabaseOutcome)


class Outcomes(Reply, Generic[Database]):
    ok: bool
    databases: list[Database]


class Snapshot(Reply):
    at: str
    bytes: int


class HeldCopies(DatabaseOutcome):
    earliest: str | None = None
    latest: str | None = None
    snapshots: Omitted[list[Snapshot]] = None
    objects: Omitted[int] = None
    bytes: Omitted[int] = None


class VerifiedCopy(DatabaseOutcome):
    objects: Omitted[int] = None
    rows: Omitted[int] = None


class PurgedCopy(DatabaseOutcome):
    deleted: Omitted[int] = None


class Purged(Outcomes[PurgedCopy]):
    deleted_tenants: int


class RewindRequest(InTenant):
    at: Annotated[str, Field(max_length=64, description="An ISO 8601 time, or a time ago such as 2h.")]


class Rewound(Reply):
    tenant: str
    at: str
    memories: int
    undo_at: str | None
    warnings: list[str]


class SaveFileRequest(Arguments):
    encrypt: Annotated[bool, Field(description="Encrypt the file with the server's MEMHOLD_BACKUP_KEY.")] = False


class SavedFile(Reply):
    """`tenants` counts those in the file, and `failed` names those that had to be left out."""

    ok: bool = True
    tenants: int
    encrypted: bool = False
    failed: list[DatabaseOutcome] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)


class VerifiedVault(DatabaseOutcome):
    memories: Omitted[int] = None


class VerifiedFile(Outcomes[VerifiedVault]):
    at: str


class RestoredDatabase(Reply):
    name: str
    as_of: str | None
    damage: str | None


class Restored(Reply):
    """`at` is a backup file's time, and `databases` lists what came from a bucket."""

    ok: bool = True
    data: str
    tenants: int
    at: Omitted[str] = None
    databases: Omitted[list[RestoredDatabase]] = None
    warnings: list[str]


class Migrated(Reply):
    """What `memhold migrate` copied, and the steps that the operator takes next."""

    to: Literal["sqlite", "postgres"]
    data: str
    tenants: int
    memories: int
    rows: int
    verified: bool
    next: list[str]
