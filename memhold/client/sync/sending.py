"""Reads the files that changed and sends them, a few at a time. Decision records go last, successors first."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from memhold.client.importing.documents import Document, DocumentReader
from memhold.client.importing.entries import Failed
from memhold.client.sync import links
from memhold.client.sync.folder import Folder, fingerprint
from memhold.client.sync.mirror import Mirror
from memhold.client.sync.plan import Plan
from memhold.client.sync.summary import Summary
from memhold.schemas.sync import PartOutcome
from memhold.text.secrets import redact

REQUEST_BYTES = 512 * 1024
REQUEST_PARTS = 200
_LONGEST_SECRET = 8000


class _Record(NamedTuple):
    """What a document says of its own standing and of others'."""

    retired: bool
    superseded_by: list[str]
    supersedes: list[str]


class Sender:
    """`progress` is told how many of the changed files are done. A dry run reads them and sends nothing."""

    def __init__(
        self,
        folder: Folder,
        mirror: Mirror,
        plan: Plan,
        link: str | None,
        summary: Summary,
        progress: Callable[[int, int], None],
    ) -> None:
        self._folder, self._mirror, self._plan, self._link = folder, mirror, plan, link
        self._summary, self._progress = summary, progress
        self._reader = DocumentReader(folder.root, folder.documents.values())
        self._paths = {spelling: path for path, spelling in folder.documents.items()}
        self._dates = folder.git.last_changed([folder.documents[path] for path in plan.changed]) if folder.git else {}
        self._waiting: list[dict[str, Any]] = []
        self._waiting_bytes = 0
        self._done = 0

    def run(self) -> None:
        plan, held = self._plan, self._mirror.files
        records: dict[str, _Record] = {}
        with self._reader:
            for path in plan.changed:
                if document := self._read(path):
                    if document.content_type == "decision" or document.supersedes or document.superseded_by:
                        records[path] = self._record(document)
                        continue
                    self._send(path, document, None)
                self._advance()
            left = (held[path] for path in (*plan.gone, *plan.moves.values(), *plan.changed) if path in held)
            if records or self._mirror.is_unfinished or any(one.standing for one in left):
                self._send_records(records)
            self._flush()

    def _send_records(self, records: dict[str, _Record]) -> None:
        """One record can retire another that has not changed, so all are read, and those that differ are sent."""
        changed, held = set(records), self._mirror.files
        for path in self._plan.unchanged:
            if held[path].standing and path in self._plan.digests and (document := self._read(path)):
                records[path] = self._record(document)
        absent = {*self._plan.gone, *self._summary.skipped, *self._summary.failures}
        successors = _successors(records, self._plan.digests.keys() - absent)
        if git := self._folder.git:
            self._dates |= git.last_changed(
                [self._folder.documents[path] for path in {*records, *successors} - changed]
            )
        for path in _successors_first([*records, *successors], successors):
            retired = path in records and records[path].retired
            standing = fingerprint(str(retired), successors.get(path, ""))
            if (path in changed or path not in held or held[path].standing != standing) and (read := self._read(path)):
                self._send(path, read, standing, successors.get(path))
            if path in changed:
                self._advance()

    def _record(self, document: Document) -> _Record:
        newer, older = (
            [self._paths[name] for name in names if name in self._paths]
            for names in (document.superseded_by, document.supersedes)
        )
        return _Record(document.retired, newer, older)

    def _read(self, path: str) -> Document | None:
        """A file that cannot be read keeps the memory that it has. One that holds no document loses it."""
        try:
            found = self._reader.read(self._folder.documents[path])
        except OSError as error:
            found = Failed(path, f"cannot be read ({error.strerror})")
        if isinstance(found, Document):
            return found
        if isinstance(found, Failed):
            self._fail(path, _for_sync(found.reason))
        else:
            self._summary.skipped.append(path)
            self._plan.gone += [old for old in (path, self._plan.moves.get(path)) if old in self._mirror.files and old]
        return None

    def _send(self, path: str, document: Document, standing: str | None, successor: str | None = None) -> None:
        moved_from = self._plan.moves.get(path)
        self._summary.warnings += [f"{path}: {_for_sync(notice)}" for notice in document.notices]
        if self._summary.dry_run:
            self._summary.files[path] = "moved" if moved_from else "updated" if path in self._mirror.files else "added"
            return
        shared = {
            "path": path,
            "parts": len(document.parts),
            "digest": self._plan.digests[path],
            "standing": standing,
            "moved_from": moved_from,
            "content_type": document.content_type,
            "tags": document.tags,
            "url": links.to_file(self._link, path),
            "occurred_at": document.occurred_at,
            "modified_at": self._modified_at(self._folder.documents[path]),
            "retired": document.retired,
            "superseded_by": successor,
        }
        status = {"status": "superseded"} if successor else {}
        texts = _with_secrets_whole([part.content for part in document.parts])
        for number, (part, text) in enumerate(zip(document.parts, texts, strict=True), 1):
            sent = shared | {"part": number, "title": part.title, "content": text, "metadata": part.metadata | status}
            self._waiting.append(sent)
            self._waiting_bytes += len(json.dumps(sent))
            if self._waiting_bytes >= REQUEST_BYTES or len(self._waiting) >= REQUEST_PARTS:
                self._flush()

    def _modified_at(self, spelling: str) -> float | None:
        git = self._folder.git
        if git and spelling not in git.uncommitted:
            return self._dates.get(spelling)
        with suppress(OSError):
            return (self._folder.root / spelling).stat().st_mtime
        return None

    def _flush(self) -> None:
        sent, self._waiting, self._waiting_bytes = self._waiting, [], 0
        for part, outcome in zip(sent, self._mirror.put(sent) if sent else [], strict=True):
            self._tally(part["path"], outcome)

    def _tally(self, path: str, outcome: PartOutcome) -> None:
        summary = self._summary
        if outcome.status == "failed":
            self._fail(path, " ".join(outcome.messages))
        elif path not in summary.failures:
            summary.warnings += [f"{path}: {message}" for message in outcome.messages]
            # A file that has grown by a part was updated, whatever became of that part.
            status = "updated" if outcome.status == "added" and path in self._mirror.files else outcome.status
            if summary.files.get(path, "unchanged") == "unchanged":
                summary.files[path] = status

    def _fail(self, path: str, reason: str) -> None:
        self._summary.failures[path] = reason
        self._summary.files.pop(path, None)

    def _advance(self) -> None:
        self._done += 1
        self._progress(self._done, len(self._plan.changed))


