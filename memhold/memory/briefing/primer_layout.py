"""Fits a primer's sections into a token budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from memhold.text.quoting import NOTICE, one_line, tokens

TAG = "memhold-context"


@dataclass(frozen=True)
class Entry:
    texts: tuple[str, ...]
    """Already quoted. Ever shorter forms of one thing, of which the first that fits is shown."""
    memory_id: int | None = None


@dataclass(frozen=True)
class Section:
    heading: str
    entries: Sequence[Entry]
    priority: int = 1
    """When room is short, sections with lower numbers choose first."""
    per_turn: int = 1


@dataclass(frozen=True)
class Primer:
    text: str
    ids: list[int]
    omitted: int


def lay_out(sections: Sequence[Section], budget: int, notes: Sequence[str] = ()) -> Primer:
    """The sections take turns, so that a long one crowds out none. A memory appears once.

    `notes` are the server's own words. The whole text, frame included, stays within `budget`.
    """
    everything = {entry.memory_id or entry.texts for section in sections for entry in section.entries}
    head = [f"<{TAG}>", NOTICE, *map(one_line, notes)]
    left = budget - tokens("\n".join([*head, _more(len(everything)), f"</{TAG}>"]))
    chosen: dict[str, list[str]] = {section.heading: [] for section in sections}
    shown: dict[object, int | None] = {}
    for section, entry in _in_turns(sections):
        texts, key = chosen[section.heading], entry.memory_id or entry.texts
        heading = "" if texts else f"\n## {section.heading}\n"
        text = next((text for text in entry.texts if tokens(f"{heading}{text}\n") <= left), None)
        if text and key not in shown:
            left -= tokens(f"{heading}{text}\n")
            texts.append(text)
            shown[key] = entry.memory_id
    omitted = len(everything) - len(shown)
    if not shown:
        reason = "Raise token_budget: nothing fits." if omitted else "No memories match. Save one with memory_save."
        return Primer(" ".join([reason, *map(one_line, notes)])[: budget * 4], [], omitted)
    body = [line for heading, texts in chosen.items() if texts for line in (f"\n## {heading}", *texts)]
    lines = [*head, *body, *([_more(omitted)] if omitted else []), f"</{TAG}>"]
    return Primer("\n".join(lines), [memory_id for memory_id in shown.values() if memory_id], omitted)


def _in_turns(sections: Sequence[Section]) -> list[tuple[Section, Entry]]:
    queues = [
        [
            [(section, entry) for entry in section.entries[start : start + section.per_turn]]
            for start in range(0, len(section.entries), section.per_turn)
        ]
        for section in sorted(sections, key=lambda section: section.priority)
    ]
    return [pair for turn in zip_longest(*queues) for pairs in turn for pair in pairs or ()]


def _more(count: int) -> str:
    return f"\nAt least {count} more left out: use memory_search or team_board, or raise token_budget."
