"""Conflicts as text. What differs is stored text too, so it appears only inside a frame."""

from memhold.schemas.conflicts import ConflictHint, ConflictPair, Disagreement, StandingMemory
from memhold.schemas.memories import MemorySummary
from memhold.text.quoting import NOTICE, quote


def render_hints(memory_id: int, conflicts: list[ConflictHint] | None) -> str:
    """To append to the reply to a save or an edit. Empty if there are none."""
    if not conflicts:
        return ""
    lines = ["", f"#{memory_id} probably conflicts with the following; nothing was retired. {NOTICE}"]
    for hint in conflicts:
        lines += [_with_difference(hint, hint), _advice(hint)]
    return "\n".join(lines)


def render_related(related: list[StandingMemory]) -> str:
    """To append to the reply to a save. Empty if there are none."""
    if not related:
        return ""
    lines = ["", f"These stand on the same subject. If yours agrees with them, do nothing. {NOTICE}"]
    for memory in related:
        replace = "change that file" if memory.path else memory.settle or "tell someone who may write there"
        report = f" If a person should decide: {memory.report}." if memory.report else ""
        lines += [quote(dict(memory), memory.snippet), f"If yours replaces it: {replace}.{report}"]
    return "\n".join(lines)


def render_pair(pair: ConflictPair) -> str:
    earlier = quote(dict(pair.earlier), pair.earlier.snippet)
    return "\n".join([earlier, _with_difference(pair.later, pair), _advice(pair)])


def _with_difference(memory: MemorySummary, conflict: Disagreement) -> str:
    return quote(dict(memory), memory.snippet, reason=conflict.reason, was=conflict.was, now=conflict.now)


def _advice(conflict: Disagreement) -> str:
    settle = conflict.settle or "tell someone who may write to the earlier one"
    dismiss = f" If both are true: {conflict.dismiss}." if conflict.dismiss else ""
    return f"If the later one is right: {settle}.{dismiss}"
