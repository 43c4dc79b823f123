"""Recognises text that memhold already holds when it comes back through the conversation.

Without this, a recalled sentence that the model repeats would be saved again, and gain weight with every session.
"""

import re
import zlib
from itertools import pairwise

_MAX_TEXTS = 1500
_WORD = re.compile(r"\w+(?:[.']\w+)*")
_BREAK = re.compile(r"\n|(?<=[.!?])\s+")
_FILLER = frozenset(
    """a about actually agreed all already also always an and are as at be because been but by can chose decide decided
    decision did do does earlier for from go going had has have here i i'd i'll i'm i've if in into is it it's its just
    let's lets me memory my note noted now of ok okay on one or our please prefer previously recall remember s should
    since so sure team that that's the their them then there these they this those to up us use used uses using was we
    we'll we're we've were what when which will with would yes you your""".split()  # noqa: SIM905
)
_REVERSALS = ("not", "longer", "instead", "stop", "drop", "replac", "switch", "revert")


def content_words(text: str) -> list[str]:
    """Roughly stemmed, with every negation spelt "not"."""
    words = []
    for word in _WORD.findall(text.lower().replace("’", "'")):
        if word in ("no", "never", "dont") or word.endswith("n't"):
            words.append("not")
        elif word not in _FILLER:
            words.append(_stem(word))
    return words


def _stem(word: str) -> str:
    for ending in ("ing", "ed", "es", "s", "e"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word[: -len(ending)]
    return word


def _hashes(words: list[str] | tuple[str, ...]) -> list[int]:
    return [zlib.crc32(word.encode(errors="replace")) for word in words]


class Echoes:
    """Keeps word hashes rather than text, so that the laptop holds no readable copy of what was recalled."""

    def __init__(self, texts: list[list[int]]) -> None:
        self.texts = texts

    def add(self, text: str) -> None:
        for line in text.replace("&lt;", "<").replace("&gt;", ">").splitlines():
            if line.startswith(("<memory ", "</memory>")):
                line = line.partition(' title="')[2].partition('"')[0]
            self.extend([_hashes(content_words(part)) for part in {line, *_BREAK.split(line)}])

    def extend(self, texts: list[list[int]]) -> None:
        for words in texts:
            if len(words) > 1 and words not in self.texts:
                self.texts.append(words)
        del self.texts[:-_MAX_TEXTS]

    def holds(self, text: str) -> bool:
        """True if each of its lines is known word for word."""
        lines = [_hashes(content_words(line)) for line in text.splitlines() if line.strip()]
        return bool(lines) and all(line in self.texts for line in lines)

    def repeats(self, statement: str) -> bool:
        """True if it says the same as a known text. A changed value or a reversal is news, however alike the rest."""
        words = _hashes(content_words(statement))
        said, pairs, reversals = set(words), set(pairwise(words)), set(_hashes(_REVERSALS))
        for text in self.texts:
            known = set(text)
            added = said - known
            if added and not (known <= said and len(added) <= len(known) / 2 and not added & reversals):
                continue
            # "A instead of B" and "B instead of A" have the same words, as "not A" has all those of "A".
            if not known & reversals or (said & reversals and pairs <= set(pairwise(text))):
                return True
            if said & reversals and set(pairwise(text)) <= pairs:
                return True
        return False

    def resembles(self, statement: str) -> bool:
        """A looser test for the model's words, since it paraphrases what it was given."""
        said = set(_hashes(content_words(statement)))
        for text in self.texts:
            shared = len(said.intersection(text))
            if shared >= 2 and (shared >= 0.6 * len(said) or (shared >= 3 and shared >= 0.75 * len(set(text)))):
                return True
        return False
