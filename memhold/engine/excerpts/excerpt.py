"""Chooses the parts of one memory that answer a query, within a number of characters."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memhold.engine import analyzer
from memhold.engine.excerpts.blocks import Block, Span, blocks_of, opening, parts, section_start
from memhold.engine.excerpts.markup import Cleaner
from memhold.text.quoting import shorten

# A memory up to this long is shown exactly as it was saved.
SHORT = 600
# Up to this long, an excerpt is a line: it has no room for headings, and looks only in the passage that matched.
LONGEST_LINE = 300
_SENTENCE = 320
_GAP = "…"
# How far before and after a matching passage the answer may lie.
_BEFORE, _AFTER = 200, 700
# Far enough before a window to find where its first sentence starts.
_RUN_UP = 4 * _SENTENCE
_MEANING = 0.6
# The share of a piece's score that passes to the next: an answer often follows the words that were asked for.
_TO_NEXT, _TO_NEXT_ITEM, _TO_NEXT_ROW, _TO_PREVIOUS = 0.7, 0.85, 0.3, 0.45
_SHARE_OF_BEST = 0.25
_LINK_WORDS = frozenset(analyzer.terms("url link href"))
# The section in which a decision record, an incident report or a ticket says how things ended.
_OUTCOME = re.compile(
    r"[#*_ \t\d.]{0,12}+(?:the )?(?:decisions?(?: outcome)?|outcome|resolution|solution|conclusion|answer|fix)"
    r"[*_ \t]*(?::|<a |\r?$)",
    re.IGNORECASE | re.MULTILINE,
)
_OUTCOME_LINE = re.compile(rf"\n{_OUTCOME.pattern}", _OUTCOME.flags)
_STATUS = re.compile(r"[#*_\s-]{0,8}status\W{1,8}(?:\w+ )?(?:superse|deprecated|rejected|obsolete)", re.IGNORECASE)


class Passage(NamedTuple):
    """A stretch of the memory that the index picked. `meaning` is its nearness to the query, from 0 to 1."""

    start: int
    stop: int
    meaning: float


class Excerpt(NamedTuple):
    """`section` is the heading above the best part, unless that is the heading which opens the memory."""

    text: str
    section: str | None = None


@dataclass(slots=True)
class _Piece:
    block: Block
    span: Span
    score: float = 0.0


def for_query(content: str, query: str, room: int) -> Excerpt:
    """By the query's words alone, for a caller that has no search's scores. It reads the whole memory."""
    terms = analyzer.terms(query)
    return excerpt(content, dict.fromkeys([t for t in terms if t not in analyzer.STOP_WORDS] or terms, 1.0), room)


def excerpt(content: str, terms: Mapping[str, float], room: int, passages: Sequence[Passage] = ()) -> Excerpt:
    """At most `room` characters. `terms` are the query's, each with its weight.

    Given `passages`, it looks only in and around them. A table row comes with its header, a list item with its
    lead-in, a code block whole if it fits, each under its heading, and a decision record with its decision.
    """
    is_short = len(content) <= min(room, SHORT)
    if is_short and "\n##" not in content:
        return Excerpt(content)
    cleaner = Cleaner(content, keep_links=not _LINK_WORDS.isdisjoint(terms))
    before, after = (_BEFORE, _AFTER) if room > LONGEST_LINE else (0, room)
    windows = _merged((start - before, stop + after) for start, stop, _ in passages) or [(0, len(content))]
    has_outcome = _OUTCOME.match(content) or _OUTCOME_LINE.search(content)
    read = (section_start(content, max(0, windows[0][0])), windows[-1][1] + room)
    blocks = blocks_of(content, (0, len(content)) if has_outcome else read)
    pieces = _pieces(content, blocks, windows, room)
    _score(content, pieces, terms, passages)
    headers = {piece.block.context[0] for piece in pieces if piece.block.kind == "row" and piece.block.context}
    ranked = sorted((piece for piece in pieces if piece.span not in headers), key=lambda piece: -piece.score)
    if not ranked:
        return Excerpt(shorten(content.strip(), room))
    outcome = _outcome(content, blocks, room) if has_outcome else []
    best = outcome[0] if outcome and (room <= LONGEST_LINE or ranked[0].span < outcome[0].span) else ranked[0]
    section = _section(content, best.block, cleaner)
    if is_short:
        return Excerpt(content, section)
    if len(content) <= 2 * room and len(whole := cleaner.clean(content).strip()) <= room:
        return Excerpt(whole, section)

    layout = _Layout(content, cleaner, room)
    for piece in outcome:
        if not layout.add(piece, within=room if piece is outcome[0] else room * 3 // 5):
            break
    if outcome and (status := _status(content, blocks)):
        layout.add(status, within=room)
    for piece in ranked:
        if piece.score < _SHARE_OF_BEST * ranked[0].score or layout.full:
            break
        if not layout.add(piece, within=room) and layout.empty:
            return Excerpt(shorten(cleaner.clean(content[slice(*piece.span)]).strip(), room), section)
    return Excerpt(shorten(layout.text(), room), section)


def _pieces(content: str, blocks: Sequence[Block], windows: Sequence[Span], room: int) -> list[_Piece]:
    """What can be chosen, in the order of the text."""
    starts = [block.start for block in blocks]
    found: dict[Span, _Piece] = {}
    done = 0
    for low, high in windows:
        for block in blocks[max(0, bisect_right(starts, low) - 1) : bisect_right(starts, high)]:
            if block.kind not in ("heading", "front_matter"):
                for span in _spans(content, block, room, (low, high), done):
                    done = span[1]
                    if span[1] > low and not content[span[0] : span[1]].isspace():
                        found[span] = _Piece(block, span)
    return list(found.values())


def _spans(content: str, block: Block, room: int, window: Span, done: int = 0) -> Iterable[Span]:
    """A long block is read from `done`, where the last span ended, or from shortly before the window."""
    kept_whole = room * 3 // 4 if block.kind in ("code", "row") else min(room // 2, _SENTENCE // 2)
    if block.stop - block.start <= kept_whole:
        yield block.start, block.stop
        return
    longest = max(40, min(_SENTENCE, room - 10))
    start = max(block.start, done, window[0] - _RUN_UP)
    for span in parts(content, (start, block.stop), longest, code=block.kind == "code"):
        if span[0] >= window[1]:
            return
        yield span


def _score(content: str, pieces: Sequence[_Piece], terms: Mapping[str, float], passages: Sequence[Passage]) -> None:
    """Each piece by the query's words in it and in what introduces it, by meaning, and by its neighbours."""
    known: dict[Span, set[str]] = {}

    def held(span: Span) -> set[str]:
        if span not in known:
            known[span] = terms.keys() & analyzer.terms(content[span[0] : span[1]].replace("\\", ""))
        return known[span]

    meanings, inside = [0.0] * len(pieces), [not passages] * len(pieces)
    starts = [piece.span[0] for piece in pieces]
    for start, stop, meaning in passages:
        for k in range(max(0, bisect_right(starts, start) - 1), bisect_left(starts, stop)):
            if share := _overlap(pieces[k].span, (start, stop)):
                meanings[k], inside[k] = max(meanings[k], meaning * share), True
    # A word that most of the memory holds does not say where the answer is.
    holders = Counter(term for piece, read in zip(pieces, inside, strict=True) if read for term in held(piece.span))
    weights = {term: weight / (1 + holders[term]) ** 0.3 for term, weight in terms.items()}
    for piece, read in zip(pieces, inside, strict=True):
        if read:
            block, own = piece.block, held(piece.span)
            above = [*block.context, *([(block.heading.start, block.heading.stop)] if block.heading else [])]
            inherited = set[str]().union(*map(held, above)) - own
            piece.score = sum(weights[term] for term in sorted(own)) + 0.7 * sum(weights[t] for t in sorted(inherited))
    best = max((piece.score for piece in pieces), default=0) or 1
    own_scores = [piece.score / best + _MEANING * meaning for piece, meaning in zip(pieces, meanings, strict=True)]
    for k, piece in enumerate(pieces):
        piece.score = own_scores[k]
        if k and _follows(pieces[k - 1], piece):
            share = {"item": _TO_NEXT_ITEM, "row": _TO_NEXT_ROW}.get(piece.block.kind, _TO_NEXT)
            if pieces[k - 1].block.kind == "text" and piece.block.kind != "text":
                share = _TO_NEXT_ITEM
            piece.score = max(piece.score, share * pieces[k - 1].score)
        if k + 1 < len(pieces) and piece.block.kind != "row" and _follows(piece, pieces[k + 1]):
            piece.score = max(piece.score, _TO_PREVIOUS * own_scores[k + 1])


