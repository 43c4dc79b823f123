from dataclasses import dataclass

from memhold.clock import Clock
from memhold.storage.interface import Store


@dataclass(frozen=True)
class Context:
    """What the use cases on accounts work with."""

    store: Store
    clock: Clock
