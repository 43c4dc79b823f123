"""Which claims and notices a caller sees, and how they appear in results."""

from collections.abc import Sequence

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.clock import iso
from memhold.schemas.board import Board, BoardEntry, BoardStatus
from memhold.schemas.names import matches
from memhold.storage.interface import Tx
from memhold.storage.vault import board
from memhold.storage.vault.board import Entry
from memhold.text.quoting import frame, shorten, tokens

LIST_TOKENS = 8000


def current(tx: Tx, principal: Principal, now: float, pattern: str | None = None) -> list[Entry]:
    """The claims and notices that the caller may read, newest first."""
    names = [name for name in board.namespaces(tx, now) if matches(pattern or "*", name)]
    return board.current(tx, [name for name in names if principal.can(name, Level.READ)], now)


def view(entry: Entry) -> BoardEntry:
    return BoardEntry(
        id=entry.id,
        namespace=entry.namespace,
        path=entry.subject if entry.kind == "path" else None,
        task=entry.subject if entry.kind == "task" else None,
        text=entry.text,
        author=entry.author.name,
        session=entry.session,
        created_at=iso(entry.created_at),
        expires_at=iso(entry.expires_at),
    )


def quote(entry: BoardEntry, length: int | None = None) -> str:
    """The entry framed as data for a model, with its text cut to `length`."""
    attributes = {name: getattr(entry, name) for name in ("path", "task", "namespace", "author", "session")}
    tag = "notice" if entry.path is None and entry.task is None else "claim"
    text = shorten(entry.text, length) if length else entry.text
    return frame(tag, attributes | {"until": entry.expires_at, "id": entry.id}, text)


def as_reply(status: BoardStatus, entries: Sequence[Entry], warnings: list[str]) -> Board:
    """Notices come first, so that a crowd of claims does not hide them."""
    reply = Board(status=status, claims=[], notices=[], omitted=0, warnings=warnings)
    left = LIST_TOKENS
    for entry in sorted(entries, key=lambda entry: entry.kind != "notice"):
        if left > 0 and (left := left - tokens(quote(view(entry)))) >= 0:
            (reply.notices if entry.kind == "notice" else reply.claims).append(view(entry))
        else:
            reply.omitted += 1
    return reply
