"""The tools that change memories."""

from memhold.auth.access import Level
from memhold.memory.briefing import profile
from memhold.memory.editing import forget, links, save, update
from memhold.schemas.briefing import PreferenceRequest
from memhold.schemas.editing import (
    ForgetReply,
    ForgetRequest,
    LinkReply,
    LinkRequest,
    PinReply,
    PinRequest,
    SaveReply,
    SaveRequest,
    UpdateReply,
    UpdateRequest,
)
from memhold.schemas.fields import Are, fields_that
from memhold.server.tools.conflict_text import render_hints
from memhold.server.tools.tool import Tool

_WAITS = "It stays unseen until an admin of the namespace approves it."


def _consequences(reply: SaveReply | UpdateReply) -> str:
    ids = ", ".join(f"#{memory_id}" for memory_id in reply.superseded or ())
    return (f" It supersedes {ids}." if ids else "") + render_hints(reply.id, reply.conflicts or [])


def render_saved(reply: SaveReply) -> str:
    # Scripts read the id from the start of this text.
    start, place = f"Saved memory #{reply.id} ", f"in {reply.namespace}"
    if reply.status == "proposed":
        return f"{start}only as a proposal {place}. {_WAITS}{_consequences(reply)}"
    if reply.status == "duplicate":
        return (
            f"{start}earlier {place} (revision {reply.revision}). This duplicate was merged into it."
            + _consequences(reply)
        )
    return f"{start}{place} (revision {reply.revision}).{_consequences(reply)}"


def _updated(reply: UpdateReply) -> str:
    memory = f"memory #{reply.id} in {reply.namespace}"
    if reply.status == "proposed":
        return f"Proposed a change to {memory}, as proposal #{reply.proposal}. {_WAITS}"
    if reply.status == "unchanged":
        return f"Nothing differed: {memory} stays at revision {reply.revision}."
    return f"Updated {memory} to revision {reply.revision}.{_consequences(reply)}"


def _forgotten(reply: ForgetReply) -> str:
    memory_id = reply.id
    if reply.status == "proposed":
        return f"Proposed to forget memory #{memory_id}, as proposal #{reply.proposal}. It stays until approved."
    if reply.status == "erased":
        return f"Erased memory #{memory_id} and all its revisions, for good."
    return f"Forgot memory #{memory_id}. To undo: memory_update(id={memory_id}, restore=true)."


def _pinned(reply: PinReply) -> str:
    return f"{'Pinned' if reply.pinned else 'Unpinned'} memory #{reply.id} (revision {reply.revision})."


def _linked(reply: LinkReply) -> str:
    return f"{reply.status.capitalize()}: #{reply.source_id} {reply.relation} #{reply.target_id}."


TOOLS = [
    Tool(
        name="memory_save",
        title="Save a memory",
        description=(
            "Save a decision, preference, finding or handoff for later conversations and teammates' agents. "
            "One fact each, with its reason. Private unless you name a shared namespace."
        ),
        arguments=SaveRequest,
        run=save.save,
        render=render_saved,
        needs=Level.PROPOSE,
    ),
    Tool(
        name="memory_update",
        title="Edit a memory",
        description="Edit, move or bring back a memory. If the fact itself changed, save anew with supersedes.",
        arguments=UpdateRequest,
        run=update.update,
        render=_updated,
        clearable=fields_that(Are.CLEARABLE),
        needs=Level.PROPOSE,
    ),
    Tool(
        name="memory_forget",
        title="Forget a memory",
        description="Remove a memory from search and lists. memory_update can bring it back, unless erased.",
        arguments=ForgetRequest,
        run=forget.forget,
        render=_forgotten,
        needs=Level.PROPOSE,
        destructive=True,
    ),
    Tool(
        name="memory_pin",
        title="Pin a memory",
        description="Pin a memory, so that it never fades and opens each primer.",
        arguments=PinRequest,
        run=update.pin,
        render=_pinned,
        needs=Level.WRITE,
    ),
    Tool(
        name="memory_link",
        title="Link memories",
        description="Link two memories, such as evidence and the decision that it supports.",
        arguments=LinkRequest,
        run=links.link,
        render=_linked,
        needs=Level.WRITE,
    ),
    Tool(
        name="profile_update",
        title="Save a preference",
        description="Save a lasting preference of your user's, privately.",
        arguments=PreferenceRequest,
        run=profile.update,
        render=render_saved,
        needs=Level.WRITE,
    ),
]
