"""The tools that keep memories true: checking for conflicts, feedback, and the sweep."""

from memhold.auth.access import Level
from memhold.memory.conflicts import check
from memhold.memory.upkeep import feedback, sweep
from memhold.schemas.conflicts import CheckRequest, MemoryChecked, NamespacesChecked
from memhold.schemas.upkeep import (
    ExpiringMemory,
    FadingMemory,
    FeedbackReply,
    FeedbackRequest,
    Sweep,
    SweepRequest,
    SweepUndone,
)
from memhold.server.tools.conflict_text import render_hints, render_pair
from memhold.server.tools.tool import Tool
from memhold.text.quoting import NOTICE, one_line, quote


def _checked(result: MemoryChecked | NamespacesChecked) -> str:
    if isinstance(result, MemoryChecked):
        return render_hints(result.id, result.conflicts).lstrip() or f"No conflict found for #{result.id}."
    found = result.conflicts
    lines = [f"Checked {result.checked} memories, newest first: {len(found) or 'no'} probable conflicts."]
    lines += [NOTICE, *map(render_pair, found)] if found else []
    if result.next_cursor:
        lines.append(f"To check the older ones, pass cursor={result.next_cursor}.")
    return "\n".join(lines)


def _judged(result: FeedbackReply) -> str:
    memory_id, life = result.id, result.half_life_days
    done = "Withdrew your feedback on" if result.verdict == "withdraw" else f"Noted as {result.verdict}:"
    votes = f"{result.helpful} helpful, {result.wrong} wrong, {result.outdated} outdated"
    text = f"{done} #{memory_id}. It has {votes}, and {f'a half-life of {life:g} days' if life else 'never fades'}."
    if result.verdict in ("wrong", "outdated"):
        text += f" It stays in search; to correct it, save the right fact with supersedes=[{memory_id}]."
    return text


def _ids(ids: list[int]) -> str:
    return ", ".join(f"#{memory_id}" for memory_id in ids)


def _swept(result: Sweep | SweepUndone) -> str:
    if isinstance(result, SweepUndone):
        return f"Brought back {len(result.restored)} from {one_line(result.batch)}: {_ids(result.restored)}."
    if result.dry_run:
        lines = [f"Preview: {result.faded_total} would be archived. Nothing was changed."]
        lines += ["To archive, pass dry_run=false. To spare one, pin it or name it in `keep`."] * bool(result.faded)
    elif result.archived:
        lines = [f"Archived {len(result.archived)}: {_ids(result.archived)}."]
        lines.append(f'To bring them back: memory_sweep(undo="{result.batch}").')
        lines += ["More have faded: call again."] * bool(result.faded)
    else:
        lines = ["Nothing has faded, so nothing was archived."]
    sections = (
        ("Faded", result.faded, result.faded_total),
        (f"Fading within {result.days} days", result.fading, result.fading_total),
        (f"Expiring within {result.days} days", result.expiring, result.expiring_total),
    )
    lines += [NOTICE] * any(entries for _, entries, _ in sections)
    for heading, entries, total in sections:
        if entries:
            lines += [f"{heading} ({len(entries)} of {total}):", *map(_leaving, entries)]
    return "\n".join(lines)


def _leaving(entry: FadingMemory | ExpiringMemory) -> str:
    return quote(dict(entry), "", **entry.model_dump(include={"strength", "fades_at", "expires_at"}))


TOOLS = [
    Tool(
        name="memory_check_contradictions",
        title="Check for conflicts",
        description="Find what probably contradicts one memory (id) or those of a namespace. Retires nothing.",
        arguments=CheckRequest,
        run=check.check,
        render=_checked,
    ),
    Tool(
        name="memory_feedback",
        title="Judge a memory",
        description="Say that a memory helped, is wrong or is outdated. It nudges ranking; helpful clears `stale`.",
        arguments=FeedbackRequest,
        run=feedback.give,
        render=_judged,
        changes=True,
        offered_to=feedback.may_give,
    ),
    Tool(
        name="memory_sweep",
        title="Archive faded memories",
        description="Show what has faded or soon will. dry_run=false archives the faded, reversibly.",
        arguments=SweepRequest,
        run=sweep.sweep,
        render=_swept,
        needs=Level.WRITE,
    ),
]
