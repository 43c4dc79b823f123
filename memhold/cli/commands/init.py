import sys
from dataclasses import dataclass
from typing import Any

import click

from memhold.cli.layout import counted
from memhold.cli.session import Session, not_empty, remote
from memhold.cli.sync_report import describe, sync_with_progress
from memhold.client import sharing
from memhold.client.project import Project, slug
from memhold.client.retrying import Retrying
from memhold.client.sync import commits, project_file
from memhold.client.sync.folder import Folder
from memhold.client.sync.guards import NotTheLatest, Refusal
from memhold.errors import Invalid
from memhold.text.quoting import printable

_PRIMER_TOKENS = 2000


@dataclass
class _Setup:
    """Prints each step as it ends, and gathers them for --json."""

    session: Session
    asks: bool
    result: dict[str, Any]

    def say(self, text: str, **facts: Any) -> None:
        self.result |= facts
        if not self.session.as_json:
            click.echo(printable(text))


@click.command("init")
@click.option("--project", "name", metavar="NAME", callback=not_empty, help="Default: the repository's name.")
@click.option("--share/--no-share", default=None, help="Whether what agents learn here goes to the team. Default: yes.")
@click.option("--commits/--no-commits", "with_commits", default=None, help="Bring in commit messages that say why.")
@click.option("--most-commits", type=click.IntRange(1, 5000), default=commits.MOST, metavar="N", help="Default: 200.")
@click.option("--yes", is_flag=True, help="Ask nothing: take the usual name, and answer yes.")
@remote
def command(
    session: Session, name: str | None, share: bool | None, with_commits: bool | None, most_commits: int, yes: bool
) -> None:
    """Set a checkout up: name its project, turn sharing on, sync its documents and show what agents will be told.

    Running it again is safe. Without a terminal it asks nothing, and brings in commit messages only when told to.
    """
    folder, project = Folder(None), session.project()
    if project is None or folder.git is None:
        raise Invalid("This is not a git checkout. For any other folder: memhold sync FOLDER --namespace NAME")
    if project.problem:
        raise Invalid(f"Correct this first: {project.problem}")
    setup = _Setup(session, not (yes or session.as_json) and sys.stdin.isatty(), {})
    if name is None and setup.asks and not project.named_in_file:
        name = click.prompt("Project name", default=project.name, err=True)
    if share is None and not project.overrules:
        question = "Share the decisions, corrections and fixes from agents' conversations here with the team?"
        share = not setup.asks or click.confirm(question, default=True, err=True)
    project = project._replace(name=slug(name.removeprefix("projects/"))) if name else project

    # The sync comes first, so that a name which is refused or taken is not written down.
    failed = _sync(setup, folder, project)
    file = project_file.write(folder.root / folder.scope, project.name, share)
    project = session.project() or project
    captures = sharing.describe(session.client, project)
    setup.say(
        f"\n{file} names the project {project.name}. Commit it, so that the whole team uses it.\n{captures}",
        project=project.name,
        namespace=project.namespace,
        file=str(file),
        share=sorted(project.shared),
    )
    _offer_commits(setup, folder, project, True if yes and with_commits is None else with_commits, most_commits)
    primer = session.client.tool("memory_context", namespace=project.namespace, token_budget=_PRIMER_TOKENS).result
    # The server's line on captures knows nothing of the project file, so the hook replaces it too.
    text = primer["text"].replace(primer["sharing"], captures, 1) if primer.get("sharing") else primer["text"]
    setup.say(f"\nAgents that start here are now told:\n\n{text}", primer=text)
    setup.say("\nNext: `memhold setup` connects your editor, and docs/sync.md shows how to sync on each push.")
    if session.as_json:
        session.show(setup.result, "")
    if failed:
        sys.exit(1)


def _sync(setup: _Setup, folder: Folder, project: Project) -> bool:
    """Returns whether any file failed."""
    try:
        summary = sync_with_progress(setup.session, folder, project.namespace)
    except NotTheLatest as refusal:
        setup.say(f"{project.namespace} is mirrored already, and stays as it is: {refusal.reason}.", sync=None)
        return False
    except Refusal as refusal:
        advice = "Name another project with --project, or see `memhold sync --force`."
        raise Invalid(f"{project.namespace} was not set up: {refusal.reason}. {advice}") from None
    setup.say("\n".join([describe(summary), *(f"Note: {one}" for one in summary.warnings)]), sync=summary.as_json())
    return bool(summary.failures)


def _offer_commits(setup: _Setup, folder: Folder, project: Project, wanted: bool | None, most: int) -> None:
    setup.result["commits"] = 0
    if wanted is False or not (items := commits.reasoned(folder, most)):
        return
    found = f"{counted(len(items), 'commit message')} with a reason"
    if wanted is None and not setup.asks:
        setup.say(f"\nThe history has {found}. To bring them in: memhold init --commits")
        return
    example = printable(items[0]["title"])
    if not (wanted or click.confirm(f"\nBring in {found}, such as {example!r}?", default=True, err=True)):
        return
    imported, failed, batch = commits.bring_in(Retrying(setup.session.client, None), project.namespace, items)
    text = f"\nBrought in {counted(imported, 'new commit message')}" + (
        f"; {failed:,} were refused." if failed else "."
    )
    if imported:
        text += f" To take that back: memhold undo --batch {batch}"
    if imported and setup.result["sync"]:
        stale = sync_with_progress(setup.session, folder, project.namespace).marked
        text += f"\nMarked as stale, since the code has moved on: {len(stale):,}." if stale else ""
    setup.say(text, commits=imported, commits_batch=batch if imported else None)
