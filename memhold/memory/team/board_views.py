"""Which claims and notices a caller sees, and how they appear in results."""

from collections.abc import Sequence

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.clock import iso
from memhold.schemas.base import Result
from memhold.schemas.names import matches
from memhold.storage.interface import Tx
from memhold.storage.vault import board
from memhold.storage.vault.board import Entry
from memhold.text.quoting import frame, tokens

LIST_TOKENS = 8000


def current(tx: Tx, principal: Principal, now: float, pattern: str | None = None) -> list[Entry]:
    """The claims and notices that the caller may read, newest first."""
    names = [name for name in board.namespaces(tx, now) if matches(pattern or "*", name)]
    return board.current(tx, [name for name in names if principal.can(name, Level.READ)], now)


def view(entry: Entry) -> Result:
    subject: Result = {} if entry.kind == "notice" else {entry.kind: entry.subject}
    return {
        "id": entry.id,
        "namespace": entry.namespace,
        **subject,
        "text": entry.text,
        "author": entry.author.name,
        "session": entry.session,
        "created_at": iso(entry.created_at),
        "expires_at": iso(entry.expires_at),
    }


def quote(shown: Result) -> str:
    """A `view` of an entry, framed as data for a model."""
    attributes = {name: shown.get(name) for name in ("path", "task", "namespace", "author", "session")}
    tag = "claim" if "path" in shown or "task" in shown else "notice"
    return frame(tag, attributes | {"until": shown["expires_at"], "id": shown["id"]}, shown["text"])


def as_result(status: str, entries: Sequence[Entry], warnings: list[str]) -> Result:
    """Notices come first, so that a crowd of claims does not hide them."""
    result: Result = {"status": status, "claims": [], "notices": [], "omitted": 0, "warnings": warnings}
    left = LIST_TOKENS
    for entry in sorted(entries, key=lambda entry: entry.kind != "notice"):
        if left > 0 and (left := left - tokens(quote(view(entry)))) >= 0:
            result["notices" if entry.kind == "notice" else "claims"].append(view(entry))
        else:
            result["omitted"] += 1
    return result
