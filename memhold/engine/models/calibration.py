"""Puts another model's cosines on the default model's scale, for which the ranking and `match` were fitted.

One model gives an answer 0.6 and an unrelated text 0.0, and another gives them 0.85 and 0.75. So a model embeds a few
fixed questions and answers when it loads, and a line maps its two averages to the default model's.

Models that were trained for retrieval still rate a team's kind of text higher than that line says. A second set of
texts measures this excess. It counts against `match`, but not against showing a hit.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from memhold.engine.models.runner import Floats


class Averages(NamedTuple):
    """Of a question with its own answer, and with the other answers."""

    related: float
    unrelated: float


# The default model's. A test keeps them true.
DEFAULT_TEXTS = Averages(0.560, 0.033)
DEFAULT_WORDS = Averages(0.545, 0.109)
# Its `related` on the team's kind of text.
DEFAULT_TEAM_TEXTS, DEFAULT_TEAM_WORDS = 0.68, 0.77
_MOST_GAIN = 4.0
# The mean cosine between two words of one text is 0.3 to 0.4 with MiniLM and E5, and 0.96 with Granite.
_WORDS_ALL_ALIKE = 0.7


@dataclass(frozen=True, slots=True)
class Scale:
    gain: float = 1.0
    offset: float = 0.0
    excess: float = 0.0

    @classmethod
    def between(cls, own: Averages, default: Averages) -> "Scale":
        spread = default.related - default.unrelated
        gain = spread / max(own.related - own.unrelated, spread / _MOST_GAIN)
        return cls(gain, default.unrelated - gain * own.unrelated)

    def checked(self, own: Averages, default_related: float) -> "Scale":
        """With the excess that it leaves on other texts."""
        return replace(self, excess=max(own.related * self.gain + self.offset - default_related, 0))

    def __call__(self, cosines: Floats) -> Floats:
        return cosines if self == UNCHANGED else np.minimum(cosines * np.float32(self.gain) + self.offset, 1)


UNCHANGED = Scale()


def text_averages(questions: Sequence[Floats], answers: Sequence[Floats]) -> Averages:
    return _averages(np.array(questions) @ np.array(answers).T)


def word_averages(questions: Sequence[Floats], answers: Sequence[Floats]) -> Averages:
    """Each has a row for each word. A question's word counts by the answer's nearest word."""
    return _averages(np.array([[(asked @ said.T).max(axis=1).mean() for said in answers] for asked in questions]))


def tells_words_apart(texts: Sequence[Floats]) -> bool:
    """Each has a row for each word. In some models every token ends up with the meaning of its whole text."""
    cosines = np.concatenate([(words @ words.T)[np.triu_indices(len(words), 1)] for words in texts])
    return bool(len(cosines) and cosines.mean() < _WORDS_ALL_ALIKE)


def knows_other_scripts(translations: Sequence[Floats], answers: Sequence[Floats]) -> bool:
    nearest = (np.array(translations) @ np.array(answers).T).argmax(axis=1)
    return bool(np.mean(nearest == np.arange(len(nearest))) >= 0.75)


def _averages(cosines: Floats) -> Averages:
    own = np.eye(len(cosines), dtype=np.bool_)
    return Averages(float(cosines[own].mean()), float(cosines[~own].mean()))
