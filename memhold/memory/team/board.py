"""The team board: expiring claims on files and tasks, and short-lived notices.

A claim is checked and stored in one write transaction, and writers take turns, so of two that overlap exactly one wins.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.clock import DAY, iso
from memhold.errors import Conflict, Forbidden, Invalid, NotFound, QuotaExceeded
from memhold.memory.core import projects
from memhold.memory.core.fields import screen
from memhold.memory.core.services import Services
from memhold.memory.core.writer import Writer, writing
from memhold.memory.team.board_views import as_reply, current, quote, view
from memhold.periods import duration
from memhold.schemas.board import Board, BoardRequest, BoardStatus
from memhold.storage.interface import Tx
from memhold.storage.records import new_id
from memhold.storage.vault import board
from memhold.storage.vault.board import Entry, Kind
from memhold.text import paths

DEFAULT_NAMESPACE = "shared"
MOST_PER_AGENT = 200
CONFLICTS_SHOWN = 10
# The default and the longest life, as a caller would write them.
LEASES = {"claim": ("30m", "24h"), "notice": ("4h", "7d")}

_TAKES = {
    "list": {"paths", "task"},
    "claim": {"paths", "task", "text", "ttl"},
    "notice": {"text", "ttl"},
    "release": {"paths", "task", "id"},
}


@dataclass(frozen=True)
class _Target:
    kind: Kind
    subject: str

    def overlaps(self, entry: Entry) -> bool:
        return self._is(entry) or (self.kind == entry.kind == "path" and paths.overlap(self.subject, entry.subject))

    def covers(self, entry: Entry) -> bool:
        return self._is(entry) or (self.kind == entry.kind == "path" and paths.covers(self.subject, entry.subject))

    def _is(self, entry: Entry) -> bool:
        return self.kind == entry.kind and self.subject.casefold() == entry.subject.casefold()

    def among(self, entries: Sequence[Entry]) -> Entry | None:
        return next(filter(self._is, entries), None)


def use(services: Services, principal: Principal, request: BoardRequest) -> Board:
    for name in ("paths", "task", "text", "ttl", "id"):
        if getattr(request, name) and name not in _TAKES[request.action]:
            takers = " or ".join(action for action, taken in _TAKES.items() if name in taken)
            raise Invalid(f"`{name}` does not go with action={request.action}. Use action={takers}.")
    request, warnings = _screened(principal, request)
    if request.action == "list":
        with services.vault(principal).read() as tx:
            return _list(tx, principal, request, services.clock())
    change = {"claim": _claim, "notice": _notice, "release": _release}[request.action]
    with writing(services, principal) as writer:
        board.remove_expired(writer.tx, writer.now)
        status, entries = change(writer, request)
        if status == "claimed":
            warnings += _overlaps_elsewhere(writer, request, entries[0].namespace)
    return as_reply(status, entries, warnings)


def _screened(principal: Principal, request: BoardRequest) -> tuple[BoardRequest, list[str]]:
    warnings: dict[str, None] = {}

    def clean(text: str) -> str:
        fields, found = screen(principal.tenant.policy, {"title": text})
        warnings.update(dict.fromkeys(found))
        return str(fields["title"])

    cleaned = {
        "paths": tuple(map(clean, request.paths)),
        "task": clean(" ".join(request.task.split())),
        "text": clean(request.text.strip()),
        "session": clean(request.session),
    }
    if request.task and not cleaned["task"]:
        raise Invalid("`task` is blank. Give the task's name.")
    return request.model_copy(update=cleaned), list(warnings)


def _targets(request: BoardRequest) -> list[_Target]:
    distinct = {path.casefold(): _Target("path", path) for path in request.paths}
    return [*distinct.values(), *([_Target("task", request.task)] if request.task else [])]


def _list(tx: Tx, principal: Principal, request: BoardRequest, now: float) -> Board:
    if request.namespace and "*" not in request.namespace:
        principal.require(request.namespace, Level.READ, "read")
    entries = current(tx, principal, now, request.namespace)
    if targets := _targets(request):
        entries = [entry for entry in entries if any(target.overlaps(entry) for target in targets)]
    return as_reply("listed", entries, [])


def _claim(writer: Writer, request: BoardRequest) -> tuple[BoardStatus, list[Entry]]:
    """All of the targets or none, so that two agents never wait on each other's halves. Claiming again renews."""
    if not (targets := _targets(request)):
        raise Invalid("Give `paths` (files or folders) or a `task` to claim.")
    draft = _draft(writer, request)
    present = current(writer.tx, writer.principal, writer.now, draft.namespace)
    own = [entry for entry in present if _holds(writer.principal, request, entry)]
    others = [entry for entry in present if not _holds(writer.principal, request, entry)]
    if blocking := [entry for entry in others if any(target.overlaps(entry) for target in targets)]:
        shown = [view(entry) for entry in blocking[:CONFLICTS_SHOWN]]
        raise Conflict(
            f"Nothing was claimed: it overlaps {len(blocking)} held by others. Work on something else, or claim "
            f"again after {iso(max(entry.expires_at for entry in blocking))}.\n" + "\n".join(map(quote, shown)),
            claims=[claim.as_json() for claim in shown],
        )
    claims = [
        replace(held, text=draft.text or held.text, expires_at=draft.expires_at)
        if (held := target.among(own))
        else replace(draft, id=new_id("claim"), kind=target.kind, subject=target.subject)
        for target in targets
    ]
    return "claimed", _put(writer, claims)


