"""Checks one note against the checkout.

A quote counts only once it has been seen in a cited file, when the note was written or at a later sync, so a note's
other words flag nothing. What was seen is kept on the server as hashes, so any checkout can do the next check.
"""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from memhold.client.sync import quotes
from memhold.client.sync.folder import fingerprint
from memhold.client.sync.quotes import Kind, Quote
from memhold.client.sync.tree import UNCOMMITTED, Tree
from memhold.schemas.fields import MOST_FILES, PATH_LENGTH
from memhold.schemas.sync import MOST_QUOTES, Check, Citation, CitingNote, Findings, SyncView
from memhold.text.citations import possible_paths
from memhold.text.paths import normalise
from memhold.text.quoting import shorten

_VERSIONS_SEARCHED = 30
_QUOTES_NAMED = 3


class NoteCheck:
    """`syncs` are the mirror's earlier ones, newest first."""

    def __init__(self, note: CitingNote, tree: Tree, syncs: Sequence[SyncView]) -> None:
        self._note, self._tree, self._syncs = note, tree, syncs
        self._wording = fingerprint(note.text)
        self._is_new = note.findings is None or note.findings.wording != self._wording
        self._known = note.findings.citations if note.findings else ()
        self._mentions = [path for path in possible_paths(note.text) if _is_storable(path.rstrip("/"))][:MOST_FILES]
        self._quotes: list[Quote] = []
        self._deleted_by: dict[str, str | None] = {}

    def run(self) -> Check | None:
        """None if there is nothing new to record."""
        note, before = self._note, self._citations()
        if not (before or note.findings or note.in_project):
            return None
        written = [citation.written for citation in before]
        names = {citation.path.rpartition("/")[2] for citation in before}
        cited = [path for path in self._mentions if path.rstrip("/") in written or path.rpartition("/")[2] in names]
        self._quotes = quotes.quotes_in(note.text, cited) if before else []
        after = [self._look(citation) for citation in before]
        findings = Findings(wording=self._wording, citations=tuple(after))
        files, stale = self._files(before, after), self._reason(after)
        if (findings, files, stale) == (note.findings, tuple(note.files), note.stale):
            return None
        return Check(id=note.id, revision=note.revision, files=files, stale=stale, findings=findings)

    def _citations(self) -> list[Citation]:
        """Each file that the note cites, as it was last seen. What someone has vouched for since is forgotten."""
        note, known = self._note, self._known
        added = {citation.path for citation in known if citation.added}
        wanted = [(path, False) for path in note.files if path not in added]
        wanted += [(mention, True) for mention in self._mentions if note.in_project]
        found: dict[str, Citation] = {}
        for written, mentioned in wanted:
            citation = next((one for one in known if written.rstrip("/") in (one.written, one.path)), None)
            if citation and note.settled:
                citation = None if citation.gone else citation.model_copy(update={"lost": ()})
            else:
                citation = citation or self._first_sight(written, mentioned)
            if citation and citation.path not in found:
                found[citation.path] = citation.model_copy(update={"added": mentioned})
        return list(found.values())[:MOST_FILES]

    def _first_sight(self, written: str, mentioned: bool) -> Citation | None:
        """None for a path that names nothing in this repository, at least so far."""
        note, tree, git = self._note, self._tree, self._tree.git
        if mentioned:
            path = tree.names.meant_by(written)
            if path is None and self._is_new and self._baseline:
                path = tree.names_at(self._baseline).meant_by(written)
        elif written in tree.names:
            path = written
        elif git and self._is_new and written in git.deleted:
            # A project's new note that cites a deleted file was probably written in an older checkout.
            is_fresh = note.in_project and note.revision == 1
            path = written if is_fresh or (self._baseline and git.has(f"{self._baseline}:{written}")) else None
        else:
            path = None
        return Citation(written=written.rstrip("/"), path=path) if path and _is_storable(path) else None

    def _look(self, citation: Citation) -> Citation:
        tree, path = self._tree, citation.path
        if not tree.exists(path):
            moved, self._deleted_by[path] = tree.follow(path, citation.blob)
            if not (moved and _is_storable(moved)):
                return citation.model_copy(update={"gone": True})
            path = moved
        update: dict[str, object] = {"path": path, "blob": tree.blob(path), "gone": False}
        is_same = citation.blob is not None and citation.blob == update["blob"] and not self._is_new
        if is_same or not self._quotes or (text := tree.text(path)) is None:
            return citation.model_copy(update=update)
        now, seen = quotes.held_in(text, self._quotes), {*citation.held, *citation.lost}
        if self._is_new and self._baseline and not citation.lost:
            then = tree.text_at(self._baseline, citation.path) or ""
            seen |= {quote.id for quote in quotes.held_in(then, self._quotes)}
        before = [quote for quote in self._quotes if quote.id in seen]
        lost = quotes.departed(before, now)
        # A note that also quotes what has just arrived in the file, as in "a is now called b", tells of this change.
        if any(quote.id not in seen and quote.kind <= Kind.BESIDE_A_NAME for quote in _unseen(now, before)):
            lost = [quote for quote in lost if quote.id in citation.lost]
        return citation.model_copy(update=update | {"held": _ids(now), "lost": _ids(lost)})

    @cached_property
    def _baseline(self) -> str | None:
        """The commit that the note's author most likely saw."""
        note, git = self._note, self._tree.git
        if not (git and git.head):
            return None
        if note.commit and git.has(note.commit):
            return note.commit
        second = int(note.written_at)
        earlier = next((commit for commit in git.history if commit.at < second), None)
        for sync in self._syncs:
            at, commit = datetime.fromisoformat(sync.at).timestamp(), sync.source.commit
            if at <= note.written_at and commit:
                # A commit that was made between that sync and the note is nearer to what its author saw.
                return earlier.id if earlier and (earlier.at > at or not git.has(commit)) else commit
        first = git.history[-1]
        return earlier.id if earlier else first.id if first.at == second else None

    def _files(self, before: Sequence[Citation], after: Sequence[Citation]) -> tuple[str, ...]:
        """Renamed files under their new names, and the files that the text mentions, so that filters find the note."""
        moved = {name: new.path for old, new in zip(before, after, strict=True) for name in (old.written, old.path)}
        unmentioned = {one.path for one in self._known if one.added} - moved.keys()
        kept = [moved.get(path, path) for path in self._note.files if path not in unmentioned]
        added = [one.path for one in after if one.added and not one.gone and one.path in self._tree.names.files]
        return tuple(dict.fromkeys([*kept, *added]))[:MOST_FILES]

    def _reason(self, citations: Sequence[Citation]) -> str | None:
        stale, faults = self._note.stale, _faults(citations)
        # A mark that came through an export stays until someone clears it.
        if stale and faults == _faults(self._known) and (not faults or UNCOMMITTED not in stale):
            return stale
        reasons = [self._explain(citation) for citation in citations if citation.gone or citation.lost]
        return shorten("; ".join(reasons), 1000) or None

    def _explain(self, citation: Citation) -> str:
        tree, path = self._tree, citation.path
        if citation.gone:
            return f"{path} was deleted{tree.where(self._deleted_by[path])}"
        lost = [quote for quote in self._quotes if quote.id in citation.lost]
        names = [quote.text for quote in lost if quote.kind == Kind.NAME]
        # Once for each value, and not for one that went with its name.
        told = {quote.text: quote for quote in reversed(lost) if quote.beside not in names}
        shown = [shorten(quote.describe(), 80) for quote in reversed(told.values())][:_QUOTES_NAMED]
        return f"{', '.join(shown)} left {path}{tree.where(self._removed_by(path, lost))}"

    def _removed_by(self, path: str, lost: Sequence[Quote]) -> str | None:
        """The commit after the last one whose file held them. None if HEAD still does."""
        git = self._tree.git
        later = None
        for commit in git.changes_to(path, _VERSIONS_SEARCHED) if git and git.head else ():
            if len(quotes.held_in(self._tree.text_at(commit.id, path) or "", lost)) == len(lost):
                return later
            later = commit.id
        return later


def _unseen(now: Sequence[Quote], before: Sequence[Quote]) -> list[Quote]:
    """A value that the file held already is no news just because it now stands beside another name."""
    texts = {quote.text for quote in before}
    return [quote for quote in now if quote.text not in texts]


def _faults(citations: Sequence[Citation]) -> set[tuple[str, bool, tuple[str, ...]]]:
    return {(one.path, one.gone, one.lost) for one in citations if one.gone or one.lost}


def _ids(found: Sequence[Quote]) -> tuple[str, ...]:
    return tuple(quote.id for quote in found)[:MOST_QUOTES]


def _is_storable(path: str) -> bool:
    try:
        return normalise(path) == path and len(path) <= PATH_LENGTH
    except ValueError:
        return False
