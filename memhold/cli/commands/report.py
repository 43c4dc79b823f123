from typing import Any

import click

from memhold.cli import upkeep
from memhold.cli.layout import table
from memhold.cli.session import Reply, Session, remote

_DECISION = ("id", "namespace", "occurred_at", "title")
_LINK = ("source_id", "relation", "target_id", "retired_id", "state", "replaced_by")


def _cluster(cluster: Reply) -> str:
    kept, *rest = cluster["ids"]
    merge = " ".join([f"memhold update {kept}", *(f"--supersedes {memory_id}" for memory_id in rest)])
    return "\n".join([f"{cluster['size']} alike", *map(upkeep.side, cluster["memories"]), f"  To merge: {merge}"])


def _stale(note: Reply) -> str:
    return (
        f"#{note['id']} {note['title']}\n  {note['stale']}\n  If it still holds: memhold feedback {note['id']} helpful"
    )


def _searches(counts: Reply) -> str:
    if not counts["total"]:
        return f"No searches of yours in the last {counts['days']} days."
    return (
        f"Your searches in the last {counts['days']} days: {counts['total']:,}. {counts['empty_share']:.0%} found "
        f"nothing, and {counts['weak'] / counts['total']:.0%} only weak matches."
    )


def _render(report: Reply) -> str:
    bodies = {
        "conflicts": ("Open conflicts", upkeep.conflicts(report["conflicts"])),
        "duplicates": ("Clusters of near-duplicates", "\n\n".join(map(_cluster, report["duplicates"]))),
        "unused_decisions": ("Decisions nobody has used", table(report["unused_decisions"], *_DECISION)),
        "stale_links": ("Links to retired memories", table(report["stale_links"], *_LINK)),
        "stale": ("Notes that the code has moved on from", "\n".join(map(_stale, report.get("stale", ())))),
        "disputed": (
            "Called wrong or outdated",
            table(report["disputed"], "id", "wrong", "outdated", "helpful", "title"),
        ),
    }
    parts = [
        upkeep.section(heading, len(report[name]), report["totals"][name], body)
        for name, (heading, body) in bodies.items()
        if report.get(name)
    ]
    parts += upkeep.outlook(report, report["totals"])
    if report["sweeps"]:
        parts.append("Recent sweeps\n" + table(report["sweeps"], "batch", "at", "author", "archived"))
    mode = "archives what has faded" if report["auto_sweep"] else "only reports"
    verdict = "Nothing needs attention." if report["ok"] else f"Findings that need attention: {report['findings']:,}."
    upkept = f"Daily upkeep {mode}. Last run: {report['last_upkeep'] or 'none yet'}."
    return "\n\n".join([*parts, "\n".join([_searches(report["searches"]), upkept, verdict])])


@click.command("report")
@click.option("-n", "--namespace", help="A name or a pattern. Default: all that you may read.")
@click.option("--limit", type=int, help="How many to list of each kind.")
@click.option("--strict", is_flag=True, help="Exit with 1 if anything needs attention.")
@remote
def command(session: Session, strict: bool, **arguments: Any) -> None:
    """List open conflicts, near-duplicates, unused decisions, stale notes and links, and empty searches."""
    report, left = session.request("GET", "/report", **arguments), float("inf")
    # Each call compares memories for a few seconds. Go on while that gets anywhere.
    while 0 < report["unchecked"] < left:
        left = report["unchecked"]
        click.echo(f"Comparing memories: {left:,} to go.", err=True)
        report = session.request("GET", "/report", **arguments)
    session.show(report, _render(report))
    if strict and not report["ok"]:
        raise SystemExit(1)