def _overlap(span: Span, other: Span) -> float:
    shared = min(span[1], other[1]) - max(span[0], other[0])
    return max(0, shared) / max(1, min(span[1] - span[0], other[1] - other[0]))


def _follows(first: _Piece, second: _Piece) -> bool:
    return second.block.heading is first.block.heading and second.span[0] - first.span[1] < 20


def _outcome(content: str, blocks: Sequence[Block], room: int) -> list[_Piece]:
    """The start of the decision. A query's words tend to match the context, which does not answer it."""
    starts = (k for k, b in enumerate(blocks) if b.kind in ("heading", "text") and _OUTCOME.match(content, b.start))
    if (first := next(starts, None)) is None:
        return []
    found: list[_Piece] = []
    for block in blocks[first:]:
        if block.start > blocks[first].start + room or (block.kind == "heading" and found):
            break
        if block.kind != "heading":
            opening_of_block = (block.start, block.start + room)
            found += [_Piece(block, span) for span in _spans(content, block, room, opening_of_block)]
    return found


def _status(content: str, blocks: Sequence[Block]) -> _Piece | None:
    """A record's own word that it no longer holds."""
    for k, block in enumerate(blocks[:8]):
        if _STATUS.match(content, block.start):
            block = blocks[min(k + (block.kind == "heading"), len(blocks) - 1)]
            return _Piece(block, (block.start, block.stop))
    return None


