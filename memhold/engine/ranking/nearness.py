"""Whether a memory is on the subject of a statement or a task.

A search ranks answers to a question, and always has a best one. Here most texts have no such memory, and a memory that
contradicts a text is as near as one that agrees. `python -m benchmarks.learning` measures the weights, which were
fitted by logistic regression on its tuning half.
"""

import math
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from memhold.engine import analyzer
from memhold.engine.excerpts.excerpt import Excerpt, Passage, excerpt
from memhold.engine.index import indexing
from memhold.engine.index.memory_table import Mask, Rows
from memhold.engine.index.readable import ReadableIndex
from memhold.engine.models.model import Embedding
from memhold.engine.models.runner import Floats, unit
from memhold.engine.ranking import keywords, meaning, top
from memhold.engine.ranking.small_talk import SMALL_TALK, is_order
from memhold.storage.interface import Tx

_TERMS = 48
_SHORTLIST = 192
_MEMORIES = 12
_PASSAGES = 8
_ENOUGH_TERMS = 8
# Among a few memories every word is rare or common by accident, so rarity is judged as if there were this many more.
_MORE_MEMORIES = 20
# The best of many unrelated memories scores higher than the best of a few, so the bar rises beyond this many.
_FEW_MEMORIES = 40
# For a model without word vectors: the usual cosine to a passage's nearest word, and what the same word adds to that.
_ANY_WORD, _SAME_WORD = 0.35, 0.4
_RIVALS = 6
# The cosine of an unrelated memory, which stands in for missing rivals, and that of one which is on the subject too.
_UNRELATED, _RELATED = 0.1, 0.3


class Signals(NamedTuple):
    """What is known of one memory and one text. The same fields hold the weights."""

    meaning: float = 0  # the cosine, mostly that of the memory's opening
    gist: float = 0  # the cosine of the mean of all its passages
    near_words: float = 0  # how near a word it has to each of the text's, the rare ones above all
    shared_words: float = 0  # grows with the number and rarity of the words in common
    coverage: float = 0  # their share of the text
    title_words: float = 0  # as `shared_words`, for its title and tags
    identifier: float = 0  # the rarity of an identifier in common
    memory_length: float = 0  # a long memory holds more of any text's words by chance
    text_length: float = 0  # a prompt of a word or two is usually an aside
    order: float = 0  # 1 if the text asks for a change
    rivals: float = 0  # the `meaning` of the memories after the nearest: a vague text is a little like them all
    crowd: float = 0  # grows with the number of memories compared
    bias: float = 1


@dataclass(frozen=True)
class Scale:
    """A memory is near if its signals, so weighted, add up to more than 0. The words in `ignored` are no subject."""

    with_model: Signals
    keywords_alone: Signals
    ignored: Set[str]


FOR_SAVES = Scale(
    Signals(
        meaning=1,
        gist=1.77,
        near_words=2.22,
        shared_words=0.06,
        title_words=0.13,
        identifier=0.15,
        memory_length=-0.15,
        rivals=-1.82,
        crowd=-0.04,
        bias=-1.28,
    ),
    Signals(
        shared_words=0.25, coverage=0.62, title_words=0.32, identifier=0.1, memory_length=-0.02, crowd=-0.04, bias=-0.72
    ),
    analyzer.STOP_WORDS,
)
FOR_PROMPTS = Scale(
    Signals(
        meaning=1,
        near_words=0.17,
        shared_words=0.16,
        title_words=0.04,
        identifier=0.1,
        text_length=0.09,
        order=0.1,
        rivals=-1.04,
        crowd=-0.02,
        bias=-0.42,
    ),
    Signals(
        shared_words=0.5,
        coverage=0.16,
        title_words=0.21,
        identifier=0.1,
        memory_length=-0.1,
        text_length=0.21,
        order=0.28,
        crowd=-0.04,
        bias=-1,
    ),
    SMALL_TALK,
)


@dataclass(frozen=True, slots=True)
class Near:
    memory_id: int
    score: float
    terms: dict[str, float]
    passages: list[Passage]

    def excerpt(self, content: str, room: int) -> Excerpt:
        return excerpt(
            content, self.terms, room, [passage for passage in self.passages if passage.stop <= len(content)]
        )


class _Look(NamedTuple):
    signals: Signals
    weights: Signals
    passages: list[Passage]


def subject_terms(text: str, scale: Scale) -> list[str]:
    """Empty for a text that has no subject."""
    return [term for term in dict.fromkeys(analyzer.terms(text)) if _is_subject(term, scale)][:_TERMS]


def _is_subject(term: str, scale: Scale) -> bool:
    return bool(term) and term not in scale.ignored and not term.isdigit()


