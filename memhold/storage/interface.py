"""What a back end provides. Queries are written once, against `Tx`, in SQL that both dialects accept."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal, Protocol

Dialect = Literal["sqlite", "postgres"]
Row = tuple[Any, ...]

_ROWS_A_STATEMENT = 250


def placeholders(values: Collection[object]) -> str:
    """The inside of `IN (...)` for these values. With none, it matches no row."""
    return ",".join("?" * len(values)) or "NULL"


def padded(ids: Sequence[int]) -> list[int]:
    """For `IN (...)`: the last is repeated up to a power of two, so that a few prepared statements serve any count."""
    return [*ids, *list(ids[-1:]) * ((1 << (len(ids) - 1).bit_length()) - len(ids))]


class Tx(ABC):
    """One transaction. Parameters are `?`; flags are stored as 0 and 1. A failure raises `Unavailable`."""

    dialect: Dialect

    def __init__(self) -> None:
        self.callbacks: list[Callable[[], None]] = []

    @abstractmethod
    def rows(self, sql: str, *parameters: Any) -> list[Row]: ...

    @abstractmethod
    def execute(self, sql: str, *parameters: Any) -> int:
        """Returns how many rows the statement changed."""

    @abstractmethod
    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    def row(self, sql: str, *parameters: Any) -> Row | None:
        rows = self.rows(sql, *parameters)
        return rows[0] if rows else None

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        row = self.row(sql, *parameters)
        return row[0] if row else None

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def insert(self, table: str, values: Mapping[str, Any]) -> None:
        self.execute(f"INSERT INTO {table} ({','.join(values)}) VALUES ({placeholders(values)})", *values.values())

    def insert_many(self, table: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
        """Many rows to a statement, because SQLite writes out the keyword index after each one that touches it."""
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            part = rows[start : start + _ROWS_A_STATEMENT]
            values = ",".join([f"({placeholders(part[0])})"] * len(part))
            self.execute(f"INSERT INTO {table} ({columns}) VALUES {values}", *chain.from_iterable(part))

    def update(self, table: str, key: Mapping[str, Any], values: Mapping[str, Any]) -> int:
        assignments = ",".join(f"{name} = ?" for name in values)
        condition = " AND ".join(f"{name} = ?" for name in key)
        return self.execute(f"UPDATE {table} SET {assignments} WHERE {condition}", *values.values(), *key.values())

    def upsert(self, table: str, key: Mapping[str, Any], values: Mapping[str, Any]) -> None:
        """Use this and not `ON CONFLICT`, whose target differs between the back ends."""
        if not self.update(table, key, values or key):
            self.insert(table, {**key, **values})

    def after_commit(self, callback: Callable[[], None]) -> None:
        """Runs once the write is durable, and never after a rollback."""
        self.callbacks.append(callback)


@dataclass(frozen=True, slots=True)
class CopyState:
    """How far a database's copy in the bucket is behind it. `problem` names no bucket, so any caller may see it."""

    lag_seconds: float
    copied_at: float | None
    problem: str | None = None

    @property
    def behind(self) -> bool:
        """Whether to warn. A healthy copy is a second or two behind."""
        return self.problem is not None or self.lag_seconds > 10


class Database(Protocol):
    """The accounts database or one vault. Calls block, so make them off the event loop."""

    @property
    def generation(self) -> int:
        """Changes when a restore replaces the contents. A cache of another generation is void."""

    def read(self) -> AbstractContextManager[Tx]:
        """One consistent view, which holds every write acknowledged before it began."""

    def write(self, *, lazy: bool = False) -> AbstractContextManager[Tx]:
        """Writers take turns. The change is on disk when the block ends, and undone if it raises.

        `lazy` is for the bookkeeping of reads (use counts, last use): it may be lost in a power cut, and does not
        by itself cause an upload. A vault's write may contain one on the accounts, never the other way round.
        """

    def await_copy(self) -> str | None:
        """Waits until what is committed has left this machine. Returns a warning if that did not happen."""

    def copy_state(self) -> CopyState | None:
        """None if memhold keeps no copy of it. Does no I/O."""

    def scrub(self) -> None:
        """Removes what deleted rows left behind in logs and free pages."""


NOT_FETCHED = "not fetched"


class Store(Protocol):
    @property
    def accounts(self) -> Database: ...

    def vault(self, tenant_id: str) -> Database:
        """Cheap. A vault that should exist and cannot be opened is an error on use, never an empty vault."""

    def create_vault(self, tenant_id: str) -> None: ...

    def delete_vault(self, tenant_id: str) -> None: ...

    def fingerprint(self, tenant_id: str) -> str | None:
        """Stays the same for as long as the vault does, and opens nothing. None if that cannot be told.

        It is `NOT_FETCHED` for a vault that nobody has used since the disk was lost.
        """

    def claim(self, job: str) -> AbstractContextManager[bool]:
        """True unless another node is at this job. The claim ends with the block or with the node, so keep it short."""

    def unembedded(self) -> list[str]:
        """Tenants with new passages that another node may have left without vectors."""

    def fault(self) -> str | None:
        """Why the store as a whole cannot take writes now, if it cannot. Holds no tenant's data."""

    def has_room(self) -> bool:
        """False once what space is left must be kept for changes to accounts, and for deleting."""

    def close(self) -> None: ...
