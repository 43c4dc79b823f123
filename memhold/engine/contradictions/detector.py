"""Tells whether one note probably contradicts another, and why. Pure, with no model.

It runs on every save against the notes that share most words with the new one, so it reads lazily: sentences are
first compared by a cheap sketch, and only the few most alike are parsed.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from memhold.engine.contradictions.language.claims import Claim, Role, Term
from memhold.engine.contradictions.language.grammar import BACK_REFERENCES, PARTS, Part
from memhold.engine.contradictions.language.sentences import read_claims
from memhold.engine.contradictions.language.tokens import tokenize
from memhold.engine.contradictions.rules.clash import clash
from memhold.engine.contradictions.rules.difference import Reason

READ_CHARACTERS = 4000
_LONGEST_SENTENCE = 400
_SENTENCE_PAIRS = 3
_LEAST_LIKENESS = 0.21  # among the many sentences of longer notes, some share a word by chance

_SENTENCE_END = re.compile(r"(?<=[.!?;])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\s+|[\n。]\s*| [—–-] ")
_WORD_OPENING = re.compile(r"\b(?:[^\W\d]{3}(?=s\b)|[^\W\d]{2,4})")  # a poor man's stem
_EMPTY_OPENINGS = frozenset(_WORD_OPENING.findall(" ".join(word for word in PARTS if len(word) <= 4)))
# Lines of a program state no facts.
_CODE = re.compile(
    r'''^(?:return|def|class|import|from|raise|yield|assert|elif|for|if|const|let|var)\s|^:|"""|^[^`]*\w[(\[][^)]'''
)
_FENCE = re.compile(r"```.*?(?:```|$)", re.DOTALL)
# With one of these ("dropped", "replaced", "no longer"), a single word in common can be enough.
_TURNING = frozenset({"drop", "stop", "repl", "swit", "migr", "long"})
# What sentences of a conversation share without sharing a subject: "Mel: Wow, Jo, ..." and "..., Jo!".
_CHATTER = re.compile(r"^(?:[A-Z][a-z]+: (?=[A-Z]))?(?:(?:[A-Z][a-z]+,? )?[A-Z][a-z]+(?:, |!$))?|, [A-Z][a-z]+[.!]$")
_LIST_MARK = re.compile(r"(?:[-*+>]|#+|\d+[.)])\s+")


@dataclass(frozen=True, slots=True)
class Contradiction:
    reason: Reason | Literal["reported"]
    was: str  # the earlier value or choice; empty for a negation
    now: str
    earlier_sentence: str
    later_sentence: str


class Note:
    """A text prepared for comparing. Make one for a note that is compared with many."""

    def __init__(self, text: str, title: str = "") -> None:
        pieces = _SENTENCE_END.split(_FENCE.sub("\n", text[:READ_CHARACTERS]))
        self.sentences = [piece.strip() for piece in pieces if 2 < len(piece) <= _LONGEST_SENTENCE and piece.strip()]
        # A title that was cut from the text says nothing more.
        self.title = "" if text.lstrip("#*- ").startswith(title.rstrip(".… ")) else title
        self.sketches: list[set[str]] = []
        for sentence in self.sentences:
            lower = "" if sentence[-1] == "?" else _CHATTER.sub("", sentence).lower()
            sketch = set(_WORD_OPENING.findall(lower)) - _EMPTY_OPENINGS
            if self.sketches and lower.partition(" ")[0] in BACK_REFERENCES:
                sketch |= self.sketches[-1]
            self.sketches.append(sketch)
        self.sketch = set().union(*self.sketches)
        self._claims: dict[int, list[Claim]] = {}

    def claims(self, index: int) -> list[Claim]:
        if index not in self._claims:
            sentence = self.sentences[index]
            if mark := _LIST_MARK.match(sentence):
                sentence = sentence[mark.end() :]
            if _CODE.search(sentence):
                return []
            topic: list[Term] = []
            if index and sentence.partition(" ")[0].lower() in BACK_REFERENCES and (before := self.claims(index - 1)):
                topic = before[0].having(Role.TOPIC)[:6]
            self._claims[index] = read_claims(sentence, topic)
        return self._claims[index]

    def heading(self, index: int) -> str:
        """What sets the scene for a sentence: the title, or a first line that is only a few words."""
        if self.title:
            return self.title
        first = self.sentences[0]
        return first if index and first.count(" ") < 5 and first[-1] not in "!?" else ""


def contradiction(earlier: Note | str, later: Note | str) -> Contradiction | None:
    old = Note(earlier) if isinstance(earlier, str) else earlier
    new = Note(later) if isinstance(later, str) else later
    return next(filter(None, (_between(old, i, new, j) for _, i, j in _alike(old, new))), None)


def contradictions(pairs: Sequence[tuple[Note, Note]], most_misses: int | None = None) -> dict[int, Contradiction]:
    """For many pairs of an earlier and a later note, by their places. The most alike sentences are read first.

    With `most_misses`, it gives up once that many pairs of sentences have shown nothing.
    """
    work = [(-likeness, n, i, j) for n, pair in enumerate(pairs) for likeness, i, j in _alike(*pair)]
    found: dict[int, Contradiction] = {}
    misses = 0
    for _, n, i, j in sorted(work):
        old, new = pairs[n]
        if n in found or not _states(new.claims(j)):
            continue
        if clashing := _between(old, i, new, j):
            found[n] = clashing
        elif (misses := misses + 1) == most_misses:
            break
    return found


def _states(claims: list[Claim]) -> bool:
    return any(not claim.loose for claim in claims)


def _between(old: Note, i: int, new: Note, j: int) -> Contradiction | None:
    for second in new.claims(j):
        for first in old.claims(i):
            found = clash(first, second)
            if found and not _other_scenes(old.heading(i), new.heading(j), first, second):
                return Contradiction(found.reason, found.was, found.now, old.sentences[i], new.sentences[j])
    return None


def _alike(old: Note, new: Note) -> list[tuple[float, int, int]]:
    """The pairs of sentences worth parsing, most alike first."""
    if len(old.sketches) == 1 == len(new.sketches):
        return [(likeness, 0, 0)] if (likeness := _likeness(old.sketch, new.sketch)) else []
    # A sentence that both notes hold is no news, even if it is at odds with another of their sentences.
    repeated = set(old.sentences).intersection(new.sentences)
    candidates = [
        (j, sketch)
        for j, sketch in enumerate(new.sketches)
        if not sketch.isdisjoint(old.sketch) and new.sentences[j] not in repeated
    ]
    pairs = [
        (likeness, i, j)
        for i, ours in enumerate(old.sketches)
        if not ours.isdisjoint(new.sketch) and old.sentences[i] not in repeated
        for j, theirs in candidates
        if not ours.isdisjoint(theirs) and (likeness := _likeness(ours, theirs)) >= _LEAST_LIKENESS
    ]
    return sorted(pairs, reverse=True)[:_SENTENCE_PAIRS]


def _likeness(one: set[str], other: set[str]) -> float:
    shared = len(one & other)
    if 3 * shared >= min(len(one), len(other)) or not _TURNING.isdisjoint(other):
        return shared and shared / (len(one) + len(other) - shared)
    return 0


def _other_scenes(one: str, other: str, first: Claim, second: Claim) -> bool:
    """Whether the headings set the claims apart: "port: 80" under "Billing service" and under "Search service"."""
    if not one or not other or one == other:
        return False
    ours, theirs = (
        {token.key: token for token in tokenize(heading) if token.part in (Part.WORD, Part.VALUE)}
        for heading in (one, other)
    )
    said = first.keys | second.keys
    own = [
        [
            token
            for key, token in mine.items()
            if key not in yours and key not in said and "changing" not in token.traits
        ]
        for mine, yours in ((ours, theirs), (theirs, ours))
    ]
    if not all(own):
        return False
    if all(any(token.part is Part.VALUE or "selector" in token.traits for token in side) for side in own):
        return True
    # A claim that names its own topic needs no heading.
    return len(first.keys & second.keys) < 3 and not second.changed
