"""Cuts a tool's output down to what is worth remembering. What is kept is quoted, never reworded."""

import re
from typing import NamedTuple

from memhold.pacing import paced
from memhold.text import scanning
from memhold.text.condense import diffs, documents, logs, tables
from memhold.tracing import stage

__all__ = ["Condensed", "condense"]

_SHORT = 1000
_ESCAPES = r"\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,400}(?:\x07|\x1b\\)|\([A-Z])|[\x00-\x08\x1b\ufeff]"


class Condensed(NamedTuple):
    """`kind` is tests, build, trace, log, diff, json or table; or text, for short input and prose, which stay whole."""

    text: str
    kind: str


@stage("condense")
def condense(text: str) -> Condensed:
    """Aim at under a tenth of the size. Errors and failing tests are kept even where that takes more."""
    size = len(text.encode(errors="replace"))
    if size <= _SHORT:
        return Condensed(text, "text")
    budget = min(max(size * 95 // 1000, 900), 6000)
    plain = scanning.sub(re.compile(_ESCAPES), lambda _: "", text)
    if (document := documents.condense(plain, budget)) is not None:
        result = Condensed(document, "json")
    else:
        lines = _as_displayed(plain)
        if diffs.recognises(lines):
            result = Condensed(diffs.condense(lines, budget), "diff")
        elif (table := tables.condense(lines, budget)) is not None:
            result = Condensed(table, "table")
        else:
            result = Condensed(*logs.condense(lines, budget))
    return result if result.kind != "text" and len(result.text) < len(text) else Condensed(text, "text")


def _as_displayed(text: str) -> list[str]:
    """A carriage return ends a line too: a progress bar's states then fold like any other repeated lines."""
    lines = text.strip("\r\n").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return [line.rstrip() for line in paced(lines)]
