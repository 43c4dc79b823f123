"""What hangs on one memory."""

from memhold.schemas.base import Arguments, Id, StoredTextReply
from memhold.schemas.memories import MemoryHeading


class StakesRequest(Arguments):
    id: Id


class Stakes(StoredTextReply):
    """`current` is the version that is in force in its place, and `corrected` are those that it is in force for."""

    memory: MemoryHeading
    own: bool
    erasable: bool
    current: MemoryHeading | None
    corrected: list[MemoryHeading]
