"""Conflicts as text. What differs is stored text too, so it appears only inside a frame."""

from memhold.schemas.base import Result
from memhold.text.quoting import NOTICE, quote


def render_hints(result: Result) -> str:
    """To append to the reply to a save or an edit. Empty if there are none."""
    if not result.get("conflicts"):
        return ""
    lines = ["", f"#{result['id']} probably conflicts with the following; nothing was retired. {NOTICE}"]
    for hint in result["conflicts"]:
        lines += [quote(hint, hint["snippet"], **_difference(hint)), _advice(hint)]
    return "\n".join(lines)


def render_pair(pair: Result) -> str:
    earlier, later = pair["earlier"], pair["later"]
    sides = (quote(earlier, earlier["snippet"]), quote(later, later["snippet"], **_difference(pair)))
    return "\n".join([*sides, _advice(pair)])


def _difference(conflict: Result) -> Result:
    return {name: conflict[name] for name in ("reason", "was", "now")}


def _advice(conflict: Result) -> str:
    settle = conflict["settle"] or "tell someone who may write to the earlier one"
    dismiss = f" If both are true: {conflict['dismiss']}." if conflict["dismiss"] else ""
    return f"If the later one is right: {settle}.{dismiss}"