class Comparison:
    """One text, which has a subject, against the `allowed` memories of an index."""

    def __init__(
        self, tx: Tx, readable: ReadableIndex, allowed: Mask, text: str, embedding: Embedding | None, scale: Scale
    ) -> None:
        self._tx, self._readable, self._index, self._allowed = tx, readable, readable.index, allowed
        self._scale, self._names = scale, subject_terms(text, scale)
        self._centre = readable.centre(tx) if embedding else None
        self._embedding = None if self._centre is None else embedding
        words = [(analyzer.word_terms(word) or ("",))[0] for word in (embedding.words if embedding else ())]
        self._words = {place: word for place, word in enumerate(words) if _is_subject(word, scale)}
        headings = [indexing.HEADING + name for name in self._names]
        self._found = readable.terms(tx, {*self._names, *headings, *self._words.values()})
        self._rarity = np.array([self._rarity_of(name) for name in self._names], np.float32)
        identifiers = (word[0] for word in analyzer.words(text) if analyzer.is_identifier(word[0]))
        named = {analyzer.word_terms(word)[0] for word in identifiers}
        self._is_identifier = np.array([name in named for name in self._names], np.bool_)
        self._is_order = is_order(text)
        self._crowd = math.log(max(1, int(np.count_nonzero(allowed)) / _FEW_MEMORIES))

    def near(self) -> list[Near]:
        rows = self._shortlist()
        owners = self._index.owner[rows]
        best_first = owners[np.argsort(-self._rough(rows), kind="stable")].tolist()
        chosen = list(dict.fromkeys(best_first))[:_MEMORIES]
        table = self._index.memories
        looks = {int(table.id[slot]): self._look(table.rows_of(slot)) for slot in chosen}
        others = sorted((max(look.signals.meaning, 0) for look in looks.values()), reverse=True)[1:]
        rivals = sum([*others, *[_UNRELATED] * _RIVALS][:_RIVALS]) / _RIVALS
        terms, found = dict(zip(self._names, self._rarity.tolist(), strict=True)), []
        for memory_id, look in looks.items():
            signals = look.signals._replace(rivals=min(max(rivals, _UNRELATED), _RELATED))
            if (score := float(np.dot(signals, look.weights))) > 0:
                found.append(Near(memory_id, score, terms, look.passages))
        return found

    def _rarity_of(self, name: str) -> float:
        """1 for a word that one memory holds, or none."""
        holders = max(1, self._found[name].holders)
        memories = self._readable.memories + _MORE_MEMORIES
        return math.log(memories / (holders + 0.5)) / math.log(memories / 1.5)

    def _shortlist(self) -> Rows:
        """The best passages by keywords and by meaning, and the best openings."""
        signals = [keywords.bm25(self._readable, [self._found[name] for name in self._names])]
        if self._embedding and self._centre is not None:
            signals.append(meaning.rough_cosines(self._index, self._embedding.vector - self._centre))
        allowed, openings = self._index.rows_in(self._allowed), self._index.memories.first[self._allowed]
        best = [top.best_allowed(signal, allowed, _SHORTLIST) for signal in signals]
        best += [openings[top.best(signal[openings], _SHORTLIST)].astype(np.intp) for signal in signals]
        return np.unique(np.concatenate(best))

    def _rough(self, rows: Rows) -> Floats:
        rough: Floats = self._cosines(rows) + 0.5 * (self._held(rows) @ self._rarity) / self._rarity.sum()
        return rough

    def _cosines(self, rows: Rows) -> Floats:
        if not self._embedding or self._centre is None:
            return np.zeros(len(rows), np.float32)
        return meaning.cosines(self._tx, self._index, rows, self._embedding, self._centre)[0]

    def _held(self, rows: Rows, mark: str = "") -> Mask:
        """A row for each passage, and a column for each term."""
        return keywords.holding([self._found[mark + name] for name in self._names], rows)

    def _look(self, rows: Rows) -> _Look:
        """At one memory's opening and its best few passages."""
        index, rarity = self._index, self._rarity
        gist = self._gist(rows)
        rows = np.union1d(rows[:1], rows[top.best(self._rough(rows), _PASSAGES)])
        cosines, held = self._cosines(rows), self._held(rows).any(axis=0)
        coverage = float(held @ rarity / rarity.sum())
        uses_model = self._embedding is not None and bool(index.embedded[rows].all())
        signals = Signals(
            meaning=float(2 * cosines[0] + cosines.max()) / 3,
            gist=gist,
            near_words=self._near_words(rows, coverage) if uses_model else 0,
            shared_words=math.sqrt(held @ rarity),
            coverage=coverage,
            title_words=math.sqrt(self._held(rows[:1], indexing.HEADING)[0] @ rarity),
            identifier=float((rarity * (held & self._is_identifier)).max()),
            memory_length=math.log(len(rows)),
            text_length=math.log(min(len(self._names), _ENOUGH_TERMS)),
            order=self._is_order,
            crowd=self._crowd,
        )
        shares = (cosines / max(float(cosines.max()), 1e-6)).clip(0) ** 2
        passages = [
            Passage(int(index.start[row]), int(index.stop[row]), float(share))
            for row, share in zip(rows, shares, strict=True)
        ]
        return _Look(signals, self._scale.with_model if uses_model else self._scale.keywords_alone, passages)

    def _gist(self, rows: Rows) -> float:
        if not self._embedding:
            return 0
        gist = unit(unit(self._index.vectors_of(self._tx, rows)).mean(axis=0))
        return float(self._embedding.scale(gist @ self._embedding.vector))

    def _near_words(self, rows: Rows, coverage: float) -> float:
        if not (self._embedding and self._words):
            return _ANY_WORD + _SAME_WORD * coverage
        chosen = np.array(list(self._words), np.intp)
        held = keywords.holding([self._found[word] for word in self._words.values()], rows)
        matches, _ = meaning.word_matches(self._tx, self._index, rows, self._embedding, chosen, held)
        return float(np.average(matches.max(axis=0), weights=self._word_weights))

    @cached_property
    def _word_weights(self) -> list[float]:
        return [self._rarity_of(word) for word in self._words.values()]
