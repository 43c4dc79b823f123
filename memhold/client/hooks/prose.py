"""Reduces a message to the sentences that its author wrote: no code, logs, quotations or editor markup."""

import re
from itertools import dropwhile, takewhile

from memhold.text.quoting import shorten
from memhold.text.secrets import redact

_MAX_CHARS = 20_000
_MAX_BLOCK_CHARS = 1000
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


def without_code(text: str) -> str:
    return _FENCED.sub("\n", text)


def with_blocks(statement: str, source: str) -> str | None:
    """A statement from `source` with the list, table or code that its colon introduces. None if that cannot be had."""
    lines, whole, rest = source.replace("**", "").splitlines() if ":" in statement else [], "", statement
    for number, line in enumerate(lines):
        # The statement may lack its sentence's first words, or have a capital there.
        ending = "".join(sentences(line)[-1:])[1:][-40:] if line.rstrip().endswith(":") else ""
        if ending.endswith(":") and ending in rest and (block := _block(lines[number + 1 :])):
            if len(block) > _MAX_BLOCK_CHARS:
                return None
            before, _, rest = rest.partition(ending)
            whole += f"{before}{ending}\n{block}\n"
            rest = "" if rest.strip() in " ".join(sentences(block)) else rest.strip()
    return None if rest.rstrip().endswith(":") else (whole + rest).rstrip()


def _block(lines: list[str]) -> str:
    """The code, table or list that `lines` start with."""
    lines = list(dropwhile(lambda line: not line.strip(), lines))
    if fenced := _FENCED.match("\n".join(lines)):
        return fenced[0]
    depth = len(lines[0]) - len(lines[0].lstrip()) if lines else 0

    def belongs(line: str) -> bool:
        indent = len(line) - len(line.lstrip())
        is_item = bool(_BULLET.match(line.lstrip())) or line.lstrip().startswith("|")
        return not line.strip() or indent > depth or (indent == depth and (is_item or depth > 0))

    return "\n".join(takewhile(belongs, lines)).rstrip()


def sentences(text: str) -> list[str]:
    text = without_code(text).replace("’", "'").replace("“", '"').replace("”", '"').replace("**", "")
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
