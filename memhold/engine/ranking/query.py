"""A query as plain text: its terms, the identifiers and the period that it names, and its repairs. It has no syntax."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

from memhold.engine import analyzer, prefixes
from memhold.engine.index import indexing
from memhold.engine.index.readable import ReadableIndex
from memhold.engine.models.model import Model
from memhold.engine.ranking import dates, keywords
from memhold.storage.interface import Tx

_MAX_TERMS = 64
# For a query of nothing else. Most passages hold them, so each costs as much as a hundred other terms.
_MAX_STOP_WORDS = 8
_MAX_CORRECTIONS = 3
_LOOKUP_WORDS = 3
_ASKS_WHEN = re.compile(r"\W*(?:when|since when|how long|(?:what|which) (?:year|month|date|day|time))\b", re.IGNORECASE)
_ASKS_AMOUNT = re.compile(
    r"\bhow (?:many|much|long|often|big|large|old)\b"
    r"|\b(?:what|which)(?: \S+){0,4} (?:port|version|size|limit|timeout)s?\b",
    re.IGNORECASE,
)
_NOT_LATIN = re.compile(r"[^\W\d_A-Za-z\u00c0-\u024f\u1e00-\u1eff]")
# In "what happened yesterday" these ask for the day's memories, and are not its subject.
_FILLERS = frozenset(
    analyzer.terms("happen happened going went new news work worked done saved notes memories anything everything")
)
_EVERYTHING = ("*", "**", "*:*", ".*")


@dataclass(slots=True)
class Query:
    """`text` is what was asked. `wording` is what is searched: the same with typos repaired."""

    text: str
    period: dates.Period | None
    wording: str
    corrections: dict[str, str] = field(default_factory=dict)
    words: list[str] = field(init=False)
    terms: list[str] = field(init=False)
    identifiers: dict[str, str] = field(init=False)  # by their terms
    title_term: str = field(init=False)

    def __post_init__(self) -> None:
        self.title_term = indexing.title_term(self.text)
        self.reword(self.wording)

    def reword(self, wording: str) -> None:
        self.wording = wording
        every = [found[0] for found in analyzer.words(wording) if analyzer.word_terms(found[0])]
        self.words = [word for word in every if analyzer.word_terms(word)[0] not in analyzer.STOP_WORDS]
        if self.period and self.period.exact and self.only_period:
            self.words = every = []
        self.words = self.words or every
        terms = list(dict.fromkeys(term for word in self.words for term in _query_terms(word)))
        self.terms = [term for term in terms if term not in analyzer.STOP_WORDS][:_MAX_TERMS] or terms[:_MAX_STOP_WORDS]
        identifiers = filter(analyzer.is_identifier, self.words[:_MAX_TERMS])
        self.identifiers = {analyzer.word_terms(word)[0]: word for word in identifiers}

    @property
    def subject_words(self) -> list[str]:
        """`words`, each once, without those that name the period."""
        period = self.text[slice(*self.period.span)] if self.period else ""
        dated = {found[0] for found in analyzer.words(period)}
        return [word for word in dict.fromkeys(self.words[:_MAX_TERMS]) if word not in dated]

    @property
    def only_period(self) -> bool:
        """Whether it asks for a period's memories, whatever they are about."""
        return self.period is not None and all(analyzer.word_terms(w)[0] in _FILLERS for w in self.subject_words)

    @property
    def asks_for_all(self) -> bool:
        return self.text in _EVERYTHING

    @property
    def only_identifiers(self) -> bool:
        return bool(self.words) and all(map(analyzer.is_identifier, self.words))

    @property
    def is_lookup(self) -> bool:
        """A name or a few keywords, rather than a question."""
        return len(self.text.split()) <= _LOOKUP_WORDS

    @property
    def asks_when(self) -> bool:
        return _ASKS_WHEN.match(self.text) is not None

    @property
    def asks_amount(self) -> bool:
        return _ASKS_AMOUNT.search(self.text) is not None

    @property
    def latin_share(self) -> float:
        if self.wording.isascii():
            return 1.0
        return 1 - len(_NOT_LATIN.findall(self.wording)) / max(1, sum(map(str.isalpha, self.wording)))


def parse(text: str, now: float, zone: tzinfo) -> Query:
    period = dates.period_of(text, now, zone)
    wording = text
    if period and period.relative:  # a memory that says "yesterday" meant another day
        wording = f"{text[: period.span[0]]}{text[period.span[1] :]}"
    return Query(text, period, wording)


def _query_terms(word: str) -> Sequence[str]:
    """Single characters of an unspaced script are indexed so that a query of one finds them. Longer ones use pairs."""
    return analyzer.whole_terms(word) if analyzer.is_unspaced(word) else analyzer.word_terms(word)


def repair(tx: Tx, readable: ReadableIndex, query: Query, model: Model | None) -> None:
    """Replaces rare words that no readable memory holds with near spellings that one does."""
    suspects = {
        word: analyzer.word_terms(word)[0]
        for word in query.words[:_MAX_TERMS]
        if 5 <= len(word) <= 24 and word.isalpha() and not analyzer.is_unspaced(word) and not prefixes.forms(word)
    }
    known = readable.terms(tx, [mark + term for term in suspects.values() for mark in ("", indexing.HEADING)])
    unknown = [
        word
        for word, term in suspects.items()
        if not len(known[term].rows)
        and not len(known[indexing.HEADING + term].rows)
        and not (model and (model.knows(word.lower()) or model.knows(term)))
    ]
    for word in unknown[:_MAX_CORRECTIONS]:
        if spelling := keywords.correction(tx, readable, word):
            query.corrections[word] = spelling
            query.reword(re.sub(rf"\b{word}\b", spelling, query.wording))