def _overlaps_elsewhere(writer: Writer, request: BoardRequest, namespace: str) -> list[str]:
    """A client that knows no checkout claims in `shared`, so a claim there may be on any project's files."""
    if namespace != DEFAULT_NAMESPACE and not projects.of_namespace(namespace):
        return []
    pattern = f"{projects.PREFIX}*" if namespace == DEFAULT_NAMESPACE else DEFAULT_NAMESPACE
    targets, present = _targets(request), current(writer.tx, writer.principal, writer.now, pattern)
    others = (entry for entry in present if not _holds(writer.principal, request, entry))
    holders = {(e.author.name, e.namespace) for e in others if any(target.overlaps(e) for target in targets)}
    return [
        f"{author} holds an overlapping claim in {place}. If that is about the same repository, leave it to them."
        for author, place in sorted(holders)[:3]
    ]


def _notice(writer: Writer, request: BoardRequest) -> tuple[BoardStatus, list[Entry]]:
    if not request.text:
        raise Invalid("Give the notice's `text`.")
    notice = _draft(writer, request)
    # A client whose reply was lost sends the same notice again.
    for entry in current(writer.tx, writer.principal, writer.now, notice.namespace):
        if entry.kind == "notice" and entry.text == notice.text and _holds(writer.principal, request, entry):
            notice = replace(entry, expires_at=notice.expires_at)
    return "posted", _put(writer, [notice])


def _release(writer: Writer, request: BoardRequest) -> tuple[BoardStatus, list[Entry]]:
    """With nothing named, all the caller's claims. Releasing what is not held is no error: leases run out."""
    principal, targets = writer.principal, _targets(request)
    if request.namespace and "*" not in request.namespace:
        principal.require(request.namespace, Level.WRITE, "use the board")
    present = current(writer.tx, principal, writer.now, request.namespace)
    if request.id and targets:
        raise Invalid("Give `id`, or `paths` and `task`, but not both.")
    if request.id:
        released = [_removable(writer, present, request.id)]
    else:
        held = [entry for entry in present if entry.kind != "notice" and _holds(principal, request, entry)]
        released = [entry for entry in held if not targets or any(target.covers(entry) for target in targets)]
    for namespace in {entry.namespace for entry in released}:
        principal.require(namespace, Level.WRITE, "use the board")
    board.remove(writer.tx, released)
    return "released", released


def _removable(writer: Writer, present: Sequence[Entry], entry_id: str) -> Entry:
    principal = writer.principal
    entry = next((entry for entry in present if entry.id == entry_id), None)
    if entry is None:
        raise NotFound("No claim or notice has that id; it may have expired. See the board with action=list.")
    if not principal.wrote(entry.author):
        if not principal.can(entry.namespace, Level.ADMIN):
            raise Forbidden(
                f"That is {entry.author.name}'s until {iso(entry.expires_at)}. "
                f"Removing it sooner needs `admin` in {entry.namespace}."
            )
        writer.audit("board.remove", entry.id, entry.namespace, holder=entry.author.name)
    return entry


def _holds(principal: Principal, request: BoardRequest, entry: Entry) -> bool:
    return entry.author == principal.author and entry.session == (request.session or None)


def _draft(writer: Writer, request: BoardRequest) -> Entry:
    namespace = request.namespace or DEFAULT_NAMESPACE
    if "*" in namespace:
        raise Invalid(f"A {request.action} goes to one `namespace`, such as shared or projects/api, not a pattern.")
    writer.principal.require(namespace, Level.WRITE, "use the board")
    default, longest = LEASES[request.action]
    seconds = duration(request.ttl or default)
    if not seconds or seconds > (duration(longest) or DAY):
        raise Invalid(f"`ttl` should be a duration with its unit, such as 90s or {default}, and at most {longest}.")
    return Entry(
        id=new_id("notice"),
        namespace=namespace,
        kind="notice",
        subject="",
        text=request.text,
        session=request.session or None,
        created_at=writer.now,
        expires_at=round(writer.now + seconds, 3),
        author=writer.principal.author,
    )


def _put(writer: Writer, entries: list[Entry]) -> list[Entry]:
    author = writer.principal.author
    held = {entry.id for entry in current(writer.tx, writer.principal, writer.now) if entry.author == author}
    if len(held | {entry.id for entry in entries}) > MOST_PER_AGENT:
        raise QuotaExceeded(
            f"An agent may have {MOST_PER_AGENT} claims and notices. Release some, or claim a folder for its files."
        )
    for entry in entries:
        board.put(writer.tx, entry)
    return entries
