"""Options and layouts that the commands on memories share."""

import textwrap
from collections.abc import Callable, Sequence

import click

from memhold.cli.detail_options import files_option, metadata_option
from memhold.cli.session import Function, Reply


def _options(*options: Callable[[Function], Function]) -> Callable[[Function], Function]:
    def add(function: Function) -> Function:
        for option in reversed(options):
            function = option(function)
        return function

    return add


def _split(context: click.Context, parameter: click.Parameter, values: Sequence[str]) -> list[str] | None:
    return [item for value in values for item in value.split(",")] or None


def _joined(context: click.Context, parameter: click.Parameter, values: Sequence[str]) -> str | None:
    return ",".join(values) or None


_WIDTH = 100
_TYPES = "decision, preference, antipattern, observation, research, project, handoff or note"
_TAGS = click.option(
    "--tags",
    "--tag",
    "tags",
    multiple=True,
    metavar="A,B",
    callback=_split,
    help="Tags; may be repeated.",
)
_TYPE = click.option("--type", "--content-type", "content_type", metavar="TYPE", help=f"One of {_TYPES}.")

field_options = _options(
    click.option("--title", help="Default: the first line."),
    _TYPE,
    click.option("-n", "--namespace", help="Such as shared or projects/api. A save's default is your private one."),
    _TAGS,
    click.option("--occurred-at", metavar="TIME", help="When the thing happened."),
    click.option("--session", "session_label", metavar="LABEL", help="The conversation or task that it came from."),
    click.option("--supersedes", multiple=True, metavar="ID", help="A memory that this corrects; may be repeated."),
    click.option("--key", help="A stable name. It replaces the last memory with that key."),
    click.option("--expires", "expires_at", metavar="WHEN", help="A duration (30d), a time, or never."),
)

filter_options = _options(
    click.option(
        "-n",
        "--namespace",
        multiple=True,
        callback=_joined,
        help="A name or a pattern; may be repeated. Default: all that you may read.",
    ),
    _TYPE,
    _TAGS,
    click.option("--any-tags", multiple=True, metavar="A,B", callback=_split, help="At least one of these tags."),
    metadata_option,
    files_option,
    click.option("--after", metavar="TIME", help="ISO 8601, yesterday, or a time ago (7d)."),
    click.option("--before", metavar="TIME", help="As --after."),
    click.option("--as-of", metavar="TIME", help="What was true then."),
    click.option("--include-superseded", is_flag=True, help="Also corrected and expired memories."),
    click.option("--time-zone", metavar="ZONE", help="For dates without one. Default: the tenant's."),
)


origin_options = _options(
    click.option("--author", help="Only this agent's."),
    click.option("--session", "session_label", metavar="LABEL", help="Only this conversation's or task's."),
)


def byline(memory: Reply) -> str:
    marks = [memory["content_type"], memory["namespace"], memory["author"], memory["occurred_at"][:10]]
    marks += [memory["state"]] if memory.get("state", "live") != "live" else []
    marks += ["pinned"] if memory.get("pinned") else []
    marks += [f"conflicts with {', '.join(map(str, memory['conflicts']))}"] if memory.get("conflicts") else []
    marks += filter(None, [memory.get("path"), memory.get("url"), *memory.get("files", ())])
    marks += [f"{key}={value}" for key, value in memory.get("metadata", {}).items()]
    marks += [f"may be stale: {memory['stale']}"] if memory.get("stale") else []
    return " · ".join([*marks, *(f"#{tag}" for tag in memory.get("tags", ()))])


def listed(memories: Sequence[Reply], empty: str = "No memories.", *, keep_lines: bool = False) -> str:
    """`keep_lines` is for excerpts, whose tables, lists and code would be lost in running text."""
    entries = []
    for memory in memories:
        title = " ".join(memory["title"].split())
        body = memory.get("snippet") or memory.get("content") or ""
        if " ".join(body.split()) == title:
            lines = []
        elif keep_lines:
            lines = [part for line in body.splitlines() for part in _wrapped(line)]
        else:
            lines = textwrap.wrap(" ".join(body.split()), _WIDTH)
        heading = f"#{memory['id']}  {title}" + (f" › {memory['section']}" if memory.get("section") else "")
        entries.append("\n    ".join([heading, *lines, byline(memory)]))
    return "\n\n".join(entries) or empty


def _wrapped(line: str) -> list[str]:
    return (
        [line] if line.startswith("|") else textwrap.wrap(line, _WIDTH, break_long_words=False, break_on_hyphens=False)
    )
