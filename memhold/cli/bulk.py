"""What the commands that change many memories or proposals share: their options, the preview and the question."""

import sys
from collections.abc import Mapping
from typing import Any

import click
from click.core import ParameterSource

from memhold.cli.layout import counted, table
from memhold.cli.memories import filter_options, origin_options
from memhold.cli.session import Function, Reply, Session, confirm, yes_option
from memhold.errors import Invalid
from memhold.text.quoting import printable

_TIMEOUT = 3600  # changing a whole vault takes minutes
_DONE = {"forget": "Forgot", "tag": "Tagged", "untag": "Untagged", "pin": "Pinned", "unpin": "Unpinned"}
_DONE |= {"move": "Moved", "approve": "Approved", "reject": "Rejected"}


def choice_options(function: Function) -> Function:
    function = click.option("--all", "everything", is_flag=True, help="Needed with neither ids nor filters.")(function)
    function = click.option("--dry-run", is_flag=True, help="Only show what would change.")(function)
    return click.argument("ids", nargs=-1)(yes_option(function))


def memory_options(function: Function) -> Function:
    """Ids, or the filters of `memhold timeline`."""
    return filter_options(origin_options(choice_options(function)))


def is_single(options: Mapping[str, Any]) -> bool:
    """One id and nothing else, which is done without asking."""
    return len(options["ids"]) == 1 and not any(value for name, value in options.items() if name not in ("ids", "yes"))


def run(session: Session, action: str, options: Mapping[str, Any], **details: Any) -> None:
    """Shows what would change and asks, unless --yes was given."""
    _refuse_empty_values(options)
    given = {name: value for name, value in options.items() if value and name not in ("yes", "dry_run")}
    if not given.keys() - {"time_zone", "include_superseded"}:
        raise click.UsageError("Give ids or a filter, or pass --all.")
    if "session_label" in given:
        given["session"] = given.pop("session_label")
    given |= {"action": action, **details}
    path = "/bulk/review" if action in ("approve", "reject") else "/bulk"
    session.client.timeout = _TIMEOUT
    if options["dry_run"] or not options["yes"]:
        preview = session.request("POST", path, **given)
        if options["dry_run"] or not preview["count"]:
            return session.show(preview, _render(preview))
        if sys.stdin.isatty():
            click.echo(printable("\n".join([_render(preview), *preview["warnings"]])), err=True)
        confirm(f"{action.capitalize()} {_counted(preview)}?", yes=False)
        given["preview"] = preview["preview"]
    reply = session.request("POST", path, apply=True, **given)
    return session.show(reply, _render(reply))


def _refuse_empty_values(options: Mapping[str, Any]) -> None:
    """An unset shell variable must not widen the change, as a filter that is left out would."""
    context = click.get_current_context()
    for name, value in options.items():
        items = [value] if isinstance(value, str) else [] if value is None else value
        given = context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        if given and not isinstance(items, bool) and not (items and all(item.strip() for item in items)):
            raise Invalid(f"A value for {name.removesuffix('_label').replace('_', '-')} is empty. Nothing was changed.")


def _counted(reply: Reply) -> str:
    nouns = ("proposal", "proposals") if reply["action"] in ("approve", "reject") else ("memory", "memories")
    return counted(reply["count"], *nouns)


def _render(reply: Reply) -> str:
    if not reply["count"]:
        lines = ["Nothing to change."]
    elif reply["applied"]:
        lines = [f"{_DONE[reply['action']]} {_counted(reply)}. To undo: memhold undo --batch {reply['batch']} --yes"]
    else:
        places = ", ".join(f"{name} ({count:,})" for name, count in reply["namespaces"].items())
        lines = [f"This would {reply['action']} {_counted(reply)} in {places}:"]
        lines.append(table(reply["examples"], "id", "namespace", "title"))
        if more := reply["count"] - len(reply["examples"]):
            lines.append(f"and {more:,} more.")
    for skipped in reply["skipped"]:
        ids = ", ".join(f"#{number}" for number in skipped["ids"]) + ", ..." * (skipped["count"] > len(skipped["ids"]))
        lines.append(f"Skipped {skipped['count']:,} ({ids}): {skipped['reason']}")
    return "\n".join(lines)
