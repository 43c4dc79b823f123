"""What the opener and the upkeep ask of the replicated store that owns them."""

import threading
from collections import Counter
from pathlib import Path
from typing import Protocol

from memhold.clock import Clock
from memhold.storage.accounts.erasures import Erasures
from memhold.storage.interface import CopyState, Database
from memhold.storage.replica.bucket import Bucket
from memhold.storage.replica.shipper import Shipper
from memhold.storage.replica.state_cache import StateCache
from memhold.storage.replica.upload import Upload
from memhold.storage.sqlite.connection import Damaged
from memhold.storage.sqlite.file import SqliteFile
from memhold.storage.sqlite.folder import DataFolder
from memhold.storage.sqlite.open_files import OpenFiles
from memhold.storage.sqlite.outbox import State


class Replicated(Protocol):
    """Implemented by `ReplicatedStore`. A `name` is a tenant's id, or `accounts`."""

    accounts: Database
    accounts_at_start: State | None
    bucket: Bucket
    clock: Clock
    files: OpenFiles
    folder: DataFolder
    generations: Counter[str]
    shipper: Shipper
    state_cache: StateCache
    states: dict[str, State]

    def path(self, name: str) -> Path: ...

    def hold_lease(self) -> None: ...

    def history_lock(self, name: str) -> threading.RLock: ...

    def upload(self, name: str, opened: SqliteFile | None = None) -> Upload: ...

    def ship(self, name: str) -> None: ...

    def note_state(self, name: str, state: State, waiting_since: float | None) -> None: ...

    def copy_state(self, name: str) -> CopyState: ...

    def mend(self, name: str) -> Damaged: ...

    def recorded_erasures(self, name: str) -> Erasures: ...

    def scrub_set_aside(self, name: str) -> None: ...

    def delete_vault(self, tenant_id: str) -> None: ...
