"""Keeps count of what a bulk change takes and what it skips, and builds its reply."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from memhold.errors import Unavailable
from memhold.schemas.bulk import BulkReply, Choice, Example, Skipped

EXAMPLES = 10


@dataclass(frozen=True)
class Cutoff:
    """What a preview covered. Ids are needed beside the time, since an import keeps its memories' own times."""

    moment: float
    highest_id: int

    @staticmethod
    def of(request: Choice) -> "Cutoff | None":
        if not request.preview:
            return None
        milliseconds, highest_id = map(int, request.preview.split("-"))
        return Cutoff(milliseconds / 1000, highest_id)

    def __str__(self) -> str:
        return f"{round(self.moment * 1000)}-{self.highest_id}"


@dataclass
class Tally:
    action: str
    cutoff: Cutoff
    batch: str | None = None  # none in a preview
    namespaces: Counter[str] = field(default_factory=Counter)
    first_ids: list[int] = field(default_factory=list)
    skipped: dict[str, Skipped] = field(default_factory=dict)

    @property
    def count(self) -> int:
        return self.namespaces.total()

    def take(self, number: int, namespace: str) -> None:
        self.namespaces[namespace] += 1
        if len(self.first_ids) < EXAMPLES:
            self.first_ids.append(number)

    def skip(self, number: int, reason: str) -> None:
        if not (entry := self.skipped.get(reason)):
            entry = self.skipped[reason] = Skipped(reason=reason, count=0, ids=[])
        entry.count += 1
        if len(entry.ids) < EXAMPLES:
            entry.ids.append(number)

    @contextmanager
    def part(self) -> Iterator[None]:
        """Around one part's transaction. If that fails, the error says how far the change got."""
        done = self.count
        try:
            yield
        except Unavailable as error:
            if not done:
                raise
            raise Unavailable(
                f"It stopped after {done:,}, which stay changed and can be undone as the batch {self.batch}. "
                f"Run it again for the rest. The cause: {error.message.removeprefix('Nothing was changed: ')}",
                batch=self.batch,
            ) from error

    def reply(self, examples: Sequence[Example], warnings: Sequence[str]) -> BulkReply:
        return BulkReply(
            action=self.action,
            applied=self.batch is not None,
            batch=self.batch if self.count else None,
            preview=str(self.cutoff),
            count=self.count,
            namespaces=dict(self.namespaces.most_common()),
            examples=list(examples),
            skipped=list(self.skipped.values()),
            warnings=list(warnings),
        )