def _section(content: str, block: Block, cleaner: Cleaner) -> str | None:
    if block.heading is None or _is_title(block.heading, content):
        return None
    line = content[block.heading.start : block.heading.stop].partition("\n")[0]
    return shorten(cleaner.clean(line[:1000]).strip("#* \t\r"), 120) or None


def _is_title(heading: Block, content: str) -> bool:
    return heading.start == opening(content) and not content.startswith("##", heading.start)


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, stop in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(stop, merged[-1][1]))
        else:
            merged.append((start, stop))
    return merged


class _Layout:
    """The chosen spans, which are shown in the order of the text with a mark for each gap."""

    def __init__(self, content: str, cleaner: Cleaner, room: int) -> None:
        self._content, self._cleaner, self._room = content, cleaner, room
        self._chosen: list[Span] = []
        self._used = 2 * len(_GAP)

    @property
    def empty(self) -> bool:
        return not self._chosen

    @property
    def full(self) -> bool:
        return self._room - self._used < 30

    def add(self, piece: _Piece, within: int) -> bool:
        """Takes the piece with its context, or nothing. The first may come bare, if only that fits."""
        block = piece.block
        spans = [piece.span, *block.context]
        if block.kind == "code" and piece.span != (block.start, block.stop):
            spans += self._fences(block)
        if block.heading and self._room > LONGEST_LINE and not _is_title(block.heading, self._content):
            spans.append((block.heading.start, block.heading.stop))
        return self._take(spans, within) or (self.empty and self._take([piece.span], within))

    def _fences(self, block: Block) -> list[Span]:
        opened = self._content.find("\n", block.start, block.stop) + 1
        closing = self._content.rfind("\n", block.start, block.stop) + 1
        return [(block.start, opened), (closing, block.stop)] if opened and block.stop - closing < 20 else []

    def _take(self, spans: Sequence[Span], within: int) -> bool:
        new = [s for s in _merged(spans) if not any(low <= s[0] and s[1] <= high for low, high in self._chosen)]
        cost = sum(len(self._cleaner.clean(self._content[start:stop])) + 3 for start, stop in new)
        if self._used + cost > within:
            return False
        self._chosen = _merged([*self._chosen, *new])
        self._used += cost
        return True

    def text(self) -> str:
        content, shown, end = self._content, "", 0
        for start, stop in self._chosen:
            between = content[end:start]
            if between.strip():
                on_new_line = content[start - 1] == "\n"
                if not shown:
                    between = "" if on_new_line else _GAP
                else:
                    shown = shown.rstrip()
                    between = f"\n{_GAP}\n" if on_new_line else f"\n{_GAP}" if "\n" in between else f" {_GAP} "
            shown += between + content[start:stop]
            end = stop
        shown = self._cleaner.clean(shown).strip("\r\n").rstrip()
        if content[end : end + 200].strip():
            shown += f"\n{_GAP}" if shown.endswith(("|", "```")) else f" {_GAP}"
        return shown
