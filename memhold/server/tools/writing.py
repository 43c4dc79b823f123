"""The tools that change memories."""

from memhold.auth.access import Level
from memhold.memory.briefing import profile
from memhold.memory.editing import forget, links, save, update
from memhold.schemas.base import Result
from memhold.server.tools.conflict_text import render_hints
from memhold.server.tools.tool import Tool

_WAITS = "It stays unseen until an admin of the namespace approves it."


def _superseded(result: Result) -> str:
    ids = result.get("superseded")
    return f" It supersedes {', '.join(f'#{memory_id}' for memory_id in ids)}." if ids else ""


def render_saved(result: Result) -> str:
    return _saved(result) + render_hints(result)


def _saved(result: Result) -> str:
    # Scripts read the id from the start of this text.
    start, place = f"Saved memory #{result['id']} ", f"in {result['namespace']}"
    if result["status"] == "proposed":
        return f"{start}only as a proposal {place}. {_WAITS}"
    if result["status"] == "duplicate":
        return f"{start}earlier {place} (revision {result['revision']}). This duplicate was merged into it."
    return f"{start}{place} (revision {result['revision']}).{_superseded(result)}"


def _updated(result: Result) -> str:
    memory = f"memory #{result['id']} in {result['namespace']}"
    if result["status"] == "proposed":
        return f"Proposed a change to {memory}, as proposal #{result['proposal']}. {_WAITS}"
    if result["status"] == "unchanged":
        return f"Nothing differed: {memory} stays at revision {result['revision']}."
    return f"Updated {memory} to revision {result['revision']}.{_superseded(result)}{render_hints(result)}"


def _forgotten(result: Result) -> str:
    memory_id = result["id"]
    if result["status"] == "proposed":
        return f"Proposed to forget memory #{memory_id}, as proposal #{result['proposal']}. It stays until approved."
    if result["status"] == "erased":
        return f"Erased memory #{memory_id} and all its revisions, for good."
    return f"Forgot memory #{memory_id}. To undo: memory_update(id={memory_id}, restore=true)."


def _pinned(result: Result) -> str:
    return f"{'Pinned' if result['pinned'] else 'Unpinned'} memory #{result['id']} (revision {result['revision']})."


def _linked(result: Result) -> str:
    return f"{result['status'].capitalize()}: #{result['source_id']} {result['relation']} #{result['target_id']}."


TOOLS = [
    Tool(
        name="memory_save",
        title="Save a memory",
        description=(
            "Save a decision, preference, finding or handoff for later conversations and teammates' agents. "
            "One fact each, with its reason. Private unless you name a shared namespace."
        ),
        arguments=save.SaveRequest,
        run=save.save,
        render=render_saved,
        needs=Level.PROPOSE,
    ),
    Tool(
        name="memory_update",
        title="Edit a memory",
        description="Edit, move or bring back a memory. If the fact itself changed, save anew with supersedes.",
        arguments=update.UpdateRequest,
        run=update.update,
        render=_updated,
        clearable=("title", "tags", "session", "key", "expires_at", "files"),
        needs=Level.PROPOSE,
    ),
    Tool(
        name="memory_forget",
        title="Forget a memory",
        description="Remove a memory from search and lists. memory_update can bring it back, unless erased.",
        arguments=forget.ForgetRequest,
        run=forget.forget,
        render=_forgotten,
        needs=Level.PROPOSE,
        destructive=True,
    ),
    Tool(
        name="memory_pin",
        title="Pin a memory",
        description="Pin a memory, so that it never fades and opens each primer.",
        arguments=update.PinRequest,
        run=update.pin,
        render=_pinned,
        needs=Level.WRITE,
    ),
    Tool(
        name="memory_link",
        title="Link memories",
        description="Link two memories, such as evidence and the decision that it supports.",
        arguments=links.LinkRequest,
        run=links.link,
        render=_linked,
        needs=Level.WRITE,
    ),
    Tool(
        name="profile_update",
        title="Save a preference",
        description="Save a lasting preference of your user's, privately.",
        arguments=profile.PreferenceRequest,
        run=profile.update,
        render=render_saved,
        needs=Level.WRITE,
    ),
]
