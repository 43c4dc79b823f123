"""Names of snapshots and segments. A name says where its object belongs, so a listing is enough to plan a restore.

    db/NAME/snapshots/EPOCH-NUMBER-TOKEN-MILLISECONDS
    db/NAME/log/EPOCH-NUMBER-TOKEN-MILLISECONDS-PARENT

NUMBER, TOKEN and the time are those of the last commit inside, and PARENT is the token of the commit before the first.
Every server start has a higher EPOCH, so two servers never write one name, and the newer one's objects sort last.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memhold.storage.sqlite.outbox import Commit

_TOKEN = "([0-9a-f]{12})"
_KEY = re.compile(rf"db/([^/]+)/(snapshots|log)/(\d{{8}})-(\d{{12}})-{_TOKEN}-(0|[1-9]\d{{0,14}})(?:-{_TOKEN})?", re.A)


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    epoch: int
    number: int
    token: str
    at: float
    parent: str | None = None  # a snapshot has none

    @classmethod
    def ending_with(cls, commit: Commit, name: str, epoch: int, parent: str | None = None) -> "Entry":
        return cls(name, epoch, commit.number, commit.token, max(round(commit.at * 1000), 0) / 1000, parent)

    @classmethod
    def parse(cls, key: str | None) -> "Entry | None":
        match = _KEY.fullmatch(key) if isinstance(key, str) else None
        if match is None or (match[2] == "log") != bool(match[7]):
            return None
        return cls(match[1], int(match[3]), int(match[4]), match[5], int(match[6]) / 1000, match[7])

    @property
    def is_snapshot(self) -> bool:
        return self.parent is None

    @property
    def place(self) -> str:
        """Sorts as history runs."""
        return f"{self.epoch:08}-{self.number:012}"

    @property
    def key(self) -> str:
        stem = f"{self.place}-{self.token}-{round(self.at * 1000)}"
        return f"db/{self.name}/snapshots/{stem}" if self.is_snapshot else f"db/{self.name}/log/{stem}-{self.parent}"

    def part_key(self, upload: str, index: int) -> str:
        return f"db/{self.name}/parts/{self.place}-{upload}-{index:05}"


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (entry.place, entry.is_snapshot))


def lineage(entries: Sequence[Entry]) -> list[Entry]:
    """`entries`, which are in order, without the uploads that a retry or a fenced server abandoned."""
    tokens = {entry.token for entry in entries}
    kept: list[Entry] = []
    for entry in reversed(entries):
        parent = kept[-1].parent if kept else None
        if parent not in tokens or entry.token == parent:
            kept.append(entry)
    return kept[::-1]


def chain_to(end: Entry, entries: Iterable[Entry]) -> list[Entry]:
    """The shortest run of entries that leads to `end`. It starts with a snapshot unless something is missing.

    Following parents passes over uploads that were abandoned, by a retry or by a fenced server.
    """
    by_token = {entry.token: entry for entry in sorted(entries, key=lambda entry: (entry.is_snapshot, entry.place))}
    chain = [by_token.get(end.token, end)]
    while (parent := by_token.get(chain[-1].parent or "")) and parent.number < chain[-1].number:
        chain.append(parent)
    return chain[::-1]
