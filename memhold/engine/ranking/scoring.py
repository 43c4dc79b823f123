"""Scores passages in three passes: all of them roughly, a shortlist by its vectors, and a pool word by word."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memhold.clock import DAY
from memhold.engine import analyzer, prefixes
from memhold.engine.excerpts.excerpt import Passage
from memhold.engine.index import indexing
from memhold.engine.index.indexing import Trait
from memhold.engine.index.memory_table import Mask, Rows
from memhold.engine.index.readable import ReadableIndex, Term
from memhold.engine.models.model import Embedding
from memhold.engine.models.runner import Floats
from memhold.engine.ranking import keywords, meaning, top
from memhold.engine.ranking.query import Query
from memhold.engine.ranking.weights import KEYWORDS_ALONE, Weights
from memhold.storage.interface import Tx

SHORTLIST = 192
POOL = 48
_BEST_BY_KEYWORDS = 5
_PER_MEMORY = 3
# When a few long memories crowd the best passages, this many times as many are looked at.
_DEEPER = 32
_QUERY_WORDS = 24
_ROWS_A_BLOCK = 32_768
# The usual cosine between one word in a query and the same word in a passage.
_SAME_WORD = 0.7
# What an identifier inside a longer one is worth, beside one that stands whole.
_ENCLOSED = 0.5
_ENCLOSED_IDENTIFIERS = 4
_YEAR = 365.2425 * DAY
_UNWEIGHED = Term(np.zeros(0, np.intp), np.zeros(0, np.uint8), 0, 1e-3)

# A signal that few rows have, as a sum: each of these groups of rows, ascending, gets its value.
_Sparse = list[tuple[Rows, float]]


@dataclass(slots=True)
class Ranked:
    """The pool, `rows` ascending. `points` holds each signal's share of the score; the rest is evidence of a match.

    The `nearby` figures take in the passages beside each one. All but the coverage have a column for each query word,
    which `word_shares` weighs: see `meaning.word_matches`. `among` counts the readable passages.
    """

    rows: Rows
    points: dict[str, Floats]
    cosine: Floats
    words: Floats
    coverage: Floats
    in_period: Mask
    trust: Floats
    among: int
    nearby_words: Floats
    nearby_spare: Floats | None
    nearby_held: Mask
    word_shares: Floats
    nearby_coverage: Floats
    unknown_identifier: bool
    excesses: tuple[float, float]


def terms_needed(query: Query) -> list[str]:
    marked = [mark + term for term in query.terms for mark in (indexing.SUBJECT, indexing.HEADING)]
    return [*query.terms, *marked, *query.identifiers, query.title_term]


class Ranking:
    """One query against the `allowed` rows of an index. `trust` says how far the model understands the query."""

    def __init__(
        self,
        tx: Tx,
        readable: ReadableIndex,
        allowed: Mask,
        query: Query,
        embedding: Embedding | None,
        trust: float,
        stand_ins: Mapping[str, Rows],
        weights: Weights,
    ) -> None:
        self.tx, self.readable, self.index, self.allowed = tx, readable, readable.index, allowed
        self.query, self.weights = query, weights
        self._forms = _held_forms(tx, readable, query.terms)
        self.stand_ins = stand_ins = {
            **{name: np.unique(np.concatenate(list(forms.values()))) for name, forms in self._forms.items()},
            **stand_ins,
        }
        self.centre = readable.centre(tx) if embedding and trust > 0 else None
        self.embedding = None if self.centre is None else embedding
        self.trust = trust if self.embedding else 0.0
        self.found = readable.terms(tx, terms_needed(query))
        self.enclosing: dict[str, Rows] = {}
        for name, word in list(query.identifiers.items())[:_ENCLOSED_IDENTIFIERS]:
            self.enclosing[name] = np.setdiff1d(keywords.enclosing(tx, readable, word), self.found[name].rows)
        for name, more in (*stand_ins.items(), *self.enclosing.items()):
            if name in self.found and len(more):
                rows = np.union1d(self.found[name].rows, more)
                holders = min(len(rows), readable.memories)
                self.found[name] = Term(rows, np.ones(len(rows), np.uint8), holders, readable.idf(holders))
        self.terms = [self.found[term] for term in query.terms]
        self.bm25 = keywords.bm25(readable, self.terms)
        self.titled = self.found[query.title_term].rows

    def rank(self, wanted: int) -> Ranked:
        index, weights = self.index, self.weights
        pool_size = max(POOL, 2 * wanted)
        sparse = self._sparse_signals()
        rows = self._shortlist(sparse, max(SHORTLIST, 2 * pool_size))
        rows = _union(rows, self._beside(rows[top.best(self._rough[rows], pool_size)]).ravel())

        plain = centred = np.zeros(len(rows), np.float32)
        if self.embedding and self.centre is not None:
            plain, centred = meaning.cosines(self.tx, index, rows, self.embedding, self.centre)
        trust = (index.embedded[rows] * self.trust).astype(np.float32)
        nearest_traits = index.traits[rows[top.best(centred, 20)]]
        code = np.count_nonzero(nearest_traits & Trait.CODE.value) / max(1, len(nearest_traits))
        named = "subject" in sparse
        weight = dict(weights)
        for name, value in weights.items():
            if ":" in name:
                condition, _, signal = name.partition(":")
                weight[signal] += value * {"code": code, "subject": named}[condition]

        bm25 = self.bm25[rows]
        own = centred * trust + bm25 * (1 - 0.7 * code * trust)
        dated = self._nearness_in_time(index.owner.take(rows))
        points = {name: weight[name] * _value_at(signal, rows) for name, signal in sparse.items()}
        points["meaning"] = weight["meaning"] * centred * trust
        points["keywords"] = (weight["keywords"] + KEYWORDS_ALONE * (1 - trust)) * bm25
        points["date"] = weight["date"] * dated
        points["session"] = weight["session"] * self._session_lead(rows, own)
        points["length"] = weight["length"] * np.log((index.length[rows] + 1) / self.readable.mean_length).clip(-2, 1)
        if self.query.asks_when:
            points["when"] = weight["when"] * _has(index.traits[rows], Trait.TELLS_TIME)

        # What the last pass is likely to add, judged by each passage's own score and its neighbours'.
        neighbours = self._beside(rows)
        nearby = _at(rows, own, neighbours).max(axis=0, initial=0)
        likely = 0.3 * (weight["words"] * own * trust + weight["context"] * nearby)
        pool = self._spread(rows, sum(points.values(), likely), pool_size)
        # A few telling words in a passage about something else barely move its vector.
        literal = top.best(bm25, _BEST_BY_KEYWORDS)
        pool = _union(pool, literal[bm25[literal] > 0])
        rows, trust = rows[pool], trust[pool]
        points = {name: values[pool] for name, values in points.items()}

        # Each passage, the two before it and the one after.
        neighbours = neighbours.take(pool, axis=1)
        around = np.concatenate((rows[None], neighbours[:3]))
        matches = self._word_matches(_union(around.ravel()))
        places, shares = matches.rows.searchsorted(around), matches.shares
        nearest = matches.nearest.take(places, axis=0)
        own_words, beside = nearest[0], nearest[1:].max(axis=0)
        of_question = nearest[1] * _has(index.traits[around[1]], Trait.ASKS)[:, None]
        words = own_words @ shares
        points["words"] = weight["words"] * words * trust
        points["context"] = weight["context"] * (np.maximum(beside - own_words, 0) @ shares)
        points["reply"] = weight["reply"] * (np.maximum(of_question - own_words, 0) @ shares)
        coverage, nearby_coverage = keywords.coverage(self.terms, rows, neighbours)
        return Ranked(
            rows=rows,
            points=points,
            cosine=plain[pool],
            words=words,
            coverage=coverage,
            in_period=dated[pool] == 1,
            trust=trust,
            among=self.readable.passages,
            nearby_words=np.maximum(own_words, beside),
            nearby_spare=None if matches.spare is None else matches.spare.take(places, axis=0).max(axis=0),
            nearby_held=matches.held.take(places, axis=0).max(axis=0),
            word_shares=shares,
            nearby_coverage=nearby_coverage,
            unknown_identifier=any(map(analyzer.is_identifier, self.unknown_words)),
            excesses=meaning.excesses(self.embedding),
        )

    @property
    def term_weights(self) -> dict[str, float]:
        """With each form of a term that some readable memory holds."""
        return {form: self.found[name].idf for name in self.query.terms for form in (name, *self._forms.get(name, ()))}

    @cached_property
    def unknown_words(self) -> list[str]:
        """The query's words that no readable memory holds, apart from those of a period."""

        def held(term: str) -> bool:
            found = (self.found.get(name) for name in (term, indexing.HEADING + term))
            return term not in self.found or any(term and len(term.rows) for term in found)

        return [word for word in self.query.subject_words if not any(map(held, analyzer.whole_terms(word)))]

    def best_passages(self, row: int, count: int) -> list[Passage]:
        """Within this row's memory, where a word counts for less the more of its passages hold it."""
        index = self.index
        rows = index.memories.rows_of(index.owner[row])
        by_words = np.zeros(len(rows), np.float32)
        for term in self.terms:
            held = keywords.holds(term.rows, rows)
            by_words += held * (term.idf * np.log((len(rows) + 1) / (np.count_nonzero(held) + 0.5)))
        by_meaning = np.zeros(len(rows), np.float32)
        if self.embedding and self.centre is not None:
            by_meaning = meaning.cosines(self.tx, index, rows, self.embedding, self.centre)[1] * self.trust
        by_words, by_meaning = _from_median(by_words), _from_median(by_meaning)
        places = top.best(by_words + by_meaning, count)
        return [Passage(int(index.start[rows[k]]), int(index.stop[rows[k]]), float(by_meaning[k])) for k in places]

    def _sparse_signals(self) -> dict[str, _Sparse]:
        """The signals that come from postings alone. One that no row has is left out."""
        signals: dict[str, _Sparse] = {}

        def add(name: str, rows: Rows, value: float) -> None:
            if len(rows):
                signals.setdefault(name, []).append((rows, value))

        total = sum(term.idf for term in self.terms)
        for name, term in zip(self.query.terms, self.terms, strict=True):
            add("heading", self.found[indexing.HEADING + name].rows, term.idf / total)
        if subjects := [rows for name in self.query.terms if len(rows := self.found[indexing.SUBJECT + name].rows)]:
            add("subject", _union(*subjects) if len(subjects) > 1 else subjects[0], 1)
        add("title", self.titled, 1)
        identifiers, alone = self.query.identifiers, self.query.only_identifiers
        for name in identifiers:
            # Within a sentence, an identifier counts for less, and the less the more memories hold it.
            share = 1 if alone else 0.3 * (self.found[name].idf / self.readable.idf(1)) ** 4
            add("identifier", self.found[name].rows, share / len(identifiers))
            if name in self.enclosing:
                add("identifier", self.enclosing[name], (_ENCLOSED - 1) * share / len(identifiers))
        return signals

    def _shortlist(self, sparse: dict[str, _Sparse], count: int) -> Rows:
        """The best by all cheap signals together, and the best by meaning alone."""
        by_meaning = None
        if self.embedding and self.centre is not None:
            rough = meaning.rough_cosines(self.index, self.embedding.vector - self.centre)
            by_meaning = self._best_spread(rough, self.allowed, count // 2)
            rough *= self.trust * self.embedding.scale.gain
            rough += self.bm25
        else:
            rough = self.bm25.copy()
        for name, signal in sparse.items():
            for rows, value in signal:
                rough[rows] += value * self.weights[name] / 8
        if self.query.period:
            for first in range(0, len(rough), _ROWS_A_BLOCK):
                block = slice(first, first + _ROWS_A_BLOCK)
                rough[block] += self._nearness_in_time(self.index.owner[block]) * (self.weights["date"] / 8)
        self._rough = rough
        if by_meaning is None:
            return self._best_spread(rough, self.allowed & (rough > 0), count)
        return np.concatenate((self._best_spread(rough, self.allowed, count), by_meaning))

    def _best_spread(self, scores: Floats, allowed: Mask, count: int) -> Rows:
        rows = top.leading(scores, allowed, _DEEPER * count)
        return rows[self._spread(rows, scores.take(rows), count)]

    def _spread(self, rows: Rows, scores: Floats, count: int) -> Rows:
        """The places of the best scores, without letting the passages of a few long memories take them all."""
        places = top.best(scores, count)
        owners = self.index.owner.take(rows[places])
        if not (owners[_PER_MEMORY:] == owners[:-_PER_MEMORY]).any():
            return places
        places = top.best(scores, _DEEPER * count)
        places = places[np.lexsort((-scores[places], self.index.owner.take(rows[places])))]
        owners = self.index.owner.take(rows[places])
        keep = np.ones(len(places), np.bool_)
        keep[_PER_MEMORY:] = owners[_PER_MEMORY:] != owners[:-_PER_MEMORY]
        places = np.sort(places[keep])
        return places[top.best(scores[places], count)]

    def _beside(self, rows: Rows) -> Rows:
        """Four arrays: the row before, the one before that, the row after and the one after that, or else the row."""
        before, after = self.index.previous.take(rows), self.index.next.take(rows)
        steps = np.array((before, self.index.previous.take(before), after, self.index.next.take(after)), np.intp)
        return np.where(self.allowed.take(steps), steps, rows)

    def _session_lead(self, rows: Rows, own: Floats) -> Floats:
        """How far the best passage of the same session is ahead."""
        table = self.index.memories
        sessions = table.session.take(self.index.owner.take(rows)).astype(np.intp)
        leaders = np.zeros(len(table.sessions) + 1, np.float32)
        np.maximum.at(leaders, sessions, own)
        lead: Floats = (leaders.take(sessions) - np.maximum(own, 0)) * (sessions > 0)
        return lead

    def _nearness_in_time(self, slots: NDArray[np.integer]) -> Floats:
        """1 for a memory in the period. Things are often written down days after they happen, or just before."""
        period = self.query.period
        if period is None:
            return np.zeros(len(slots), np.float32)
        late = self.index.memories.occurred_at[slots] - period.start
        if period.yearly:
            late = (late + 30 * DAY) % _YEAR - 30 * DAY
        early, late = (-late).astype(np.float32), (late - (period.end - period.start)).astype(np.float32)
        if period.exact:
            return np.asarray((early <= 0) & (late < 0), np.float32)
        return np.where((early <= 0) & (late < 0), 1, 0.9 * np.exp(-np.maximum(early / 3, late / 7).clip(0) / DAY))

    def _word_matches(self, rows: Rows) -> "_WordMatches":
        """Without a model, a word matches or does not."""
        if not (self.embedding and self.embedding.words and self.trust > 0.5):
            idf = np.array([term.idf for term in self.terms], np.float32)
            held = keywords.holding(self.terms, rows)
            nearest = held * np.float32(_SAME_WORD)
            if self.embedding and self.centre is not None and self.trust > 0.5:
                plain, _ = meaning.cosines(self.tx, self.index, rows, self.embedding, self.centre)
                nearest = np.where(self.index.embedded[rows, None], meaning.expected_matches(plain, held), nearest)
            return _WordMatches(rows, nearest, None, held, idf / max(float(idf.sum()), 1e-9))
        names = [(analyzer.word_terms(word) or ("",))[0] for word in self.embedding.words]
        # Of a query that has nothing but stop words, only the few that are its terms are looked up.
        others = [] if self.query.terms[0] in analyzer.STOP_WORDS else [n for n in names if n not in self.found]
        found = defaultdict(lambda: _UNWEIGHED, self.readable.terms(self.tx, others) | self.found)
        idf = np.array([found[name].idf for name in names], np.float32)
        chosen = top.best(idf, _QUERY_WORDS)
        held = keywords.holding([found[names[place]] for place in chosen], rows)
        nearest, spare = meaning.word_matches(self.tx, self.index, rows, self.embedding, chosen, held)
        for column, place in enumerate(chosen.tolist()):
            if names[place] in self.stand_ins:
                nearest[:, column] = np.maximum(nearest[:, column], _SAME_WORD * held[:, column])
        return _WordMatches(rows, nearest, spare, held, idf[chosen] / idf[chosen].sum())


class _WordMatches(NamedTuple):
    """A row for each of `rows` and a column for each query word, which `shares` weighs. See `meaning.word_matches`."""

    rows: Rows
    nearest: Floats
    spare: Floats | None
    held: Mask
    shares: Floats


def _union(*groups: Rows) -> Rows:
    """Ascending. For a few hundred rows `np.unique` takes five times as long."""
    rows = np.concatenate(groups)
    rows.sort()
    return np.concatenate((rows[:1], rows[1:][rows[1:] != rows[:-1]]))


def _value_at(signal: _Sparse, rows: Rows) -> Floats:
    values = np.zeros(len(rows), np.float32)
    for holders, value in signal:
        values[keywords.holds(holders, rows)] += value
    return values


def _held_forms(tx: Tx, readable: ReadableIndex, terms: Sequence[str]) -> dict[str, dict[str, Rows]]:
    """For each Arabic or Hebrew term, the rows of each of its forms that has any."""
    held = {}
    for name in terms:
        if forms := prefixes.forms(name):
            found = readable.terms(tx, forms, remember=False)
            held[name] = {form: term.rows for form, term in found.items() if len(term.rows)}
    return {name: forms for name, forms in held.items() if forms}


def _from_median(scores: Floats) -> Floats:
    """1 for the best, and 0 from the median down."""
    above = (scores - np.sort(scores)[(len(scores) - 1) // 2]).clip(0)
    return np.asarray(above / max(float(above.max()), 1e-6), np.float32)


def _has(traits: np.ndarray, trait: Trait) -> Floats:
    return np.asarray(traits & trait.value > 0, np.float32)


def _at(rows: Rows, values: Floats, wanted: Rows) -> Floats:
    """The values of the wanted rows; 0 for one that is not among `rows`, or that stands in for a missing neighbour."""
    places = np.minimum(rows.searchsorted(wanted), len(rows) - 1)
    found: Floats = values.take(places) * ((rows.take(places) == wanted) & (wanted != rows))
    return found
