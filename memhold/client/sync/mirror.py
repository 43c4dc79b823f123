"""The server as a sync speaks to it. Every call can safely be repeated."""

import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from memhold.client.retrying import Post
from memhold.schemas.sync import (
    MOST_AT_ONCE,
    MOST_SKIPPED,
    Check,
    CitingNote,
    CitingNotes,
    Counts,
    HeldPart,
    Manifest,
    PartOutcome,
    PartsReply,
    Source,
    SyncId,
)


class Held(NamedTuple):
    """The digest is empty unless the mirror holds every part of one version of the file."""

    digest: str
    standing: str | None


class Mirror:
    """One namespace, as it was when this was made. Call `begin` before any change."""

    def __init__(self, post: Post, namespace: str) -> None:
        self._post, self.namespace = post, namespace
        first = page = Manifest.model_validate(self._call("manifest"))
        parts: dict[str, list[HeldPart]] = defaultdict(list)
        while True:
            for part in page.parts:
                parts[part.path].append(part)
            if page.next is None:
                break
            page = Manifest.model_validate(self._call("manifest", after=page.next))
        self.files = {path: _held(found) for path, found in parts.items()}
        self.syncs, self.skipped = first.syncs, set(first.skipped)
        self.last = self.syncs[0].source if self.syncs else None
        self.is_unfinished = bool(self.syncs) and self.syncs[0].counts is None
        self.batch: str | None = None
        self._follows, self._lease = first.lease, secrets.token_hex(12)

    def begin(self, source: Source) -> None:
        if self.batch is None:
            reply = self._step("begin", source=source.model_dump(mode="json"), follows=self._follows)
            self.batch = SyncId.model_validate(reply).batch

    def put(self, parts: Sequence[dict[str, Any]]) -> list[PartOutcome]:
        return PartsReply.model_validate(self._step("parts", parts=parts)).outcomes

    def remove(self, paths: Sequence[str]) -> None:
        for start in range(0, len(paths), MOST_AT_ONCE):
            self._step("remove", paths=paths[start : start + MOST_AT_ONCE])

    def notes(self) -> Iterator[CitingNote]:
        after: int | None = 0
        while after is not None:
            page = CitingNotes.model_validate(self._call("notes", after=after))
            yield from page.notes
            after = page.next

    def record(self, checks: Sequence[Check]) -> None:
        self._step("checks", checks=[check.model_dump(mode="json") for check in checks])

    def finish(self, counts: Counts, skipped: Sequence[str]) -> None:
        self._step("finish", counts=counts.model_dump(), skipped=skipped[:MOST_SKIPPED])

    def _step(self, name: str, **arguments: Any) -> dict[str, Any]:
        return self._call(name, lease=self._lease, **arguments)

    def _call(self, name: str, **arguments: Any) -> dict[str, Any]:
        return self._post(f"/sync/{name}", {"namespace": self.namespace, **arguments})


def _held(parts: list[HeldPart]) -> Held:
    first = parts[0]
    whole = len(parts) == first.parts and (first.parts == 1 or all(part == first for part in parts))
    return Held(first.digest if whole else "", first.standing)