def _for_sync(message: str) -> str:
    """The readers advise flags of `import`. Here the file has to change, so that everyone's sync reads it alike."""
    message = re.sub(r"; [^;]*--encoding$", "; save it as UTF-8", message)
    return re.sub(r"; add --date-order.*", "; write it as 2026-01-31", message)


def _successors(records: dict[str, _Record], present: set[str]) -> dict[str, str]:
    """A record's own word counts before another's claim. One that would close a circle is passed over."""
    claims = [(path, newer) for path, record in sorted(records.items()) for newer in record.superseded_by]
    claims += [(older, path) for path, record in sorted(records.items()) for older in record.supersedes]
    successors: dict[str, str] = {}
    for older, newer in claims:
        if older in present and newer in present and older not in successors and older not in _chain(newer, successors):
            successors[older] = newer
    return successors


def _chain(path: str, successors: dict[str, str]) -> list[str]:
    chain = [path]
    while chain[-1] in successors:
        chain.append(successors[chain[-1]])
    return chain


def _successors_first(paths: list[str], successors: dict[str, str]) -> list[str]:
    return sorted(set(paths), key=lambda path: (len(_chain(path, successors)), path))


def _with_secrets_whole(texts: list[str]) -> list[str]:
    """The server redacts each part alone, so a cut through a secret, such as a private key, is moved before it."""
    for first, second in pairwise(range(len(texts))):
        cut = texts[first].rfind("\n", 0, -_LONGEST_SECRET) + 1
        end, start = texts[first][cut:], texts[second][:_LONGEST_SECRET]
        if cut and redact(f"{end}\n{start}").text != f"{redact(end).text}\n{redact(start).text}":
            texts[first], texts[second] = texts[first][:cut], f"{end}\n{texts[second]}"
    return texts
