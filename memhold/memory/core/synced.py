"""The rules that other changes follow for synced memories, and for notes that sync marked as stale."""

from collections.abc import Mapping
from typing import Any

from memhold.errors import Conflict
from memhold.storage.records import Memory

_RESTORING = {"state", "superseded_by", "valid_until"}


def require_editable(memory: Memory, fields: Mapping[str, Any] | None = None) -> None:
    """A synced memory may be brought back, but not changed or superseded: the next sync would overwrite that."""
    if memory.path and not (fields and fields.keys() <= _RESTORING):
        where = f" ({memory.url})" if memory.url else ""
        raise Conflict(
            f"Nothing was changed: #{memory.id} mirrors the file {memory.path}{where}. Change that file, and "
            "`memhold sync` updates the memory. To add to it, save a memory of your own and link the two.",
            path=memory.path,
        )


def comes_back(memory: Memory) -> list[str]:
    """A warning for a synced memory that is forgotten or erased."""
    advice = f"It mirrors {memory.path}, so the next sync brings it back unless that file is deleted or excluded."
    return [advice] if memory.path else []


def corrected(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Whoever gives a note's text or files, even unchanged, vouches for it. That takes its stale mark away."""
    return {"stale": None} if fields.keys() & {"content", "files"} else {}
