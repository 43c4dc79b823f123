"""Adding, changing and removing memories."""

import re

from starlette.responses import Response

from memhold.memory.editing import forget, links, save, update
from memhold.memory.reading import diffs, get
from memhold.memory.team import review
from memhold.memory.upkeep import status
from memhold.schemas.content_types import TRAITS
from memhold.schemas.editing import ForgetReply, UpdateReply
from memhold.schemas.reading import MemoryReply
from memhold.server.console.display.excerpts import untitled
from memhold.server.console.page_context import Page, PageContext, address
from memhold.server.console.sections import memories

_EDITABLE = ("title", "content", "content_type", "tags", "occurred_at", "expires_at")
_PROPOSED = "Sent for review as proposal #{}. Nothing changes until it is approved."


def _as_form(memory: MemoryReply) -> dict[str, str]:
    """Each field as a browser would send it back untouched."""
    title = "" if untitled(memory.title, memory.content) else memory.title
    one_line = {"title": title, "tags": ", ".join(memory.tags)}
    return (
        {"content_type": memory.content_type}
        | {name: text.replace("\r", "").replace("\n", "") for name, text in one_line.items()}
        | {name: re.sub(r"\.\d+", "", getattr(memory, name) or "") for name in ("occurred_at", "expires_at")}
        | {"content": memory.content.replace("\r\n", "\n").replace("\r", "\n")}
    )


def new_form(context: PageContext) -> Response:
    values, replaced = dict.fromkeys(_EDITABLE, "") | {"content_type": "note"}, None
    if number := context.form.get("supersedes") or context.query.get("supersedes"):
        replaced = context.call(get.look, id=number)
        values = _as_form(replaced) | {"occurred_at": "", "expires_at": ""}
    values |= {"namespace": context.query.get("namespace", context.person.home)} | context.form
    known = context.call(status.status)
    return context.show("edit", values=values, memory=None, replaced=replaced, reach=known, types=list(TRAITS))


def create(context: PageContext) -> Response:
    given = context.filled(*_EDITABLE, "namespace", "supersedes")
    saved = context.call(save.save, **{"content": ""} | given)
    if saved.status == "proposed":
        return context.done("/inbox/proposals", _PROPOSED.format(saved.id), saved.warnings)
    if saved.status == "duplicate":
        text = f"#{saved.id} already says exactly this, so nothing was added."
    else:
        text = f"Saved #{saved.id}." + "".join(f" It supersedes #{number}." for number in saved.superseded or ())
    return context.done(f"/memories/{saved.id}", text, saved.warnings)


def edit_form(context: PageContext) -> Response:
    """If someone else saved first, the form keeps what was typed and shows what that would overwrite."""
    memory = context.call(get.look, id=context.path["id"])
    revision = {"expected_revision": str(memory.revision)}
    values, overwritten = _as_form(memory) | revision | context.form, None
    if context.error and "current_revision" in context.error.facts:
        values = _as_form(memory) | revision | _changes(context)
        overwritten = diffs.blocks(memory.content, values["content"])
    return context.show(
        "edit", values=values, memory=memory, overwritten=overwritten, replaced=None, types=list(TRAITS)
    )


def _changes(context: PageContext) -> dict[str, str]:
    """What was typed over, since the form was opened. A field cannot carry every text unharmed."""
    opened = _as_form(context.call(get.look, id=context.path["id"], revision=context.form.get("expected_revision")))
    return {name: context.form[name] for name in _EDITABLE if context.form.get(name, opened[name]) != opened[name]}


def edit(context: PageContext) -> Response:
    if not (changes := _changes(context)):
        return context.done(context.back(f"/memories/{context.path['id']}"), "Nothing was changed.")
    changed = context.call(update.update, id=context.path["id"], **changes, **context.filled("expected_revision"))
    return _changed(context, changed, f"Saved revision {changed.revision}.")


def move(context: PageContext) -> Response:
    moved = context.call(update.update, id=context.path["id"], namespace=context.form.get("namespace", ""))
    return _changed(context, moved, f"#{moved.id} is now in {moved.namespace}.")


def offer(context: PageContext) -> Response:
    offered = context.call(review.offer, id=context.path["id"], namespace=context.form.get("namespace", ""))
    return context.done("/inbox/proposals", _PROPOSED.format(offered.id))


def pin(context: PageContext) -> Response:
    pinned = context.call(update.pin, id=context.path["id"], **context.filled("pinned"))
    text = "Pinned #{}. It will not fade." if pinned.pinned else "Unpinned #{}."
    return context.done(context.back(f"/memories/{pinned.id}"), text.format(pinned.id))


def never_expire(context: PageContext) -> Response:
    kept = context.call(update.update, id=context.path["id"], expires_at="never")
    return _changed(context, kept, f"#{kept.id} no longer expires.")


def revert(context: PageContext) -> Response:
    changed = context.call(update.update, id=context.path["id"], restore_revision=context.form.get("revision", ""))
    return _changed(context, changed, f"The earlier text is back, as revision {changed.revision}.")


def bring_back(context: PageContext) -> Response:
    restored = context.call(update.update, id=context.path["id"], restore=True)
    return _changed(context, restored, f"Brought back #{restored.id}.")


def put_away(context: PageContext) -> Response:
    gone = context.call(forget.forget, id=context.path["id"])
    return _changed(context, gone, f"Forgot #{gone.id}.", undo=f"/memories/{gone.id}/restore")


def erase(context: PageContext) -> Response:
    memory = context.call(get.look, id=context.path["id"], history=True)
    context.confirm(
        f"Erase #{memory.id} for good?",
        f"“{memory.title}” goes, with every revision and link. No restore from a backup brings it back.",
        "Erase for good",
    )
    erased = context.call(forget.forget, id=memory.id, erase=True)
    return context.done("/memories", f"Erased #{erased.id}.", erased.warnings)


def link(context: PageContext) -> Response:
    given = context.filled("target_id", "relation", "remove")
    linked = context.call(links.link, source_id=context.path["id"], **given)
    here = f"/memories/{linked.source_id}"
    if linked.status == "linked":
        return context.done(context.back(here), f"Linked to #{linked.target_id}.")
    undo = address(f"{here}/link", target_id=linked.target_id, relation=linked.relation)
    return context.done(context.back(here), "The link is removed.", undo=undo)


def _changed(context: PageContext, result: UpdateReply | ForgetReply, text: str, undo: str | None = None) -> Response:
    if result.status == "proposed":
        text, undo = _PROPOSED.format(result.proposal), None
    return context.done(context.back(f"/memories/{result.id}"), text, result.warnings, undo)


PAGES = [
    Page("GET", "/memories/new", new_form),
    Page("POST", "/memories/new", create, new_form),
    Page("GET", "/memories/{id}/edit", edit_form),
    Page("POST", "/memories/{id}/edit", edit, edit_form),
    Page("POST", "/memories/{id}/move", move, memories.memory),
    Page("POST", "/memories/{id}/offer", offer, memories.memory),
    Page("POST", "/memories/{id}/link", link, memories.memory),
    Page("POST", "/memories/{id}/pin", pin),
    Page("POST", "/memories/{id}/keep", never_expire),
    Page("POST", "/memories/{id}/revert", revert),
    Page("POST", "/memories/{id}/restore", bring_back),
    Page("POST", "/memories/{id}/forget", put_away),
    Page("POST", "/memories/{id}/erase", erase),
]
