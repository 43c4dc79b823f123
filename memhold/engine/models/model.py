"""The embedding model: one vector for a text, and one for each of its words."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memhold.engine import analyzer
from memhold.engine.models.model_files import DEFAULT_MODEL, label_of, open_model
from memhold.engine.models.runner import Floats, unit
from memhold.errors import Unavailable

_PREFIXES = {"e5-": ("query: ", "passage: "), "nomic-embed": ("search_query: ", "search_document: ")}
# English vocabularies hold 30 to 50 thousand tokens, multilingual ones well over 100 thousand.
_MULTILINGUAL_VOCABULARY = 100_000
# Unrelated sentences. Many models put all texts near one point, and these locate it.
_BACKGROUND = (
    "The train to the coast leaves at seven every morning.",
    "Interest rates rose again and investors sold their bonds.",
    "She planted tomatoes and basil behind the old shed.",
    "The compiler reports an error when a variable is unused.",
    "Our goalkeeper saved two penalties in the final.",
    "Take one tablet daily and call a doctor if the fever lasts.",
    "The museum's new wing shows medieval paintings.",
    "Heavy snow closed the mountain road for a week.",
    "Parliament will vote on the housing bill tomorrow.",
    "How many moons does Jupiter have?",
    "Thanks, I really enjoyed dinner with your family!",
    "Tighten the bolts before you attach the wheel.",
)
_PROBE = ("a green garden gate", "the green garden gate", "bank interest rates rose")


@dataclass(frozen=True, slots=True)
class Embedding:
    """Unit vectors. `word_vectors` has a row for each of `words`; a model that exposes no tokens leaves both empty."""

    vector: Floats
    words: list[str]
    word_vectors: Floats

    def packed(self) -> tuple[bytes, bytes]:
        """As stored: a signed byte for each dimension of the text, and a sign bit for each dimension of each word."""
        scaled = np.rint(self.vector * (127 / max(float(np.abs(self.vector).max()), 1e-9)))
        return scaled.astype(np.int8).tobytes(), np.packbits(self.word_vectors > 0, axis=1).tobytes()


class Model:
    """Texts are embedded one at a time: an int8 model quantises per batch, so a batch would change their vectors."""

    def __init__(self, name: str, cache: Path) -> None:
        """Slow, and it may download the model."""
        self.label = label_of(name)
        self._runner = open_model(name, cache)
        self._prefixes = next((pair for mark, pair in _PREFIXES.items() if mark in Path(name).name.lower()), ("", ""))
        self._tokenizer = self._runner.tokenizer
        self.multilingual = self._tokenizer.get_vocab_size(False) > _MULTILINGUAL_VOCABULARY or "-zh" in name
        self._centre: Floats | None = None
        self._word_centre: Floats | None = None
        self._check()
        if name.lower() != DEFAULT_MODEL.lower():  # whose vectors already lie around zero
            samples = [self.embed(text) for text in _BACKGROUND]
            self._centre = np.mean([sample.vector for sample in samples], axis=0)
            if samples[0].words:
                self._word_centre = np.concatenate([sample.word_vectors for sample in samples]).mean(axis=0)

    def _check(self) -> None:
        """A folder has no checksum. Vectors from broken weights would replace the good ones in every vault."""
        with np.errstate(all="ignore"):
            text, alike, unlike = (self.embed(text).vector for text in _PROBE)
            if not text @ alike > text @ unlike + 0.01:
                raise Unavailable("it gives meaningless vectors, so its files are probably damaged")

    def knows(self, word: str) -> bool:
        """Whether the word is common enough to be one token, and so is no typo."""
        return any(self._tokenizer.token_to_id(mark + word) is not None for mark in ("", "▁", "Ġ"))

    def embed(self, text: str, *, query: bool = False) -> Embedding:
        prefix = self._prefixes[0 if query else 1]
        vector, tokens = self._runner.run(prefix + text, query=query)
        words: list[str] = []
        word_vectors = np.zeros((0, len(vector)), np.float32)
        if tokens is not None:
            words, word_vectors = self._pool_words(prefix + text, len(prefix), tokens)
        return Embedding(_centred(vector, self._centre), words, _centred(word_vectors, self._word_centre))

    def _pool_words(self, text: str, start: int, tokens: Floats) -> tuple[list[str], Floats]:
        """Sums the tokens of each word that is not a stop word."""
        spans: list[list[int]] = []  # first token, last token + 1, first character, last character + 1
        for token, (low, high) in enumerate(self._tokenizer.encode(text).offsets):
            piece = text[low:high].lstrip()
            if low < start or not piece[:1].isalnum():
                continue
            low = high - len(piece)
            if spans and spans[-1][3] == low and not analyzer.is_unspaced(piece):
                spans[-1][1], spans[-1][3] = token + 1, high
            else:
                spans.append([token, token + 1, low, high])
        kept = [span for span in spans if _carries_meaning(text[span[2] : span[3]])] or spans
        membership = np.zeros((len(kept), len(tokens)), np.float32)
        for row, span in enumerate(kept):
            membership[row, span[0] : span[1]] = 1
        return [text[span[2] : span[3]] for span in kept], membership @ tokens


def _carries_meaning(word: str) -> bool:
    return word.lower() not in analyzer.STOP_WORDS and not (len(word) == 1 and word.isascii() and word.isalpha())


def _centred(vectors: NDArray[Any], centre: Floats | None) -> Floats:
    return unit(vectors) if centre is None else unit(unit(vectors) - centre)
