"""Opens the store that the settings ask for."""

from memhold.clock import Clock
from memhold.server.settings import Settings
from memhold.storage.interface import Store
from memhold.storage.sqlite.store import SqliteStore


def open_store(settings: Settings, clock: Clock) -> Store:
    return SqliteStore(settings.data)
