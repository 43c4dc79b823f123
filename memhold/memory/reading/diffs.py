"""What changed between two texts: by line, and by word within the lines that changed."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from memhold.schemas.reading import DiffBlock

CONTEXT_LINES = 2
# Matching is quadratic at best. Beyond this many pairs, a stretch counts as replaced whole.
_MOST_PAIRS = 250_000
# Splitting into words takes about 100 bytes a word, so longer stretches are compared by line only.
_LONGEST_BY_WORD = 40_000
# Two texts with less in common than this read better unmarked.
_LEAST_ALIKE = 0.3
_TOKEN = re.compile(r"[\u3040-\u9fff]|\w+\s*|\W\s*")

Opcode = tuple[str, int, int, int, int]
Run = tuple[str, bool]


def blocks(old: str, new: str) -> list[DiffBlock]:
    before, after = old.splitlines(), new.splitlines()
    found: list[DiffBlock] = []
    for tag, i, j, k, m in _opcodes(before, after):
        if tag == "equal":
            found += _context(
                before[i:j], lead=CONTEXT_LINES * (i + k > 0), tail=CONTEXT_LINES * (j < len(before) or m < len(after))
            )
            continue
        removed, added = words("\n".join(before[i:j]), "\n".join(after[k:m]))
        found += [DiffBlock("removed", removed, j - i)] if j > i else []
        found += [DiffBlock("added", added, m - k)] if m > k else []
    return found


def words(old: str, new: str) -> tuple[list[Run], list[Run]]:
    """Both texts whole, with the words that only one of them has marked."""
    if len(old) + len(new) > _LONGEST_BY_WORD:
        return [(old, False)], [(new, False)]
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    codes = _opcodes([token.strip() for token in before], [token.strip() for token in after])
    shared = sum(j - i for tag, i, j, _, _ in codes if tag == "equal")
    if shared < _LEAST_ALIKE * min(len(before), len(after)) or not shared:
        return [(old, False)], [(new, False)]
    return (
        [("".join(before[i:j]), tag != "equal") for tag, i, j, _, _ in codes if j > i],
        [("".join(after[k:m]), tag != "equal") for tag, _, _, k, m in codes if m > k],
    )


def _context(lines: Sequence[str], *, lead: int, tail: int) -> Iterator[DiffBlock]:
    hidden = len(lines) - lead - tail
    if hidden < 2:
        yield DiffBlock("same", [("\n".join(lines), False)], len(lines))
        return
    if lead:
        yield DiffBlock("same", [("\n".join(lines[:lead]), False)], lead)
    yield DiffBlock("skipped", [], hidden)
    if tail:
        yield DiffBlock("same", [("\n".join(lines[-tail:]), False)], tail)


def _opcodes(before: Sequence[str], after: Sequence[str]) -> list[Opcode]:
    shortest = min(len(before), len(after))
    head = next((n for n in range(shortest) if before[n] != after[n]), shortest)
    tail = next((n for n in range(shortest - head) if before[-1 - n] != after[-1 - n]), shortest - head)
    j, m = len(before) - tail, len(after) - tail
    middle: list[Opcode] = [("replace", head, j, head, m)]
    if (j - head) * (m - head) <= _MOST_PAIRS:
        codes = SequenceMatcher(None, before[head:j], after[head:m]).get_opcodes()
        middle = [(tag, a + head, b + head, c + head, d + head) for tag, a, b, c, d in codes]
    whole = [("equal", 0, head, 0, head), *middle, ("equal", j, len(before), m, len(after))]
    return [code for code in whole if code[2] > code[1] or code[4] > code[3]]
