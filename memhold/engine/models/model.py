"""The embedding model: one vector for a text, and one for each of its words."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memhold.engine import analyzer
from memhold.engine.models import calibration, samples
from memhold.engine.models.calibration import UNCHANGED, Averages, Scale
from memhold.engine.models.endpoint import Endpoint, another_model
from memhold.engine.models.model_files import DEFAULT_MODEL, label_of, open_model
from memhold.engine.models.options import DEFAULT_OPTIONS, ModelOptions
from memhold.engine.models.runner import Floats, Runner, unit
from memhold.errors import Unavailable

# English vocabularies hold 30 to 50 thousand tokens, multilingual ones well over 100 thousand.
_MULTILINGUAL_VOCABULARY = 100_000
# The least cosine between two vectors that one model gives one text, on whatever hardware.
_SAME_MODEL = 0.9
_PROBE = ("a green garden gate", "the green garden gate", "bank interest rates rose")


@dataclass(frozen=True, slots=True)
class Embedding:
    """Unit vectors. `word_vectors` has a row for each of `words`; a model without word vectors leaves both empty.

    `scale` and `word_scale` turn cosines with these vectors into what the default model would give.
    """

    vector: Floats
    words: list[str]
    word_vectors: Floats
    scale: Scale = UNCHANGED
    word_scale: Scale = UNCHANGED

    def packed(self) -> tuple[bytes, bytes]:
        """As stored: a signed byte for each dimension of the text, and a sign bit for each dimension of each word."""
        scaled = np.rint(self.vector * (127 / max(float(np.abs(self.vector).max()), 1e-9)))
        return scaled.astype(np.int8).tobytes(), np.packbits(self.word_vectors > 0, axis=1).tobytes()


@dataclass(frozen=True, slots=True)
class EmbeddedPairs:
    questions: list[Embedding]
    answers: list[Embedding]

    def text_averages(self) -> Averages:
        return calibration.text_averages([q.vector for q in self.questions], [a.vector for a in self.answers])

    def word_averages(self) -> Averages:
        asked, said = [q.word_vectors for q in self.questions], [a.word_vectors for a in self.answers]
        return calibration.word_averages(asked, said)


class Model:
    """Runs in this process, or at an endpoint. With an endpoint, any call may raise `EndpointFault`."""

    def __init__(self, name: str, cache: Path, options: ModelOptions = DEFAULT_OPTIONS) -> None:
        """Slow, and it may download the model."""
        self._prefixes = options.prefixes(name)
        self._endpoint = Endpoint(name, options.endpoint) if options.endpoint else None
        self._runner = None if options.endpoint else open_model(name, cache)
        self._centre: Floats | None = None
        self._word_centre: Floats | None = None
        self._scale = self._word_scale = UNCHANGED
        self._has_words = True
        self._check()
        if self._endpoint or name.lower() != DEFAULT_MODEL.lower():  # whose vectors already lie around zero
            self._find_centres()
            answers = self._calibrate()
        self.label = label_of(name, options)
        if self._runner:
            self.multilingual = self._runner.tokenizer.get_vocab_size(False) > _MULTILINGUAL_VOCABULARY or "-zh" in name
        else:
            translations = [sample.vector for sample in self.embed_many(samples.TRANSLATIONS, background=True)]
            self.multilingual = calibration.knows_other_scripts(translations, answers) or "-zh" in name
            self._first_answer = answers[0]
            self.label += f":{len(answers[0])}"

    @property
    def is_remote(self) -> bool:
        return self._endpoint is not None

    def check_endpoint(self) -> None:
        """Raises unless it answers, and with the same model as at first."""
        [again] = self.embed_many([samples.PAIRS[0][1]], background=True)
        if again.vector @ self._first_answer < _SAME_MODEL:
            raise another_model()

    def knows(self, word: str) -> bool:
        """Whether the word is common enough to be one token, and so is no typo. An endpoint does not tell."""
        if self._runner is None:
            return False
        return any(self._runner.tokenizer.token_to_id(mark + word) is not None for mark in ("", "▁", "Ġ"))

    def embed(self, text: str, *, query: bool = False) -> Embedding:
        return self.embed_many([text], query=query)[0]

    def embed_many(self, texts: Sequence[str], *, query: bool = False, background: bool = False) -> list[Embedding]:
        """An endpoint takes them in batches, and gets more time in the `background`.

        A local model takes one at a time: int8 weights are quantised per batch, so a batch would change the vectors.
        """
        prefix = self._prefixes[0 if query else 1]
        texts = [prefix + text for text in texts]
        if self._endpoint:
            return [self._embedding(vector) for vector in self._endpoint.vectors(texts, background=background)]
        assert self._runner
        embeddings = []
        for text in texts:
            vector, tokens = self._runner.run(text, query=query)
            if tokens is None or not self._has_words:
                embeddings.append(self._embedding(vector))
            else:
                embeddings.append(self._embedding(vector, _pool_words(self._runner, text, len(prefix), tokens)))
        return embeddings

    def _embedding(self, vector: Floats, pooled: tuple[list[str], Floats] | None = None) -> Embedding:
        words, word_vectors = pooled or ([], np.zeros((0, len(vector)), np.float32))
        vector = _centred(vector, self._centre) if vector.any() else vector
        return Embedding(vector, words, _centred(word_vectors, self._word_centre), self._scale, self._word_scale)

    def _check(self) -> None:
        """A folder has no checksum. Vectors from broken weights would replace the good ones in every vault."""
        with np.errstate(all="ignore"):
            text, alike, unlike = (sample.vector for sample in self.embed_many(_PROBE, background=True))
            if not text @ alike > text @ unlike + 0.01:
                cause = "it is probably no embedding model" if self._endpoint else "its files are probably damaged"
                raise Unavailable(f"it gives meaningless vectors, so {cause}")

    def _find_centres(self) -> None:
        embedded = self.embed_many(samples.BACKGROUND, background=True)
        self._centre = np.mean([sample.vector for sample in embedded], axis=0)
        if embedded[0].words:
            self._word_centre = np.concatenate([sample.word_vectors for sample in embedded]).mean(axis=0)

    def _calibrate(self) -> list[Floats]:
        """Returns the vectors of the answers."""
        plain, team = self.embed_pairs(samples.PAIRS), self.embed_pairs(samples.TEAM_PAIRS)
        scale = Scale.between(plain.text_averages(), calibration.DEFAULT_TEXTS)
        self._scale = scale.checked(team.text_averages(), calibration.DEFAULT_TEAM_TEXTS)
        self._has_words = calibration.tells_words_apart([answer.word_vectors for answer in plain.answers])
        if self._has_words:
            scale = Scale.between(plain.word_averages(), calibration.DEFAULT_WORDS)
            self._word_scale = scale.checked(team.word_averages(), calibration.DEFAULT_TEAM_WORDS)
        return [answer.vector for answer in plain.answers]

    def embed_pairs(self, pairs: Sequence[tuple[str, str]]) -> EmbeddedPairs:
        questions, answers = zip(*pairs, strict=True)
        asked = self.embed_many(questions, query=True, background=True)
        return EmbeddedPairs(asked, self.embed_many(answers, background=True))


def _pool_words(runner: Runner, text: str, start: int, tokens: Floats) -> tuple[list[str], Floats]:
    """Sums the tokens of each word that is not a stop word."""
    spans: list[list[int]] = []  # first token, last token + 1, first character, last character + 1
    for token, (low, high) in enumerate(runner.tokenizer.encode(text).offsets):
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
