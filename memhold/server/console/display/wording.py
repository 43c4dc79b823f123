"""Times, amounts and the use cases' messages, as a person reads them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, time, tzinfo
from itertools import groupby

from markupsafe import Markup

from memhold.clock import DAY, to_datetime
from memhold.schemas.memories import MemoryHeading

_SPANS = (("day", DAY), ("hour", 3600), ("minute", 60))
_RELATIVE_FOR = 14 * DAY
_SENTENCE_END = re.compile(r"(?<=[.?])\s+")
_FOR_AGENTS = re.compile(r"\b(?:memory|profile)_[a-z]+|\b\w+=(?:true|\d)")


@dataclass(frozen=True)
class Calendar:
    """Spells the ISO times of results, in the team's time zone."""

    now: float
    zone: tzinfo

    def when(self, moment: str) -> Markup:
        """Relative while that is the easier to read. The exact time is in the tooltip."""
        tag = Markup('<time datetime="{}" title="{}">{}</time>')
        return tag.format(moment, self.exact(moment), self.relative(moment))

    def relative(self, moment: str) -> str:
        ahead = datetime.fromisoformat(moment).timestamp() - self.now
        if abs(ahead) >= _RELATIVE_FOR or self._is_date(moment):
            return self.date(moment)
        for unit, seconds in _SPANS:
            if abs(ahead) >= seconds:
                amount = counted(round(abs(ahead) / seconds), unit)
                return f"in {amount}" if ahead > 0 else f"{amount} ago"
        return "just now"

    def date(self, moment: str) -> str:
        local = self._local(moment)
        return f"{local.day} {local:%b} {local.year}"

    def exact(self, moment: str) -> str:
        if self._is_date(moment):
            return self.date(moment)
        return f"{self.date(moment)}, {self._local(moment):%H:%M %Z}"

    def day(self, moment: str) -> str:
        """A heading in a timeline."""
        local = self._local(moment)
        back = (to_datetime(self.now).astimezone(self.zone).date() - local.date()).days
        return {0: "Today", 1: "Yesterday"}.get(back, f"{local:%A}, {self.date(moment)}")

    def by_day(self, entries: Iterable[MemoryHeading]) -> list[tuple[str, list[MemoryHeading]]]:
        return [(day, list(same)) for day, same in groupby(entries, lambda entry: self.day(entry.occurred_at))]

    def _is_date(self, moment: str) -> bool:
        """A date that was given with no time is stored as the start of that day."""
        return self._local(moment).time() == time()

    def _local(self, moment: str) -> datetime:
        return datetime.fromisoformat(moment).astimezone(self.zone)


def counted(number: int, noun: str) -> str:
    plural = re.sub("(?<![aeiou])y$", "ie", noun) + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def size(number: float) -> str:
    for unit in ("bytes", "kB", "MB"):
        if number < 1000:
            return f"{number:.3g} {unit}"
        number /= 1000
    return f"{number:,.1f} GB"


def message(text: str) -> Markup:
    """Without the sentences that tell an agent which tool to call next: a page offers its own next step."""
    first, *rest = _SENTENCE_END.split(text)
    kept = " ".join([first, *(sentence for sentence in rest if not _FOR_AGENTS.search(sentence))])
    parts = re.split(r"`([^`]+)`", kept)
    return Markup().join(Markup("<code>{}</code>").format(part) if k % 2 else part for k, part in enumerate(parts))
