"""What a sync did, or would do."""

from dataclasses import dataclass, field
from typing import Any

from memhold.schemas.sync import Counts

CHANGES = ("added", "updated", "moved", "removed")


@dataclass
class Summary:
    """`files` has what became of each path. `marked` has the notes whose mark is new, and `stale` counts all."""

    namespace: str
    dry_run: bool
    files: dict[str, str] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    marked: dict[int, str] = field(default_factory=dict)
    stale: int = 0
    cleared: int = 0
    warnings: list[str] = field(default_factory=list)
    commit: str | None = None
    batch: str | None = None

    @property
    def counts(self) -> Counts:
        outcomes = list(self.files.values())
        return Counts(**{name: outcomes.count(name) for name in Counts.model_fields})

    def as_json(self) -> dict[str, Any]:
        return self.counts.model_dump() | {
            "stale": self.stale,
            "marked": [{"id": number, "stale": reason} for number, reason in self.marked.items()],
            "cleared": self.cleared,
            "skipped": len(self.skipped),
            "failed": len(self.failures),
            "failures": [{"path": path, "reason": reason} for path, reason in self.failures.items()],
            "namespace": self.namespace,
            "commit": self.commit,
            "batch": self.batch,
            "dry_run": self.dry_run,
            "warnings": self.warnings,
        }
