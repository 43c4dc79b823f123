"""Proposals, conflicts, near-duplicates and what is about to fade."""

from starlette.responses import Response

from memhold.arguments import Result
from memhold.memory import diffs, get, inbox, review, sweep
from memhold.memory.conflicts import dismiss, listing
from memhold.memory.upkeep import clusters
from memhold.server.console.desk import Desk, Page, address
from memhold.server.console.display.wording import counted
from memhold.server.tools.review import cleared_by

PAGE = 10
FADING_PAGE = 25


def first_waiting(desk: Desk) -> Response:
    waiting = desk.ask(inbox.waiting)
    return conflicts(desk) if waiting["conflicts"] and not waiting["proposals"] else proposals(desk)


def proposals(desk: Desk) -> Response:
    found = desk.ask(review.waiting, limit=PAGE, **desk.queried("after_id"))
    shown = [_in_full(desk, proposal) for proposal in found["proposals"]]
    return desk.show("proposals", proposals=shown, next_after_id=found["next_after_id"])


def _in_full(desk: Desk, proposal: Result) -> Result:
    """Nobody should approve a text of which they saw only the start."""
    if proposal["shortened"]:
        proposal = desk.ask(review.show, id=proposal["id"])["proposals"][0]
    diff = None
    if proposal["targets"] and "content" in proposal["changes"]:
        current = desk.ask(get.look, id=proposal["targets"][0]["id"], history=True)
        diff = diffs.blocks(current["content"], proposal["changes"]["content"])
    return proposal | {"diff": diff, "cleared": cleared_by(proposal)}


def approve(desk: Desk) -> Response:
    approved = desk.ask(review.approve, id=desk.path["id"], **desk.filled("force"))
    return desk.done(desk.back("/inbox/proposals"), f"Approved proposal #{approved['id']}.")


def reject(desk: Desk) -> Response:
    proposal = desk.ask(review.show, id=desk.path["id"])["proposals"][0]
    verb = "Reject" if proposal["may_approve"] else "Withdraw"
    desk.confirm(f"{verb} proposal #{proposal['id']}?", f"What {proposal['author']} proposed is not kept.", verb)
    ended = desk.ask(review.reject, id=proposal["id"])
    return desk.done(desk.back("/inbox/proposals"), f"Proposal #{ended['id']} is {ended['status']}.")


def conflicts(desk: Desk) -> Response:
    found = desk.ask(listing.open_conflicts, limit=PAGE, **desk.queried("cursor"))
    return desk.show("conflicts", found=found, differing=diffs.words)


def duplicates(desk: Desk) -> Response:
    return desk.show("duplicates", found=desk.ask(clusters.duplicate_clusters, limit=PAGE))


def keep(desk: Desk) -> Response:
    kept, back = desk.ask(inbox.keep, **desk.filled("id", "over")), desk.back("/inbox")
    if kept["status"] == "proposed":
        return desk.done(back, "Sent for review. Nothing changes until it is approved.")
    effects = [f"#{number} is {effect}" for effect in ("superseded", "forgotten") for number in kept[effect]]
    undo = address("/inbox/reopen", ids=",".join(map(str, [*kept["superseded"], *kept["forgotten"]])))
    return desk.done(back, f"Kept #{kept['id']}; {', '.join(effects)}.", undo=undo)


def reopen(desk: Desk) -> Response:
    restored = desk.ask(inbox.reopen, **desk.filled("ids"))
    return desk.done(desk.back("/inbox"), f"Brought back {_numbers(restored['ids'])}.")


def keep_all(desk: Desk) -> Response:
    result, back = desk.ask(dismiss.dismiss, **desk.filled("ids", "undo")), desk.back("/inbox")
    if result["status"] == "reopened":
        return desk.done(back, f"{_numbers(result['ids'])} are open again.")
    undo = address("/inbox/dismiss", ids=",".join(map(str, result["ids"])), undo="true")
    return desk.done(back, f"Kept {_numbers(result['ids'])}. They will not be flagged again.", undo=undo)


def fading(desk: Desk) -> Response:
    return desk.show("fading", found=desk.ask(inbox.fading, limit=FADING_PAGE), most=sweep.MOST_AT_ONCE)


def archive(desk: Desk) -> Response:
    if "undo" in desk.form:
        undone = desk.ask(sweep.sweep, undo=desk.form["undo"])
        text = f"Brought back {counted(len(undone['restored']), 'memory')}."
        return desk.done("/inbox/fading", text, undone["warnings"])
    swept = desk.ask(sweep.sweep, dry_run=False)
    undo = address("/inbox/archive", undo=swept["batch"]) if swept["batch"] else None
    return desk.done("/inbox/fading", f"Archived {counted(len(swept['archived']), 'memory')}.", undo=undo)


def _numbers(ids: list[int]) -> str:
    return ", ".join(f"#{number}" for number in ids)


PAGES = [
    Page("GET", "/inbox", first_waiting),
    Page("GET", "/inbox/proposals", proposals),
    Page("POST", "/inbox/proposals/{id}/approve", approve, proposals),
    Page("POST", "/inbox/proposals/{id}/reject", reject, proposals),
    Page("GET", "/inbox/conflicts", conflicts),
    Page("GET", "/inbox/duplicates", duplicates),
    Page("POST", "/inbox/keep", keep),
    Page("POST", "/inbox/reopen", reopen),
    Page("POST", "/inbox/dismiss", keep_all),
    Page("GET", "/inbox/fading", fading),
    Page("POST", "/inbox/archive", archive),
]
