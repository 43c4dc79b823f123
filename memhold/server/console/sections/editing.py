"""The form that adds, edits or supersedes a memory. Whatever goes wrong, it comes back with what was typed."""

from datetime import tzinfo

from starlette.responses import Response

from memhold.auth.access import Level
from memhold.errors import Conflict, NotFound
from memhold.memory.editing import consequences, save, update
from memhold.memory.reading import diffs, get
from memhold.memory.upkeep import status
from memhold.periods import zone
from memhold.schemas.content_types import TRAITS
from memhold.schemas.reading import MemoryReply
from memhold.server.console import memory_form
from memhold.server.console.page_context import Page, PageContext
from memhold.server.console.sections.changing import PROPOSED, changed

_RETIRED = ("forgotten", "archived", "superseded")


def new_form(context: PageContext) -> Response:
    values, replaced = dict(memory_form.BLANK), None
    if number := context.form.get("supersedes") or context.query.get("supersedes"):
        replaced = _look(context, number)
        if replaced is None or replaced.state in ("forgotten", "superseded"):
            return _instead(context, number, replaced, context.form)
        context.person.require(replaced.namespace, Level.PROPOSE, "supersede memories")
        values = memory_form.values_of(replaced, _zone(context)) | dict.fromkeys(memory_form.TIMES, "")
    values["namespace"] = context.query.get("namespace", context.person.home)
    return _show(context, values | context.form, replaced=replaced)


def create(context: PageContext) -> Response:
    typed = context.filled(*memory_form.FIELDS, "namespace", "supersedes")
    saved = context.call(save.save, **{"content": ""} | memory_form.arguments_of(typed, _zone(context)))
    if saved.status == "proposed":
        return context.done("/inbox/proposals", PROPOSED.format(saved.id), saved.warnings)
    if saved.status == "duplicate":
        text = f"#{saved.id} already says exactly this, so nothing was added."
    else:
        text = f"Saved #{saved.id}." + "".join(f" It supersedes #{number}." for number in saved.superseded or ())
    return context.done(f"/memories/{saved.id}", text, saved.warnings)


def edit_form(context: PageContext) -> Response:
    """If someone else saved first, the form shows what saving again would overwrite."""
    if not context.form:
        memory = context.call(get.look, id=context.path["id"])
        context.person.require(memory.namespace, Level.PROPOSE, "change memories")
        return _show(context, _values(context, memory), memory=memory)
    current, opened = _look(context, context.path["id"]), _opened(context)
    if current is None or opened is None or _retired_since(opened, current):
        return _instead(context, context.path["id"], current, context.form, opened)
    if current.revision == opened.revision:
        return _show(context, _values(context, current) | context.form, memory=current)
    values = _values(context, current) | _changes(context, opened)
    return _show(context, values, memory=current, overwritten=diffs.blocks(current.content, values["content"]))


def edit(context: PageContext) -> Response:
    """`restore` in the address is the revision that the person saw retired, and asked to bring back."""
    current = context.call(get.look, id=context.path["id"], history=True)
    opened = _opened(context) or current
    changes, restore = _changes(context, opened), context.query.get("restore")
    if not (changes or restore):
        return context.done(context.back(f"/memories/{current.id}"), "Nothing was changed.")
    if _retired_since(opened, current) and not restore:
        raise Conflict(f"Nothing was changed: #{current.id} was {current.state} while you were writing.")
    result = context.call(
        update.update,
        id=current.id,
        expected_revision=restore or context.form.get("expected_revision") or None,
        restore=bool(restore),
        **memory_form.arguments_of(changes, _zone(context)),
    )
    return changed(context, result, f"Saved revision {result.revision}.")


def _instead(
    context: PageContext,
    number: str,
    gone: MemoryReply | None,
    typed: dict[str, str],
    opened: MemoryReply | None = None,
) -> Response:
    """The text that was meant for a memory which is gone or retired, as a new memory or as the next correction."""
    if not typed:
        raise NotFound(f"#{number[:20]} is not a current memory, so it cannot be superseded.")
    successor = context.call(consequences.stakes, id=gone.id).current if gone else None
    values = memory_form.BLANK | {"namespace": gone.namespace if gone else context.person.home} | typed
    if successor and opened and "occurred_at" not in _changes(context, opened):
        values["occurred_at"] = ""  # a correction holds from now, not from when the old version began
    replaced = context.call(get.look, id=successor.id) if successor and not successor.path else None
    return _show(context, values, replaced=replaced, lost=number[:20], gone=gone, opened=opened)


def _show(context: PageContext, values: dict[str, str], **more: object) -> Response:
    absent = dict.fromkeys(("memory", "replaced", "overwritten", "lost", "gone", "opened"))
    reach = context.call(status.status)
    return context.show("edit", values=values, reach=reach, types=list(TRAITS), **absent | more)


def _look(context: PageContext, number: str, revision: str | None = None) -> MemoryReply | None:
    try:
        return context.call(get.look, id=number, history=True, revision=revision)
    except NotFound:
        return None


def _opened(context: PageContext) -> MemoryReply | None:
    """The memory as it was when the form was opened."""
    return _look(context, context.path["id"], context.form.get("expected_revision") or None)


def _retired_since(opened: MemoryReply, current: MemoryReply) -> bool:
    return current.state in _RETIRED and current.state != opened.state


def _values(context: PageContext, memory: MemoryReply) -> dict[str, str]:
    return memory_form.values_of(memory, _zone(context)) | {"expected_revision": str(memory.revision)}


def _changes(context: PageContext, opened: MemoryReply) -> dict[str, str]:
    """Only what was typed over: a control cannot carry every text unharmed."""
    before = memory_form.values_of(opened, _zone(context))
    return {name: context.form[name] for name in before if context.form.get(name, before[name]) != before[name]}


def _zone(context: PageContext) -> tzinfo:
    return zone(context.person.tenant.policy.time_zone)


PAGES = [
    Page("GET", "/memories/new", new_form),
    Page("POST", "/memories/new", create, new_form),
    Page("GET", "/memories/{id}/edit", edit_form),
    Page("POST", "/memories/{id}/edit", edit, edit_form),
]
