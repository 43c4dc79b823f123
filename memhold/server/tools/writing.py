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
from memhold.server.tools.conflict_text import render_hints, render_related
from memhold.server.tools.tool import Tool

_WAITS = "It stays unseen until an admin of the namespace approves it."


def _consequences(reply: SaveReply | UpdateReply) -> str:
    ids = ", ".join(f"#{memory_id}" for memory_id in reply.superseded or ())
    conflicts = reply.conflicts or []
    related = reply.related if isinstance(reply, SaveReply) else []
    others = [memory for memory in related if all(memory.id != hint.id for hint in conflicts)]
    return (f" It supersedes {ids}." if ids else "") + render_hints(reply.id, conflicts) + render_related(others)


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
            "Save, without being asked, what a teammate will need in a month and could not look up: a decision with "
            "its reason, a hard-to-find cause, a trap, or a handoff of unfinished work. One fact each, clear without "
            "this conversation; no passing status or secrets. It is private to your user unless you give `namespace`, "
            "so give one for what concerns the team. If a fact changed, pass the old id in `supersedes`. Read the "
            "reply: `related` shows standing memories that yours may contradict, with the call that settles each."
        ),
        arguments=SaveRequest,
        run=save.save,
        render=render_saved,
        needs=Level.PROPOSE,
    ),
    Tool(
        name="memory_update",
        title="Edit a memory",
        description=(
            "Fix a memory's wording, share it by moving it to another namespace, or bring it back. "
            "If the fact itself changed, use memory_save with `supersedes`, which keeps the history."
        ),
        arguments=UpdateRequest,
        run=update.update,
        render=_updated,
        clearable=fields_that(Are.CLEARABLE),
        needs=Level.PROPOSE,
    ),
    Tool(
        name="memory_forget",
        title="Forget a memory",
        description=(
            "Remove a memory that was never true, or that the user wants gone. "
            "memory_update can bring it back, unless erased."
        ),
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
        description="Save how your user always wants things done, privately. Not for a one-off request.",
        arguments=PreferenceRequest,
        run=profile.update,
        render=render_saved,
        needs=Level.WRITE,
    ),
]
