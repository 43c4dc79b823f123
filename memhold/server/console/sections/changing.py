"""The buttons on one memory: moving, pinning, linking, forgetting and bringing back.

A change that takes something from the team asks first, and says what follows.
"""

from collections.abc import Sequence

from starlette.responses import Response

from memhold.auth.access import Level
from memhold.memory.editing import consequences, forget, links, update
from memhold.memory.team import review
from memhold.schemas.consequences import Stakes
from memhold.schemas.editing import ForgetReply, UpdateReply
from memhold.schemas.memories import MemoryHeading
from memhold.schemas.review import Offer
from memhold.server.console.page_context import Page, PageContext, address
from memhold.server.console.questions import ask
from memhold.server.console.sections import memories

PROPOSED = "Sent for review as proposal #{}. Nothing changes until it is approved."


def move(context: PageContext) -> Response:
    stakes, access = _stakes(context), context.person.access
    memory = stakes.memory
    namespace = Offer.parse({"id": memory.id, "namespace": context.form.get("namespace", "")}).namespace
    allowed = all(context.person.can(name, Level.WRITE) for name in (memory.namespace, namespace))
    if allowed and access.is_private(namespace) and not access.is_private(memory.namespace):
        whose = "" if stakes.own else f" {memory.author} wrote it."
        ask(
            context,
            f"Take #{memory.id} out of {memory.namespace}?",
            f"“{memory.title}” goes to {namespace}, which is private.{whose} Your teammates and their agents will no "
            f"longer find it.{_left_behind(stakes)}",
            "Move it",
        )
    moved = context.call(update.update, id=memory.id, namespace=namespace)
    undo = address(f"/memories/{moved.id}/move", namespace=memory.namespace, confirmed="yes")
    return changed(context, moved, f"#{moved.id} is now in {moved.namespace}.", undo)


def offer(context: PageContext) -> Response:
    offered = context.call(review.offer, id=context.path["id"], namespace=context.form.get("namespace", ""))
    return context.done("/inbox/proposals", PROPOSED.format(offered.id))


def pin(context: PageContext) -> Response:
    pinned = context.call(update.pin, id=context.path["id"], **context.filled("pinned"))
    text = "Pinned #{}. It will not fade." if pinned.pinned else "Unpinned #{}."
    return context.done(context.back(f"/memories/{pinned.id}"), text.format(pinned.id))


def never_expire(context: PageContext) -> Response:
    kept = context.call(update.update, id=context.path["id"], expires_at="never")
    return changed(context, kept, f"#{kept.id} no longer expires.")


def revert(context: PageContext) -> Response:
    result = context.call(update.update, id=context.path["id"], restore_revision=context.form.get("revision", ""))
    return changed(context, result, f"The earlier text is back, as revision {result.revision}.")


def bring_back(context: PageContext) -> Response:
    stakes = _stakes(context)
    memory, current = stakes.memory, stakes.current
    supersedes = context.form.get("supersedes") or None
    if current and context.person.can(memory.namespace, Level.PROPOSE):
        may_replace = current.namespace == memory.namespace and not (current.path or memory.path)
        choice = ask(
            context,
            f"Bring back #{memory.id}?",
            f"#{current.id}, “{current.title}”, has taken its place. If both are current, agents get two answers, and "
            "nothing shows any more that one replaced the other.",
            "Have both current",
            {str(current.id): f"Let it replace #{current.id}"} if may_replace else {},
        )
        supersedes = choice or supersedes
    restored = context.call(update.update, id=memory.id, restore=True, supersedes=supersedes)
    retired = "".join(f" It supersedes #{number}." for number in restored.superseded or ())
    return changed(context, restored, f"Brought back #{restored.id}.{retired}")


def put_away(context: PageContext) -> Response:
    stakes = _stakes(context)
    memory, earlier, choice = stakes.memory, stakes.corrected, ""
    if earlier and memory.state == "live" and context.person.can(memory.namespace, Level.PROPOSE):
        may_return = all(e.namespace == memory.namespace and not e.path for e in earlier)
        may_return &= context.person.can(memory.namespace, Level.WRITE)
        choice = ask(
            context,
            f"Forget the correction #{memory.id}?",
            f"“{memory.title}” leaves the agents' sight.{_left_behind(stakes)}",
            "Forget it",
            {"revive": f"Bring back {_numbers(earlier)} in its place"} if may_return else {},
        )
    gone = context.call(forget.forget, id=memory.id)
    undo = f"/memories/{gone.id}/restore"
    if choice != "revive" or gone.status != "forgotten":
        return changed(context, gone, f"Forgot #{gone.id}.", undo)
    for other in earlier:
        context.call(update.update, id=other.id, restore=True)
    undo = address(undo, supersedes=",".join(str(other.id) for other in earlier))
    text = f"Forgot #{gone.id}, and brought back {_numbers(earlier)}."
    return context.done(context.back(f"/memories/{gone.id}"), text, undo=undo)


def erase(context: PageContext) -> Response:
    stakes = _stakes(context)
    context.confirm(
        f"Erase #{stakes.memory.id} for good?",
        f"“{stakes.memory.title}” goes, with every revision and link. No restore from a backup brings it back."
        + _left_behind(stakes),
        "Erase for good",
    )
    erased = context.call(forget.forget, id=stakes.memory.id, erase=True)
    return context.done("/memories", f"Erased #{erased.id}.", erased.warnings)


def link(context: PageContext) -> Response:
    given = context.filled("target_id", "relation", "remove")
    linked = context.call(links.link, source_id=context.path["id"], **given)
    here = f"/memories/{linked.source_id}"
    if linked.status == "linked":
        return context.done(context.back(here), f"Linked to #{linked.target_id}.")
    undo = address(f"{here}/link", target_id=linked.target_id, relation=linked.relation)
    return context.done(context.back(here), "The link is removed.", undo=undo)


def changed(context: PageContext, result: UpdateReply | ForgetReply, text: str, undo: str | None = None) -> Response:
    if result.status == "proposed":
        text, undo = PROPOSED.format(result.proposal), None
    return context.done(context.back(f"/memories/{result.id}"), text, result.warnings, undo)


def _stakes(context: PageContext) -> Stakes:
    return context.call(consequences.stakes, id=context.path["id"])


def _left_behind(stakes: Stakes) -> str:
    if not stakes.corrected:
        return ""
    return (
        f" What it corrected ({_numbers(stakes.corrected)}) stays superseded, so no version of this will be current in "
        f"{stakes.corrected[0].namespace}."
    )


def _numbers(found: Sequence[MemoryHeading]) -> str:
    return ", ".join(f"#{memory.id}" for memory in found)


PAGES = [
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
