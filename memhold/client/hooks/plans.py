"""What a plan decided, once the user has accepted it in Claude Code. Plans are Markdown, so their headings tell."""

import re
from typing import NamedTuple

from memhold.client.hooks.prose import without_code
from memhold.text.quoting import shorten

# How Claude Code starts a fresh conversation with an accepted plan.
ACCEPTED = "Implement the following plan:"

_FOOTER = "If you need specific details from before exiting plan mode"
_HEADING = re.compile(r"^(?:(#{1,6}) +(.+)|\*\*([^*\n]+)\*\*:?)[ \t]*$", re.MULTILINE)
_DECIDES = re.compile(
    r"\b(?:decisions?|design|approach|solution|rationale|why|trade-?offs?|alternatives?|insight|scope|non-goals?"
    r"|not (?:change|modified|doing))\b|^(?:the )?(?:fix|change)$",
    re.IGNORECASE,
)
_EXPLAINS = re.compile(r"\b(?:context|problem|goal|summary|overview|background)\b", re.IGNORECASE)
# A numbered heading that says what to do, as opposed to naming a file.
_STEP = re.compile(r"(?:Step )?(?:\d+|[A-Z])[.:] +([^`].*)")
_STEPS = 3
_SHORTEST_REASON = 150
_REASON_CHARS = 700
_DECISIONS_CHARS = 1500


class Plan(NamedTuple):
    title: str
    text: str
    """Empty for a plan that only lists steps."""


def read_plan(text: str) -> Plan:
    """Keeps the plan's reason and its decisions, or else its first steps. The rest will be in the commits."""
    text = without_code(text.removeprefix(ACCEPTED).partition(_FOOTER)[0]).strip()
    headings = list(_HEADING.finditer(text))
    starts_with_title = bool(headings) and headings[0].start() == 0
    title = (headings[0][2] or headings[0][3]) if starts_with_title else text.partition("\n")[0]
    title = shorten(re.sub(r"^(?:implementation )?plan: *", "", title.strip(), flags=re.IGNORECASE), 150)
    decisions: list[str] = []
    approaches: list[str] = []
    reasons, steps, deciding_level = [], [], 0
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        name, level = (heading[2] or heading[3]).strip(" :"), len(heading[1] or "#######")
        body = _tidy(text[heading.end() : following.start() if following else None])
        if deciding_level and level > deciding_level:  # one decision under "Decisions"
            decisions.append(body and f"{name}: {body}")
            continue
        deciding_level = level if "decision" in name.lower() and level > 1 else 0
        if deciding_level or (level > 1 and _DECIDES.search(name)):
            (decisions if deciding_level else approaches).append(body and f"{name}:\n{body}")
        elif level == 1 or _EXPLAINS.search(name):
            reasons.append(body)
        elif step := _STEP.fullmatch(name):
            steps.append(f"- {step[1]}")
    reason = _fitted(next(filter(None, reasons), ""), _REASON_CHARS)
    decided = _fitted("\n\n".join(filter(None, [*decisions, *approaches])), _DECISIONS_CHARS)
    if not decided and len(reason) < _SHORTEST_REASON:
        return Plan(title, "")
    parts = [f"Accepted plan: {title}", reason, decided or "\n".join(steps[:_STEPS])]
    return Plan(title, "\n\n".join(filter(None, parts)))


def _tidy(body: str) -> str:
    """Without the lines that only introduced code, or rules between sections."""
    paragraphs = (paragraph.strip("\n") for paragraph in re.split(r"\n\s*\n", body.replace("**", "")))
    kept = [paragraph for paragraph in paragraphs if paragraph.strip("- \n")]
    followers = [*kept[1:], ""]
    return "\n".join(
        paragraph
        for paragraph, follower in zip(kept, followers, strict=False)
        if not paragraph.rstrip().endswith(":") or re.match(r"\s*(?:[-*|]|\d+\.)", follower)
    )


def _fitted(text: str, length: int) -> str:
    """Cut between lines where it can be, and never after a line that introduces the next."""
    if len(text) <= length:
        return text
    lines = text[:length].splitlines()[:-1]
    while lines and (not lines[-1].strip() or lines[-1].rstrip().endswith(":")):
        lines.pop()
    return "\n".join(lines) or shorten(text, length)
