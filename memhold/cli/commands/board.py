from typing import Any

import click

from memhold.cli.layout import table
from memhold.cli.session import Reply, Session, not_empty, remote, text_argument
from memhold.client.http import Refused
from memhold.errors import Conflict, Invalid

_WHEN_EMPTY = {"listed": "No claims or notices.", "released": "Nothing to release."}

paths_argument = click.argument("paths", nargs=-1, type=click.Path(readable=False))
task_option = click.option("--task", metavar="NAME", callback=not_empty, help="A task, such as a ticket's number.")
where_option = click.option("-n", "--namespace", help="Such as projects/api. Default: shared.")
among_option = click.option("-n", "--namespace", help="A name or a pattern. Default: all.")
session_option = click.option("--session", "label", metavar="LABEL", help="Tells one agent's runs apart.")


def _claims(claims: list[Reply]) -> str:
    rows = [claim | {"claim": claim.get("path") or f"task: {claim['task']}"} for claim in claims]
    return table(rows, "claim", "namespace", "author", "session", "expires_at", "id", "text")


def _render(result: Reply) -> str:
    parts = [] if result["status"] == "listed" else [f"{result['status'].capitalize()}:"]
    if not result["claims"] and not result["notices"]:
        return _WHEN_EMPTY[result["status"]]
    if result["notices"]:
        rows = [notice | {"notice": notice["text"]} for notice in result["notices"]]
        parts.append(table(rows, "namespace", "author", "expires_at", "id", "notice"))
    if result["claims"]:
        parts.append(("\n" if result["notices"] else "") + _claims(result["claims"]))
    if result["omitted"]:
        parts.append(f"{result['omitted']} more: name a namespace, paths or a task.")
    return "\n".join(parts)


def _paths(paths: tuple[str, ...]) -> tuple[str, ...]:
    if paths != ("-",):
        return paths
    # Without paths, a release would let go of everything.
    if not (lines := tuple(filter(str.strip, text_argument("-").splitlines()))):
        raise Invalid("Standard input holds no paths.")
    return lines


def _claim_in_project(session: Session, arguments: dict[str, Any]) -> None:
    """Without the right to write in the checkout's project, the claim goes to `shared`."""
    if not arguments["namespace"] and (project := session.project()):
        try:
            session.tool("team_board", _render, **arguments | {"namespace": project.namespace})
            return
        except Refused as error:
            if error.code != "forbidden":
                raise
    session.tool("team_board", _render, **arguments)


@click.group("board")
def command() -> None:
    """Claims and notices, for agents that work side by side."""


@command.command("list")
@paths_argument
@task_option
@among_option
@remote
def list_(session: Session, paths: tuple[str, ...], **arguments: Any) -> None:
    """Show the board, or only the claims that overlap PATHS."""
    session.tool("team_board", _render, action="list", paths=_paths(paths), **arguments)


@command.command()
@paths_argument
@task_option
@click.option("--text", help="What you are doing there.")
@click.option("--ttl", metavar="DURATION", help="Default: 30m, and at most 24h.")
@click.option("-n", "--namespace", help="Default: the checkout's project, or else shared.")
@session_option
@remote
def claim(session: Session, paths: tuple[str, ...], label: str | None, **arguments: Any) -> None:
    """Claim or renew PATHS, or a task. Fails if another holds any of it.

    PATHS start at the repository's root; - reads them from standard input, one a line.
    """
    try:
        _claim_in_project(session, arguments | {"action": "claim", "paths": _paths(paths), "session": label})
    except Refused as error:
        if not isinstance(held := error.facts.get("claims"), list):
            raise
        raise Conflict(f"{error.message.splitlines()[0]}\n{_claims(held)}", claims=held) from error


@command.command()
@paths_argument
@task_option
@click.option("--id", callback=not_empty, help="One claim or notice. Another agent's needs `admin` in its namespace.")
@among_option
@session_option
@remote
def release(session: Session, paths: tuple[str, ...], label: str | None, **arguments: Any) -> None:
    """Release your claims on PATHS or a task; with neither, all of them."""
    session.tool("team_board", _render, action="release", paths=_paths(paths), session=label, **arguments)


@command.command()
@click.argument("text")
@click.option("--ttl", metavar="DURATION", help="Default: 4h, and at most 7d.")
@where_option
@session_option
@remote
def notice(session: Session, text: str, label: str | None, **arguments: Any) -> None:
    """Post a short-lived notice. TEXT may be - for standard input."""
    session.tool("team_board", _render, action="notice", text=text_argument(text), session=label, **arguments)
