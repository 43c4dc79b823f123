"""Unified diffs: every file with its counts, then commit subjects, then the changes themselves, a little of each."""

import re
from dataclasses import dataclass, field
from itertools import zip_longest

from memhold.pacing import paced
from memhold.text.condense.excerpt import Excerpt, shorten

_HUNK = re.compile(r"@@ -\d{1,9}(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@")
_GENERATED = re.compile(r"(?:\.lock|-lock\.(?:json|yaml)|go\.sum|\.min\.\w+|\.map|\.snap|\.svg)$")
_DEFINITION = re.compile(r"[+-]\s{0,8}(?:export |pub |async )*(?:def|class|fn|func|function|struct|interface|type) ")
_STATES = ("new file", "deleted file", "rename from", "Binary files")


@dataclass
class _File:
    index: int
    path: str
    state: str = ""
    hunks: list[int] = field(default_factory=list)
    changes: list[int] = field(default_factory=list)


def recognises(lines: list[str]) -> bool:
    opening = [line for line in lines[:3] if not line.startswith("$ ")][:1]
    starts_as_one = any(line.startswith(("diff ", "commit ", "--- ", "From ", "Index: ")) for line in opening)
    return starts_as_one and any(_HUNK.match(line) or line.startswith("diff --git ") for line in paced(lines))


def condense(lines: list[str], budget: int) -> str:
    files, commits = _parse(lines)
    excerpt = Excerpt(lines, budget)
    added = removed = 0
    for file in paced(files):
        plus = sum(lines[index][0] == "+" for index in paced(file.changes))
        minus = len(file.changes) - plus
        added, removed = added + plus, removed + minus
        excerpt.require(file.index, shorten(f"{file.path} (+{plus} -{minus}{file.state})", 1000))
    for index in paced(commits):
        excerpt.require(index, shorten(lines[index].strip(), 240))
    written = [file for file in paced(files) if not _GENERATED.search(file.path[-40:])]
    definitions = [
        [index for index in paced(file.changes) if _DEFINITION.match(lines[index][:200])] for file in written
    ]
    changes = [[index for index in paced(file.changes) if lines[index][1:].strip()] for file in written]
    small = [indexes for indexes in changes if len(indexes) <= 6]
    offered = set()
    for choice in (small, definitions, [file.hunks[:3] for file in written], changes):
        # A few lines from each file in turn, so that one large change does not crowd out the rest.
        for row in zip_longest(*(indexes[:40] for indexes in choice)):
            for index in paced(filter(None, row)):
                if choice is small or lines[index] not in offered:
                    offered.add(lines[index])
                    excerpt.offer(index)
    return excerpt.render(f"diff of {len(files)} files, +{added} -{removed}")


def _parse(lines: list[str]) -> tuple[list[_File], list[int]]:
    files: list[_File] = []
    commits = []
    old = new = 0
    wants_subject = False
    for index, line in paced(enumerate(lines)):
        # A hunk's own counts say where it ends: a removed line may well begin with "-- ".
        if (old > 0 or new > 0) and line[:1] in ("", " ", "+", "-", "\\"):
            old -= line[:1] in ("", " ", "-")
            new -= line[:1] in ("", " ", "+")
            if line[:1] in ("+", "-"):
                files[-1].changes.append(index)
        elif line.startswith("diff --git "):
            files.append(_File(index, line.rpartition(" b/")[2].removeprefix("diff --git ")))
        elif line.startswith("+++ ") and (not files or files[-1].hunks):
            named = lines[index - 1] if line.startswith("+++ /dev/null") else line
            files.append(_File(index, named[4:].partition("\t")[0]))
        elif files and (hunk := _HUNK.match(line)):
            old, new = int(hunk[1] or 1), int(hunk[2] or 1)
            files[-1].hunks.append(index)
        elif files and line.startswith(_STATES):
            files[-1].state = ", " + ("binary" if line.startswith("Binary") else line.partition(" mode ")[0])
        elif line.startswith(("commit ", "Subject: ")) or (wants_subject and line.startswith("    ")):
            commits.append(index)
            wants_subject = line.startswith("commit ")
    return files, commits
