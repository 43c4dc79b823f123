"""Adding, changing and removing memories."""

import re

from starlette.responses import Response

from memhold.arguments import Result
from memhold.memory import diffs, forget, get, links, review, save, status, update
from memhold.memory.types import TRAITS
from memhold.server.console.desk import Desk, Page, address
from memhold.server.console.display.excerpts import untitled
from memhold.server.console.sections import memories

_EDITABLE = ("title", "content", "content_type", "tags", "occurred_at", "expires_at")
_PROPOSED = "Sent for review as proposal #{}. Nothing changes until it is approved."


def _as_form(memory: Result) -> dict[str, str]:
    """Each field as a browser would send it back untouched."""
    title = "" if untitled(memory["title"], memory["content"]) else memory["title"]
    one_line = {"title": title, "tags": ", ".join(memory["tags"])}
    return (
        {"content_type": memory["content_type"]}
        | {name: text.replace("\r", "").replace("\n", "") for name, text in one_line.items()}
        | {name: re.sub(r"\.\d+", "", memory[name] or "") for name in ("occurred_at", "expires_at")}
        | {"content": memory["content"].replace("\r\n", "\n").replace("\r", "\n")}
    )


def new_form(desk: Desk) -> Response:
    values, replaced = dict.fromkeys(_EDITABLE, "") | {"content_type": "note"}, None
    if number := desk.form.get("supersedes") or desk.query.get("supersedes"):
        replaced = desk.ask(get.look, id=number)
        values = _as_form(replaced) | {"occurred_at": "", "expires_at": ""}
    values |= {"namespace": desk.query.get("namespace", desk.person.home)} | desk.form
    known = desk.ask(status.status)
    return desk.show("edit", values=values, memory=None, replaced=replaced, reach=known, types=list(TRAITS))


def create(desk: Desk) -> Response:
    given = desk.filled(*_EDITABLE, "namespace", "supersedes")
    saved = desk.ask(save.save, **{"content": ""} | given)
    if saved["status"] == "proposed":
        return desk.done("/inbox/proposals", _PROPOSED.format(saved["id"]), saved["warnings"])
    if saved["status"] == "duplicate":
        text = f"#{saved['id']} already says exactly this, so nothing was added."
    else:
        text = f"Saved #{saved['id']}." + "".join(f" It supersedes #{number}." for number in saved["superseded"])
    return desk.done(f"/memories/{saved['id']}", text, saved["warnings"])


def edit_form(desk: Desk) -> Response:
    """If someone else saved first, the form keeps what was typed and shows what that would overwrite."""
    memory = desk.ask(get.look, id=desk.path["id"])
    revision = {"expected_revision": memory["revision"]}
    values, overwritten = _as_form(memory) | revision | desk.form, None
    if desk.error and "current_revision" in desk.error.facts:
        values = _as_form(memory) | revision | _changes(desk)
        overwritten = diffs.blocks(memory["content"], values["content"])
    return desk.show("edit", values=values, memory=memory, overwritten=overwritten, replaced=None, types=list(TRAITS))


def _changes(desk: Desk) -> dict[str, str]:
    """What was typed over, since the form was opened. A field cannot carry every text unharmed."""
    opened = _as_form(desk.ask(get.look, id=desk.path["id"], revision=desk.form.get("expected_revision")))
    return {name: desk.form[name] for name in _EDITABLE if desk.form.get(name, opened[name]) != opened[name]}


def edit(desk: Desk) -> Response:
    if not (changes := _changes(desk)):
        return _changed(desk, desk.ask(get.look, id=desk.path["id"]), "Nothing was changed.")
    changed = desk.ask(update.update, id=desk.path["id"], **changes, **desk.filled("expected_revision"))
    return _changed(desk, changed, f"Saved revision {changed['revision']}.")


def move(desk: Desk) -> Response:
    moved = desk.ask(update.update, id=desk.path["id"], namespace=desk.form.get("namespace", ""))
    return _changed(desk, moved, f"#{moved['id']} is now in {moved['namespace']}.")


def offer(desk: Desk) -> Response:
    offered = desk.ask(review.offer, id=desk.path["id"], namespace=desk.form.get("namespace", ""))
    return desk.done("/inbox/proposals", _PROPOSED.format(offered["id"]))


def pin(desk: Desk) -> Response:
    pinned = desk.ask(update.pin, id=desk.path["id"], **desk.filled("pinned"))
    text = "Pinned #{}. It will not fade." if pinned["pinned"] else "Unpinned #{}."
    return _changed(desk, pinned, text.format(pinned["id"]))


def never_expire(desk: Desk) -> Response:
    kept = desk.ask(update.update, id=desk.path["id"], expires_at="never")
    return _changed(desk, kept, f"#{kept['id']} no longer expires.")


def revert(desk: Desk) -> Response:
    changed = desk.ask(update.update, id=desk.path["id"], restore_revision=desk.form.get("revision", ""))
    return _changed(desk, changed, f"The earlier text is back, as revision {changed['revision']}.")


def bring_back(desk: Desk) -> Response:
    restored = desk.ask(update.update, id=desk.path["id"], restore=True)
    return _changed(desk, restored, f"Brought back #{restored['id']}.")


def put_away(desk: Desk) -> Response:
    gone = desk.ask(forget.forget, id=desk.path["id"])
    return _changed(desk, gone, f"Forgot #{gone['id']}.", undo=f"/memories/{gone['id']}/restore")


def erase(desk: Desk) -> Response:
    memory = desk.ask(get.look, id=desk.path["id"], history=True)
    desk.confirm(
        f"Erase #{memory['id']} for good?",
        f"“{memory['title']}” goes, with every revision and link. No restore from a backup brings it back.",
        "Erase for good",
    )
    erased = desk.ask(forget.forget, id=memory["id"], erase=True)
    return desk.done("/memories", f"Erased #{erased['id']}.", erased["warnings"])


def link(desk: Desk) -> Response:
    given = desk.filled("target_id", "relation", "remove")
    linked = desk.ask(links.link, source_id=desk.path["id"], **given)
    here = f"/memories/{linked['source_id']}"
    if linked["status"] == "linked":
        return desk.done(desk.back(here), f"Linked to #{linked['target_id']}.")
    undo = address(f"{here}/link", target_id=linked["target_id"], relation=linked["relation"])
    return desk.done(desk.back(here), "The link is removed.", undo=undo)


def _changed(desk: Desk, result: Result, text: str, undo: str | None = None) -> Response:
    if result.get("status") == "proposed":
        text, undo = _PROPOSED.format(result["proposal"]), None
    return desk.done(desk.back(f"/memories/{result['id']}"), text, result.get("warnings", ()), undo)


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
