"""The parts of a primer that do not depend on the task."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from memhold.auth.principals import Principal
from memhold.engine.excerpts.excerpt import excerpt
from memhold.memory.briefing.primer_layout import Entry, Section
from memhold.memory.briefing.profile import own_first
from memhold.memory.core import views
from memhold.memory.core.visibility import reachable
from memhold.memory.team import board_views
from memhold.schemas.names import matches
from memhold.storage.interface import Tx
from memhold.storage.records import Memory, Selection
from memhold.storage.vault import listing, memories, syncs
from memhold.text.quoting import frame, quote, shorten

PROJECTS = "projects/"
PROJECT_TAG = "project:"
_CANDIDATES = 100
_RECENT = 5
# So many entries of a section get a search's excerpt, which finds a record's decision. Later ones seldom fit.
_EXCERPTED = 20
_DOCUMENTS = 6
_FILES = 3
_LENGTHS = (500, 160)
_HANDOFF_LENGTHS = (1600, 600, 200)


class Reader:
    """Reads for one caller. With a `focus`, that namespace comes first and other projects are left out.

    A private memory belongs to a project through its tag `project:NAME`.
    """

    def __init__(self, tx: Tx, principal: Principal, focus: str | None, now: float) -> None:
        self._tx, self._principal, self._now = tx, principal, now
        self._focus = None if focus == "*" else focus
        if self._focus:
            reachable(tx, principal, self._focus)  # refuses one that the caller may not read
        self._selection = Selection(namespaces=tuple(filter(self._covers, reachable(tx, principal))), now=now)

    def pinned(self) -> Section:
        return self._section("Pinned", self._newest(pinned=True), priority=0, per_turn=3)

    def preferences(self) -> Section:
        found = own_first(self._tx, self._principal, replace(self._selection, content_types=("preference",)))
        return self._section("Preferences", filter(self._is_relevant, found))

    def decisions(self) -> Section:
        return self._section("Decisions", self._newest(content_types=("decision",)), per_turn=2)

    def antipatterns(self) -> Section:
        return self._section("Avoid", self._newest(content_types=("antipattern",)))

    def fixes(self) -> Section:
        found = [*self._newest(tags=("fix",)), *self._newest(tags=("correction",))]
        return self._section("Fixes and corrections", self._ranked(found))

    def handoffs(self, count: int, priority: int) -> Section:
        found = self._newest(content_types=("handoff",))[:count]
        entries = [self._entry(memory, _HANDOFF_LENGTHS) for memory in found]
        return Section("Last handoff" if count == 1 else "Last handoffs", entries, priority)

    def team_board(self) -> Section:
        """Notices first, so that a crowd of claims does not hide them."""
        present = board_views.current(self._tx, self._principal, self._now)
        covered = [entry for entry in present if self._covers(entry.namespace)]
        covered.sort(key=lambda entry: (entry.kind != "notice", not self._is_focus(entry.namespace)))
        entries = [
            Entry(tuple(board_views.quote(view, length) for length in _LENGTHS))
            for view in map(board_views.view, covered[:_CANDIDATES])
        ]
        return Section("Team board: notices, and work that is claimed", entries, priority=0, per_turn=2)

    def recent(self) -> Section:
        found = self._newest(content_types=("observation", "research", "project", "note"), without_documents=True)
        return self._section("Recent", found[:_RECENT], priority=2)

    def documents(self) -> Section:
        """Only names the focus's synced files, so that an agent knows to search them."""
        ids = syncs.top_documents(
            self._tx, [*filter(self._is_focus, self._selection.namespaces)], self._now, _DOCUMENTS
        )
        found = memories.previews(self._tx, ids)
        names = ({"id": number, "path": found[number].path, "title": found[number].title} for number in ids)
        entries = [Entry((frame("memory", name, ""),), number) for name, number in zip(names, ids, strict=True)]
        return Section("Some of the repository's documents, which memory_search covers", entries, priority=2)

    def _covers(self, namespace: str) -> bool:
        if self._focus is None or self._is_focus(namespace) or self._principal.access.owns(namespace):
            return True
        if self._focus.startswith(PROJECTS):
            return not namespace.startswith(PROJECTS)
        return namespace == "shared"

    def _is_focus(self, namespace: str) -> bool:
        return self._focus is not None and (matches(self._focus, namespace) or matches(f"{self._focus}/*", namespace))

    def _is_in_focus(self, memory: Memory) -> bool:
        return any(map(self._is_focus, [memory.namespace, *_tagged_projects(memory)]))

    def _is_relevant(self, memory: Memory) -> bool:
        return self._focus is None or self._is_in_focus(memory) or not _tagged_projects(memory)

    def _newest(self, **filters: Any) -> list[Memory]:
        selection = replace(self._selection, **filters)
        parts = [selection]
        if self._focus:
            # Asked for by themselves, so that newer memories elsewhere cannot push them off the list.
            parts.append(replace(selection, namespaces=tuple(filter(self._is_focus, selection.namespaces))))
            parts.append(replace(selection, tags=(*selection.tags, PROJECT_TAG + self._focus.removeprefix(PROJECTS))))
        return self._ranked(memory for part in parts for memory in listing.newest(self._tx, part, _CANDIDATES))

    def _ranked(self, found: Iterable[Memory]) -> list[Memory]:
        distinct = {memory.id: memory for memory in found if self._is_relevant(memory)}
        return sorted(distinct.values(), key=lambda m: (self._is_in_focus(m), m.occurred_at, m.id), reverse=True)

    def _section(self, heading: str, found: Iterable[Memory], priority: int = 1, per_turn: int = 1) -> Section:
        entries = [self._entry(memory, _LENGTHS, excerpted=place < _EXCERPTED) for place, memory in enumerate(found)]
        return Section(heading, entries, priority, per_turn)

    def _entry(self, memory: Memory, lengths: tuple[int, ...], *, excerpted: bool = False) -> Entry:
        # Tags, links and the time of day would cost tokens and tell the reader little.
        view = dict(views.heading(memory, self._now))
        view |= {"tags": None, "url": None, "occurred_at": view["occurred_at"][:10]}
        text, view["files"] = memory.content, view["files"][:_FILES]
        if memory.content_type == "decision" and (decided := memory.metadata.get("decision")):
            # A decision record opens with its context, so it is listed by what was decided.
            text, view["metadata"] = str(decided), {k: v for k, v in memory.metadata.items() if k == "status"}
        elif excerpted and len(text) > lengths[0]:
            return Entry(tuple(quote(view, excerpt(text, {}, length).text) for length in lengths), memory.id)
        return Entry(tuple(quote(view, shorten(text, length)) for length in lengths), memory.id)


def _tagged_projects(memory: Memory) -> list[str]:
    tags = map(str.casefold, memory.tags)
    return [PROJECTS + tag.removeprefix(PROJECT_TAG) for tag in tags if tag.startswith(PROJECT_TAG)]
