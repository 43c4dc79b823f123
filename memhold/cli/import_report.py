"""An import's summary in words."""

from memhold.cli.layout import counted
from memhold.client.importing.summary import Summary, Tally
from memhold.schemas.fields import compact_json
from memhold.schemas.importing import Previewed
from memhold.text.quoting import shorten

FAILURES_SHOWN = 100
NOTES_SHOWN = 20
NAMESPACES_SHOWN = 8


def describe(summary: Summary) -> str:
    verb = "Would import" if summary.dry_run else "Imported"
    formats = f" ({', '.join(summary.formats)})" if summary.formats else ""
    links = f" and {counted(summary.links, 'link')}" if summary.links else ""
    lines = [
        f"{verb} {counted(summary.imported, 'memory', 'memories')}{links}{formats}: "
        f"{counted(summary.duplicates, 'duplicate')}, {summary.skips.counts.total():,} skipped, "
        f"{len(summary.failures):,} failed."
    ]
    if names := [name for name, _ in summary.namespaces.most_common()]:
        more = f" and {len(names) - NAMESPACES_SHOWN:,} more" if len(names) > NAMESPACES_SHOWN else ""
        lines.append(f"Into: {', '.join(names[:NAMESPACES_SHOWN])}{more}")
    if summary.resumed_after:
        lines.append(f"Resumed after the first {summary.resumed_after:,}, which count as duplicates.")
    for _, shown in summary.preview:
        lines += _previewed(shown)
    lines += [f"Skipped {line}" for line in _tallied(summary.skips)]
    if left_out := [f"{what} ({count:,})" for what, count in summary.left_out.most_common(NOTES_SHOWN)]:
        unnamed = len(summary.left_out) - len(left_out)
        lines.append(
            f"Left out: {', '.join(left_out)}" + (f", and {unnamed:,} more that --json lists" if unnamed else "")
        )
    lines += [f"Note {line}" for line in _tallied(summary.warnings)]
    lines += [f"Failed: {failure.place}: {failure.reason}" for failure in summary.failures[:FAILURES_SHOWN]]
    if len(summary.failures) > FAILURES_SHOWN:
        lines.append(f"{len(summary.failures) - FAILURES_SHOWN:,} more failed; --json names them all.")
    if summary.import_id:
        lines.append(f"To undo: memhold undo --batch {summary.import_id}")
    return "\n".join(line.replace("\n", " ") for line in lines)


def nothing_found(summary: Summary, label: str) -> str:
    reasons = "; ".join(f"{reason} ({count:,})" for reason, count in summary.skips.counts.most_common(5))
    found = reasons or (f"{summary.formats[0]} without records" if summary.formats else "no files")
    return f"Nothing to import in {label}. Found: {found}. `memhold import --help` lists the formats."


def _previewed(shown: Previewed) -> list[str]:
    title = f"{shown.title}: " if shown.title else ""
    details: dict[str, object] = {
        "tags": ", ".join(shown.tags),
        "key": shown.key,
        "state": shown.state != "live" and shown.state,
    }
    details |= {"source": shown.source, "metadata": shown.metadata and shorten(compact_json(shown.metadata), 300)}
    return [
        f"  {(shown.occurred_at or 'today')[:10]:10}  {shown.content_type:11}  {title}{shown.snippet}",
        " " * 14 + "; ".join(f"{name}: {value}" for name, value in details.items() if value),
    ]


def _tallied(tally: Tally) -> list[str]:
    lines = []
    for message, count in tally.counts.most_common(NOTES_SHOWN):
        places = tally.places[message]
        where = f" [{'; '.join(places)}{'; …' if count > len(places) else ''}]" if places else ""
        lines.append(f"({count:,}): {message}{where}")
    if len(tally.counts) > NOTES_SHOWN:
        lines.append(f"({len(tally.counts) - NOTES_SHOWN:,} more kinds): --json lists them.")
    return lines
