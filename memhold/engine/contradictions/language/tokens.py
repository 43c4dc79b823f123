"""Cuts a sentence into tokens that know their word class."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from py_rust_stemmers import SnowballStemmer

from memhold.engine.contradictions.language import vocabulary
from memhold.engine.contradictions.language.categories import CATEGORIES
from memhold.engine.contradictions.language.grammar import PARTS, PHRASES, Part
from memhold.engine.contradictions.language.values import may_open_value, read_value


@dataclass(slots=True)
class Token:
    """Tokens of words are cached and shared: never change one."""

    text: str
    lower: str
    part: Part
    key: str  # equal for words that mean the same
    traits: frozenset[str] = frozenset()
    category: str = ""  # a value's kind, or an entry of CATEGORIES
    opposite: str = ""  # the key that this word is the negation of
    name: bool = False  # written like a name: a capital, a digit or back quotes
    past: bool = False


_TRAITS = {
    "avoiding": vocabulary.AVOIDING,
    "ending": vocabulary.ENDING,
    "changing": vocabulary.CHANGING,
    "linking": vocabulary.LINKING,
    "permitting": vocabulary.PERMITTING,
    "additive": vocabulary.ADDITIVE,
    "post": vocabulary.POSTS,
    "verb": vocabulary.VERBS,
    "verb or noun": vocabulary.VERBS_OR_NOUNS | vocabulary.CHANGING | vocabulary.ENDING | vocabulary.AVOIDING,
    "property": vocabulary.PROPERTIES,
    "numbered": vocabulary.NUMBERED,
    "selector": vocabulary.SELECTORS,
    "upper bound": vocabulary.UPPER_BOUNDS,
    "lower bound": vocabulary.LOWER_BOUNDS,
    "reversing": vocabulary.REVERSING,
}
_TOKEN = re.compile(
    r"`[^`]{1,80}`|https?://[^\s,;)>]*[^\s,;.)>]|[,:=()%&]"
    r"|(?:[$€£#@]|[~.]?/|(?<!\S)\.)?\w(?:[\w'./:@+#-]*[\w+#/]|/)?(?:,\d{3}\b)*[%€]?"
)
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+")
_PHRASE_OPENINGS = frozenset(phrase[0] for phrase in PHRASES)
_PLAIN_PARTS = (Part.WORD, Part.CONDITION)
_NO_TRAITS: frozenset[str] = frozenset()
_LONGEST_CACHED = 40


@dataclass(frozen=True)
class _Lexicon:
    stemmer: SnowballStemmer
    synonyms: dict[str, str]
    traits: dict[str, frozenset[str]]
    opposites: dict[str, str]
    categories: dict[str, str]


@cache
def _lexicon() -> _Lexicon:
    stemmer = SnowballStemmer("english")
    groups = [[stemmer.stem_word(word) for word in group.split()] for group in vocabulary.SYNONYMS]
    synonyms: dict[str, str] = {stem: group[0] for group in groups for stem in group}

    def key(word: str) -> str:
        stem = str(stemmer.stem_word(word))
        return synonyms.get(stem, stem)

    traits: dict[str, frozenset[str]] = {}
    for trait, listed in _TRAITS.items():
        for word in listed:
            traits[key(word)] = traits.get(key(word), frozenset()) | {trait}
    opposites = {key(word): key(base) for base, listed in vocabulary.OPPOSITES.items() for word in listed.split()}
    categories = {key(word): category for category, listed in CATEGORIES.items() for word in listed.split()}
    return _Lexicon(stemmer, synonyms, traits, opposites, categories)


def word_token(text: str) -> Token:
    return _cached_token(text) if len(text) <= _LONGEST_CACHED else _word_token(text)


def _word_token(text: str) -> Token:
    lexicon = _lexicon()
    lower = text.lower().strip("`").removesuffix("'s")
    # "US" and "IT" are names, while "NOT" is only loud.
    part = Part.WORD if text in ("US", "IT") or text[0] == "`" else PARTS.get(lower, Part.WORD)
    if part not in _PLAIN_PARTS:
        return Token(text, lower, part, lower)
    if len(text) > 2 and text[-1] == "s" and text[:-1].isupper():
        lower = lower[:-1]  # "JWTs"
    key = "golang" if text == "Go" else _key(lower)
    opposite = lexicon.opposites.get(key, "")
    if lower.startswith("non-"):
        opposite = _key(lower[4:])
    elif not opposite and lower.startswith("un") and lower.endswith(("ed", "ble")) and not lower.startswith("under"):
        opposite = _key(lower[2:]) if lower not in ("united", "unified") else ""
    name = not text.islower() or not text.replace("-", "", 1).replace("'", "").isalpha()
    past = lower in vocabulary.IRREGULAR_PAST or (lower.endswith("ed") and not lower.endswith("eed"))
    traits = lexicon.traits.get(key, _NO_TRAITS)
    return Token(text, lower, part, key, traits, lexicon.categories.get(key, ""), opposite, name, past)


_cached_token = lru_cache(maxsize=4096)(_word_token)


def _key(word: str) -> str:
    lexicon = _lexicon()
    stem: str = lexicon.stemmer.stem_word(word)
    return lexicon.synonyms.get(stem, stem)


def tokenize(sentence: str) -> list[Token]:
    if not sentence.isascii():
        sentence = _UNSPACED.sub(r" \g<0> ", sentence.replace("’", "'"))
    written = _TOKEN.findall(sentence)
    lower = [word.lower() for word in written]
    if not _PHRASE_OPENINGS.isdisjoint(lower):
        _join_phrases(written, lower)
    tokens = []
    at = 0
    while at < len(written):
        if may_open_value(lower[at]) and (value := read_value(lower, at)):
            text = " ".join(written[at : at + value.length]).replace(" ,", ",")
            tokens.append(Token(text, lower[at], Part.VALUE, f"{value.kind}={value.key}", category=value.kind))
            at += value.length
        else:
            tokens.append(word_token("each" if lower[at] == "every" else written[at]))
            at += 1
    return tokens


def _join_phrases(written: list[str], lower: list[str]) -> None:
    at = 0
    while at < len(lower):
        if lower[at] in _PHRASE_OPENINGS:
            for length in (3, 2, 1):
                if meaning := PHRASES.get(tuple(lower[at : at + length])):
                    written[at : at + length] = lower[at : at + length] = meaning
                    break
        at += 1
