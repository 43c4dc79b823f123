"""Layouts that the commands on conflicts, fading and upkeep share."""

from collections.abc import Sequence

import click

from memhold.cli.layout import table
from memhold.cli.memories import byline
from memhold.cli.session import Reply, Session


def section(heading: str, shown: int, total: int, body: str) -> str:
    return f"{heading} ({total if shown == total else f'{shown} of {total}'})\n{body}"


def side(memory: Reply) -> str:
    return f"  #{memory['id']}  {' '.join(memory['snippet'].split())}\n      {byline(memory)}"


def conflict(verdict: Reply, sides: Sequence[Reply], ids: Sequence[int]) -> str:
    change = f": {verdict['was']} -> {verdict['now']}" if verdict["was"] and verdict["now"] else ""
    lines = [" ".join(f"{verdict['reason']}{change}".split()), *map(side, sides)]
    if verdict["settle_command"]:
        lines.append(f"  If the later one is right: {verdict['settle_command']}")
    lines.append(f"  If both are true: memhold review dismiss {ids[0]} {ids[1]}")
    return "\n".join(lines)


def conflicts(pairs: Sequence[Reply]) -> str:
    return "\n\n".join(conflict(pair, (pair["earlier"], pair["later"]), pair["ids"]) for pair in pairs)


def advise(session: Session, saved: Reply) -> None:
    """After a save or an edit, whose reply spells out tool calls: the same as commands."""
    for hint in () if session.as_json else saved.get("conflicts", ()):
        commands = [hint["settle_command"], hint["dismiss"] and f"memhold review dismiss {hint['id']} {saved['id']}"]
        if any(commands):
            click.echo(f"As commands, for #{hint['id']}: {', or '.join(filter(None, commands))}", err=True)
    shown = {hint["id"] for hint in saved.get("conflicts", ())}
    for other in () if session.as_json else saved.get("related", ()):
        commands = [other["settle_command"], other["report"] and f"memhold review report {other['id']} {saved['id']}"]
        if any(commands) and other["id"] not in shown:
            click.echo(f"As commands, for #{other['id']}: {', or '.join(filter(None, commands))}", err=True)


def outlook(reply: Reply, totals: Reply) -> list[str]:
    """What has faded, and what soon fades or expires."""
    kinds = (
        ("faded", "Faded", "fades_at"),
        ("fading", "About to fade", "fades_at"),
        ("expiring", "About to expire", "expires_at"),
    )
    return [
        section(heading, len(reply[name]), totals[name], table(reply[name], "id", "namespace", moment, "title"))
        for name, heading, moment in kinds
        if reply[name]
    ]
