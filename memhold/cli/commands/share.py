import sys
from collections.abc import Sequence

import click

from memhold.cli.layout import counted
from memhold.cli.session import Reply, Session, remote
from memhold.client.project import KINDS

_AT_ONCE = 100


def _entry(capture: Reply) -> str:
    head = f"#{capture['id']}  {capture['kind']}, {capture['occurred_at'][:10]}, for {capture['destination']}"
    more = f"Shortened. See: memhold get {capture['id']}" if capture["shortened"] else ""
    return "\n".join(filter(None, [head, capture["title"], capture["snippet"], more])).replace("\n", "\n    ")


def _list(session: Session, project: str | None, kinds: Sequence[str]) -> list[Reply]:
    found: list[Reply] = []
    before = None
    while True:
        page = session.request("GET", "/captures", project=project, kinds=list(kinds) or None, before_id=before)
        found += page["captures"]
        if not (before := page["next_before_id"]):
            return found


def _share(session: Session, ids: Sequence[int | str]) -> None:
    parts = [ids[start : start + _AT_ONCE] for start in range(0, len(ids), _AT_ONCE)]
    replies = [session.request("POST", "/captures/share", ids=part) for part in parts]
    outcomes = [outcome for reply in replies for outcome in reply["outcomes"]]
    batches = [reply["batch"] for reply in replies if reply["batch"]]
    lines = [f"#{outcome['id']} {outcome['status']}: {outcome['detail']}" for outcome in outcomes]
    lines += [f"To take that back: memhold undo --batch {batch}" for batch in batches]
    session.show({"outcomes": outcomes, "batches": batches}, "\n".join(lines) or "There is nothing to share.")
    if any(outcome["status"] == "skipped" for outcome in outcomes):
        sys.exit(1)


@click.command("share")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--project", metavar="NAME", help="Default: this checkout's; outside one, every project.")
@click.option(
    "--kind", "kinds", multiple=True, type=click.Choice(KINDS), help="Repeatable. Default: decision, correction, fix."
)
@click.option("--except", "kept", multiple=True, type=int, metavar="ID", help="Keep this one private. Repeatable.")
@click.option("--yes", is_flag=True, help="Share all that would be listed, without asking.")
@remote
def command(
    session: Session,
    ids: tuple[str, ...],
    project: str | None,
    kinds: tuple[str, ...],
    kept: tuple[int, ...],
    yes: bool,
) -> None:
    """Review your private captures, and share them with their projects. With IDs, share just those."""
    if ids:
        return _share(session, ids)
    if project is None and (here := session.project()):
        project = here.name
    found = _list(session, project and project.removeprefix("projects/"), kinds)
    found = [capture for capture in found if capture["id"] not in kept]
    listed = [capture["id"] for capture in found]
    if yes:
        return _share(session, listed)
    advice = "To share all of these, pass --yes, with --except ID for any to keep private. Or name the ids to share."
    nothing = f"You have no private captures to share{f' in {project}' if project else ''}."
    session.show({"captures": found}, "\n\n".join([*map(_entry, found), advice]) if found else nothing)
    is_asked = found and not session.as_json and sys.stdin.isatty()
    if is_asked and click.confirm(f"Share {counted(len(found), 'capture')} now?"):
        _share(session, listed)
    return None
