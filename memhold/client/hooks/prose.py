"""Reduces a message to the sentences that its author wrote: no code, logs, quotations or editor markup."""

import re

from memhold.text.quoting import shorten
from memhold.text.secrets import redact

_MAX_CHARS = 20_000
_FENCED = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|```.*?```", re.DOTALL | re.MULTILINE)
# Editors wrap what they add in tags such as <system-reminder> and <ide_selection>; people may write <private>.
_TAGGED = re.compile(
    r"<(private|memory|memhold[\w-]*|system-reminder)\b[^<>]*>.*?(?:</\1>|\Z)"
    r"|<([a-z]+[-_][\w-]+)\b[^<>]*>.*?</\2>",
    re.DOTALL | re.IGNORECASE,
)
_NOT_PROSE = re.compile(r"[>|$#]|//|/\*|\[[\w :.-]+\]|\d{4}-\d\d-\d\d[ T]\d|(?:ERROR|WARN|WARNING|INFO|DEBUG|HINT)\b")
_BULLET = re.compile(r"^(?:[-*•+]|\d+[.)])\s+")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\.\.\.)\s+")
_QUOTED = re.compile(r'"[^"]*"|`[^`]*`|(?<!\w)\'[^\']{8,}\'(?!\w)')


def clean(text: str) -> str:
    """Redacts a message before it is split into sentences: half a secret would no longer be recognised."""
    return redact(_without_markup(text)).text.strip()


def _without_markup(text: str) -> str:
    """Drops whole blocks that the editor added or that the author marked private."""
    text = shorten(text, _MAX_CHARS)
    return _TAGGED.sub("\n", text) if "<" in text else text


def sentences(text: str) -> list[str]:
    text = _FENCED.sub("\n", text)
    text = text.replace("’", "'").replace("“", '"').replace("”", '"').replace("**", "")
    found: list[str] = []
    label = ""
    for line in _unwrapped(text):
        heading = line.lstrip("# ").rstrip(":")
        if heading.lower() in ("root cause", "cause", "fix", "the fix", "solution", "decision", "next steps"):
            label = f"{heading}: "
        elif line and not _NOT_PROSE.match(line):
            found.extend(_split(label + _BULLET.sub("", line)))
            label = ""
    return found


def unquoted(sentence: str) -> str:
    """The sentence with quotations and inline code blanked, so that a cue inside them does not count."""
    return _QUOTED.sub(lambda match: "X" * len(match[0]), sentence)


def _unwrapped(text: str) -> list[str]:
    lines: list[str] = []
    for raw in text.splitlines():
        line = raw.strip()
        if lines and len(lines[-1]) > 50 and lines[-1][-1] not in ".!?:" and line[:1].islower():
            lines[-1] += f" {line}"
        else:
            lines.append(line)
    return lines


def _split(line: str) -> list[str]:
    masked = unquoted(line)
    starts = [0, *(match.end() for match in _SENTENCE_END.finditer(masked))]
    return [line[start:end].strip() for start, end in zip(starts, [*starts[1:], len(line)], strict=True)]
