"""Which buttons a person is shown. The use cases decide for themselves: this only leaves out what they would refuse."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memhold.auth.access import Access, Level
from memhold.schemas.memories import MemoryHeading


@dataclass(frozen=True)
class Rights:
    access: Access

    def write(self, namespace: str) -> bool:
        return self.access.level(namespace) >= Level.WRITE

    def propose(self, namespace: str) -> bool:
        return self.access.level(namespace) >= Level.PROPOSE

    def private(self, namespace: str) -> bool:
        return self.access.is_private(namespace)

    def write_any(self, memories: Iterable[MemoryHeading]) -> bool:
        return any(self.write(memory.namespace) for memory in memories)

    def keep(self, kept: MemoryHeading, among: Sequence[MemoryHeading]) -> bool:
        """A memory that mirrors a file neither supersedes nor is superseded."""
        return all(
            self.propose(other.namespace) and not (other.namespace == kept.namespace and (other.path or kept.path))
            for other in among
            if other.id != kept.id
        )

    def share(self, kept: MemoryHeading, other: MemoryHeading) -> bool:
        """Whether a private memory can take the place of one of the team's."""
        crosses = self.private(kept.namespace) and not self.private(other.namespace)
        return (
            crosses and self.write(kept.namespace) and self.propose(other.namespace) and not (kept.path or other.path)
        )

    def dismiss(self, memories: Sequence[MemoryHeading]) -> bool:
        writable = [memory for memory in memories if self.write(memory.namespace)]
        return len(writable) == len(memories) or any(self.private(memory.namespace) for memory in writable)
