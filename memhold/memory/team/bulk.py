"""One change to many memories: those named, or all that fit some filters.

A preview and the change itself judge each memory by the same rule, `_obstacle`. The change is made in short
transactions under one batch, which is what an undo takes.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.clock import iso
from memhold.errors import Invalid, QuotaExceeded
from memhold.memory.core import views
from memhold.memory.core.fields import merge_tags, screen
from memhold.memory.core.filters import selection_of
from memhold.memory.core.projects import new_project_warnings
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.memory.core.writer import Writer, in_parts, writing
from memhold.memory.editing import update
from memhold.memory.reading import entities
from memhold.memory.team.bulk_tally import Cutoff, Tally
from memhold.memory.upkeep import sweep, worklists
from memhold.schemas.bulk import BulkChanges, BulkChangesRequest, BulkChangeView, BulkReply, BulkRequest, Example
from memhold.schemas.fields import MOST_TAGS, tag_key
from memhold.schemas.filters import Filters
from memhold.storage.records import Memory, new_id
from memhold.storage.vault import bulk_changes, memories, outlines
from memhold.storage.vault.outlines import Outline

_IDS_A_READ = 500
_NARROWING = {*Filters.model_fields, "among", "entity"} - {"time_zone", "include_superseded"}
# The actions that set fixed values: the name of their revisions, and those values.
_PLAIN: dict[str, tuple[str, dict[str, Any]]] = {
    "forget": ("forget", {"state": "forgotten"}),
    "archive": ("archive", {"state": "archived"}),
    "pin": ("pin", {"pinned": True}),
    "unpin": ("unpin", {"pinned": False}),
    "confirm": ("confirm", {"stale": None}),
    "keep": ("update", {"expires_at": None}),
}
_CONSEQUENCES = {
    "others": "Written by someone else: {}.",
    "hidden": "Moved out of the team's sight, into a private namespace: {}. Teammates and their agents lose them.",
    "published": "Private until now: {}. Everyone who may read the new namespace will see them.",
    "corrections": "Corrections: {}. What they superseded stays history, so no version of it will be current there.",
    "decisions": "Decisions: {}. Agents will no longer be told of them.",
    "pinned": "Pinned: {}.",
    "synced": "Mirrors of files: {}. The next sync brings them back.",
}


def change(services: Services, principal: Principal, request: BulkRequest) -> BulkReply:
    request, warnings = _checked(principal, request)
    vault, cutoff = services.vault(principal), Cutoff.of(request)
    # A filter such as before=7d is read as of the preview.
    moment = min(cutoff.moment, services.clock()) if cutoff else services.clock()
    ids, unknown = _chosen(services, principal, request, moment)
    tally = Tally(request.action, cutoff or Cutoff(moment, max(ids, default=0)))
    for memory_id in unknown:
        tally.skip(memory_id, "not found" if not _is_filtered(request) else "not found under these filters")
    with vault.read() as tx:
        warnings += new_project_warnings(tx, principal, request.to)
    run = _Run(principal, request, tally, cutoff)
    if request.apply:
        tally.batch = new_id("bulk")
        for part in in_parts(vault, ids):
            with tally.part(), writing(services, principal, tally.batch) as writer:
                run.apply(writer, part)
    else:
        for start in range(0, len(ids), _IDS_A_READ):
            with vault.read() as tx:
                run.preview(outlines.of(tx, part := ids[start : start + _IDS_A_READ]), part)
    with vault.read() as tx:
        shown = memories.previews(tx, tally.first_ids)
    examples = [
        Example(id=memory.id, title=views.title_of(memory), namespace=memory.namespace)
        for memory in map(shown.get, tally.first_ids)
        if memory and principal.can(memory.namespace, Level.READ)
    ]
    return tally.reply(examples, warnings + run.consequences())


def history(services: Services, principal: Principal, request: BulkChangesRequest) -> BulkChanges:
    """The bulk changes of the caller's user and of that user's agents, newest first."""
    with services.vault(principal).read() as tx:
        if request.batch:
            found = list(filter(None, [bulk_changes.get(tx, request.batch, principal.author)]))
            total = len(found)
        else:
            found, total = bulk_changes.newest(tx, principal.author, request.action, request.offset, request.limit)
    changes = [
        BulkChangeView(
            batch=one.batch,
            action=one.action,
            count=one.changed,
            author=one.author,
            at=iso(one.created_at),
            undone_by=one.undone_by,
        )
        for one in found
    ]
    return BulkChanges(changes=changes, total=total)


def _is_filtered(request: BulkRequest) -> bool:
    return any(getattr(request, name) for name in _NARROWING)


def _checked(principal: Principal, request: BulkRequest) -> tuple[BulkRequest, list[str]]:
    if empty := [name for name in sorted(_NARROWING & request.model_fields_set) if getattr(request, name) == ""]:
        raise Invalid(f"`{empty[0]}` is empty. Give it a value, or leave it out to take all.")
    if not (request.ids or request.everything or _is_filtered(request)):
        raise Invalid("Say which memories: give `ids` or a filter, or set `everything`.")
    if (request.action == "move") != bool(request.to):
        raise Invalid("`to` goes only with a move." if request.to else "Say which namespace to move them to.")
    if (request.action in ("tag", "untag")) != bool(request.names):
        raise Invalid("`names` goes only with tag and untag." if request.names else "Say which tags.")
    if request.to:
        principal.require(request.to, Level.WRITE, "put memories")
    if request.action == "restore" and request.state == "live":
        request = request.model_copy(update={"state": "forgotten"})
    if request.action != "tag":
        return request, []
    screened, warnings = screen(principal.tenant.policy, {"tags": request.names})
    return request.model_copy(update={"names": screened["tags"]}), warnings


def _chosen(services: Services, principal: Principal, request: BulkRequest, now: float) -> tuple[list[int], list[int]]:
    """The readable memories to judge, and those of `request.ids` that are not among them."""
    named = list(dict.fromkeys(request.ids))
    with services.vault(principal).read() as tx:
        selection = replace(selection_of(tx, principal, request, now), state=request.state)
        if named and not _is_filtered(request):
            readable = set(reachable(tx, principal))
            ids = [one.id for one in outlines.of(tx, named).values() if one.namespace in readable]
        else:
            ids = outlines.ids(tx, selection)
        if request.among:
            level = Level.READ if request.among == "stale" else Level.WRITE  # as the inbox lists them
            namespaces = [name for name in selection.namespaces if principal.can(name, level)]
            listed, _ = worklists.entries(tx, request.among, namespaces, request.content_type, now)
            ids = _among(ids, [memory_id for _, memory_id in listed])
    if request.entity:
        ids = _among(ids, entities.ids_naming(services, principal, request.entity, selection))
    if not named:
        return ids, []
    found = set(ids)
    return _among(named, ids), [memory_id for memory_id in named if memory_id not in found]


def _among(ids: Sequence[int], others: Sequence[int]) -> list[int]:
    return list(filter(set(others).__contains__, ids))


class _Run:
    def __init__(self, principal: Principal, request: BulkRequest, tally: Tally, cutoff: Cutoff | None) -> None:
        self._principal, self._request, self._tally, self._cutoff = principal, request, tally, cutoff
        self._level = cache(principal.access.level)
        self._is_private = cache(principal.access.is_private)
        self._tag_keys = set(map(tag_key, request.names))
        self._effects: Counter[str] = Counter()

    def preview(self, known: dict[int, Outline], ids: Sequence[int]) -> None:
        for memory_id in ids:
            if outline := self._admit(memory_id, known.get(memory_id)):
                self._take(outline)

    def apply(self, writer: Writer, ids: Sequence[int]) -> None:
        before, known = self._tally.count, outlines.of(writer.tx, ids)
        for memory_id in ids:
            outline = self._admit(memory_id, known.get(memory_id))
            if outline and (memory := memories.get(writer.tx, memory_id)):
                try:
                    self._change(writer, memory)
                except QuotaExceeded:  # raised before the memory is changed
                    self._tally.skip(memory_id, "the team's quota is full")
                else:
                    self._take(outline)
        changed = self._tally.count - before
        bulk_changes.add(writer.tx, str(writer.batch), writer.author, self._request.action, changed, writer.now)

    def consequences(self) -> list[str]:
        return [text.format(f"{n:,}") for name, text in _CONSEQUENCES.items() if (n := self._effects[name])]

    def _admit(self, memory_id: int, outline: Outline | None) -> Outline | None:
        obstacle = self._obstacle(outline) if outline and self._level(outline.namespace) else "not found"
        if obstacle:
            self._tally.skip(memory_id, obstacle)
        return None if obstacle else outline

    def _obstacle(self, one: Outline) -> str | None:
        """Why the memory is left as it is."""
        action, cutoff = self._request.action, self._cutoff
        if self._level(one.namespace) < Level.WRITE:
            return f"you may not write in {one.namespace}"
        if self._is_done(one):
            return "nothing to change"
        if cutoff and (one.id > cutoff.highest_id or one.updated_at > cutoff.moment):
            return "saved or changed since the preview"
        if one.state == "forgotten" and action != "restore":
            return "forgotten"
        if one.synced and action in ("move", "tag", "untag", "keep"):
            return "mirrors a file, which the next sync would put back"
        if action == "tag" and len(self._tag_keys.union(map(tag_key, one.tags))) > MOST_TAGS:
            return f"would have more than {MOST_TAGS} tags"
        return None

    def _is_done(self, one: Outline) -> bool:
        match self._request.action:
            case "tag":
                return self._tag_keys.issubset(map(tag_key, one.tags))
            case "untag":
                return self._tag_keys.isdisjoint(map(tag_key, one.tags))
            case "move":
                return one.namespace == self._request.to
            case "restore":
                return one.state == "live"
            case action:
                return all((getattr(one, name) or None) == (value or None) for name, value in _PLAIN[action][1].items())

    def _change(self, writer: Writer, memory: Memory) -> None:
        match self._request.action:
            case "tag":
                writer.change(memory, "update", tags=merge_tags(memory.tags, self._request.names))
            case "untag":
                writer.change(memory, "update", tags=tuple(t for t in memory.tags if tag_key(t) not in self._tag_keys))
            case "move":
                update.apply(writer, memory, "update", {"namespace": self._request.to})
            case "restore":
                sweep.bring_back(writer, memory)
            case action:
                writer.change(memory, _PLAIN[action][0], **_PLAIN[action][1])

    def _take(self, one: Outline) -> None:
        self._tally.take(one.id, one.namespace)
        action, to, me = self._request.action, self._request.to, self._principal.author
        retiring, was_private = action in ("forget", "archive"), self._is_private(one.namespace)
        if not (retiring or to):
            return
        mine = one.author_user_id == me.user_id if me.user_id else one.author_agent_id == me.agent_id
        effects = {
            "others": not mine,
            "hidden": to and self._is_private(to) and not was_private,
            "published": to and was_private and not self._is_private(to),
            "corrections": one.corrects,
            "decisions": retiring and one.content_type == "decision",
            "pinned": retiring and one.pinned,
            "synced": action == "forget" and one.synced,
        }
        self._effects.update(name for name, applies in effects.items() if applies)
