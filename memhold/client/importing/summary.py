"""What an import did."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from memhold.client.importing.entries import Failed, Skipped
from memhold.schemas.importing import Previewed

# Of each reason to skip and each notice, this many places are kept as examples.
EXAMPLES = 3


@dataclass
class Tally:
    """Messages, each with its count and first places."""

    counts: Counter[str] = field(default_factory=Counter)
    places: dict[str, list[str]] = field(default_factory=dict)

    def add(self, message: str, place: str = "", count: int = 1) -> None:
        self.counts[message] += count
        places = self.places.setdefault(message, [])
        if place and len(places) < EXAMPLES:
            places.append(place)

    def as_json(self) -> list[dict[str, Any]]:
        return [{"message": text, "count": count, "places": self.places[text]} for text, count in self.counts.items()]


@dataclass
class Summary:
    dry_run: bool = False
    import_id: str | None = None
    formats: list[str] = field(default_factory=list)
    imported: int = 0
    duplicates: int = 0
    links: int = 0
    resumed_after: int = 0
    namespaces: Counter[str] = field(default_factory=Counter)
    skips: Tally = field(default_factory=Tally)
    failures: list[Failed] = field(default_factory=list)
    warnings: Tally = field(default_factory=Tally)
    left_out: Counter[str] = field(default_factory=Counter)
    # The first memories of a dry run, each with its place.
    preview: list[tuple[str, Previewed]] = field(default_factory=list)

    @property
    def found_nothing(self) -> bool:
        return not (self.imported or self.duplicates or self.failures)

    def skip(self, skipped: Skipped) -> None:
        self.skips.add(skipped.reason, skipped.place)

    def as_json(self) -> dict[str, Any]:
        preview = [{"place": place} | shown.model_dump(mode="json", exclude={"index"}) for place, shown in self.preview]
        return {
            "format": self.formats[0] if self.formats else None,
            "imported": self.imported,
            "duplicates": self.duplicates,
            "skipped": self.skips.counts.total(),
            "failed": len(self.failures),
            "formats": self.formats,
            "links": self.links,
            "namespaces": self.namespaces,
            "import_id": self.import_id,
            "dry_run": self.dry_run,
            "resumed_after": self.resumed_after,
            "failures": [{"place": failure.place, "reason": failure.reason} for failure in self.failures],
            "skips": self.skips.as_json(),
            "left_out": self.left_out,
            "warnings": self.warnings.as_json(),
        } | ({"preview": preview} if self.dry_run else {})
