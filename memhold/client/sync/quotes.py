"""The names and values that a note quotes, and whether a file holds them. It knows no programming language.

A name is held if it stands anywhere in the file. A value such as 30 may stand there for many reasons, so it is tied
to a word of its sentence that shares a line with it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from memhold.client.sync.folder import fingerprint

MOST = 300

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z`])|\n")
_CODE = re.compile(r"`+([^`\n]{1,200})`+")
_STRING = re.compile(r"""["“]([^"“”\n]{1,120})["”]|(?<!\w)'([^'\n]{1,120})'(?!\w)""")
_TOKEN = re.compile(r"-{0,2}[A-Za-z_$][\w$]*(?:[./-][\w$]+)*(?:\(\))?")
_NAME_SHAPE = re.compile(r"_|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|^--|\(\)$|\w\w\.[A-Za-z]{2}")
_VALUE = re.compile(r"(?<![\w.#])v?(\d+(?:[._,]\d+)*)|\b([Tt]rue|[Ff]alse|None|null|nil)\b")
_COMMON = re.compile(
    "about|after|also|are|because|before|but|can|does|each|for|from|has|have|into|its|must|not|now|only|our|see|set"
    "|should|than|that|the|them|then|there|these|this|unless|use|used|uses|was|when|which|will|with"
).fullmatch


class Kind(IntEnum):
    """Of several ways in which a file held a value, the lowest decides whether the value has left."""

    NAME = 0
    BESIDE_A_NAME = 1
    BESIDE_A_WORD = 2
    ALONE = 3


class Quote(NamedTuple):
    kind: Kind
    text: str
    beside: str = ""

    @property
    def id(self) -> str:
        return fingerprint(str(int(self.kind)), self.text, self.beside)[:10]

    def describe(self) -> str:
        if self.kind == Kind.NAME:
            return f"`{self.text}`"
        return f"the value {self.text}" + (f" of `{self.beside}`" if self.kind == Kind.BESIDE_A_NAME else "")


def quotes_in(text: str, paths: Collection[str]) -> list[Quote]:
    """`paths` are the note's mentions of the files that it cites, which are no quotes from those files."""
    for path in sorted(paths, key=len, reverse=True):
        text = re.sub(rf"(?<![\w/.-])(?:\./)?{re.escape(path)}(?::\d+(?:-\d+)?|#L\d+)?(?![\w/])", "…", text)
    found = dict.fromkeys(quote for sentence in _SENTENCE_END.split(text) for quote in _of_sentence(sentence[:1000]))
    return sorted(found, key=lambda quote: quote.kind)[:MOST]


def held_in(content: str, quotes: Sequence[Quote]) -> list[Quote]:
    lines: dict[str, list[str]] = {}

    def holds(quote: Quote) -> bool:
        if quote.kind == Kind.NAME:
            return _has_name(content, quote.text)
        if quote.text not in lines:
            lines[quote.text] = _lines_with(content, quote.text)
        if quote.kind == Kind.BESIDE_A_NAME:
            return any(_has_name(line, quote.beside) for line in lines[quote.text])
        if quote.kind == Kind.BESIDE_A_WORD:
            return any(quote.beside in line.lower() for line in lines[quote.text])
        assigned = re.compile(rf"[=:]\s*{re.escape(quote.text)}\b")
        return any(len(quote.text) > 2 or assigned.search(line) for line in lines[quote.text])

    return [quote for quote in quotes if holds(quote)]


def departed(before: Sequence[Quote], now: Collection[Quote]) -> list[Quote]:
    """Those of `before` whose absence from `now` makes the note doubtful."""
    found = [quote for quote in before if quote.kind == Kind.NAME and quote not in now]
    for value in dict.fromkeys(quote.text for quote in before if quote.kind != Kind.NAME):
        ways = [quote for quote in before if quote.text == value and quote.kind != Kind.NAME]
        best = [quote for quote in ways if quote.kind == min(way.kind for way in ways)]
        found += [] if any(quote in now for quote in best) else best
    return found


def _of_sentence(sentence: str) -> Iterator[Quote]:
    spans = [span.strip() for span in _CODE.findall(sentence)]
    strings = [double or single for double, single in _STRING.findall(sentence)]
    tokens = _TOKEN.findall(sentence)
    quoted = [token for span in spans for token in _TOKEN.findall(span) if len(token) > 2]
    names = [token.removesuffix("()") for token in (*quoted, *filter(_NAME_SHAPE.search, tokens))]
    # `Client.close` is written as `close` where it is defined.
    names += [name.rpartition(".")[2] for name in names if re.fullmatch(r"\w+(?:\.\w+)*\.\w{5,}", name)]
    # Code with a call or an assignment can be laid out in many ways, so only its names and values count.
    phrases = [span for span in spans if not re.search("[=(…]", span)]
    phrases += [string.rstrip(".,") for string in strings]
    yield from (Quote(Kind.NAME, name) for name in (*names, *phrases) if len(name) > 2 and not name[0].isdigit())
    words = [word.lower() for token in tokens for word in re.findall("[A-Z]?[a-z]{3,}|[A-Z]{3,}", token)]
    stems = [re.sub(r"(?<=\w{4})(?:ies|ing|ed|es|s|y)$", "", word) for word in words if not _COMMON(word)]
    for value in dict.fromkeys([*(number or word for number, word in _VALUE.findall(sentence)), *strings]):
        yield from (Quote(Kind.BESIDE_A_NAME, value, name) for name in names if name not in value)
        if value[0].isdigit() or value in strings:
            yield from (Quote(Kind.BESIDE_A_WORD, value, stem) for stem in stems if stem not in value.lower())
        if value[0].isdigit() and value not in ("0", "1", "2"):
            yield Quote(Kind.ALONE, value)


def _has_name(content: str, name: str) -> bool:
    """Whatever spaces and line breaks stand between its words."""
    words = name.split()
    if not words or words[0] not in content:
        return False
    start, end = (r"\b" if re.match(r"\w", edge) else "" for edge in (name[0], name[-1]))
    return bool(re.search(start + r"\s+".join(map(re.escape, words)) + end, content))


def _lines_with(content: str, value: str) -> list[str]:
    """Each line that holds the value, with the line before if that one ends in the middle of an assignment."""
    if value[0].isdigit():
        digits = "[_,]?".join(map(re.escape, re.sub("[_,]", "", value)))
        pattern = rf"(?<![^\Wv])(?<!\d\.){digits}(?![\d_]|\.\d*[1-9])"
    else:
        pattern = rf"(?<!\w){re.escape(value)}(?!\w)"
    found = []
    for match in re.finditer(pattern, content, re.I if value.lower() in ("true", "false") else 0):
        before = content[max(0, match.start() - 300) : match.start()].split("\n")
        opened = before[-2:-1] if before[-2:-1] and before[-2].rstrip().endswith(("=", "(", "[", ":")) else []
        found.append(" ".join([*opened, before[-1] + content[match.start() : match.end() + 300].partition("\n")[0]]))
        if len(found) == 1000:
            break
    return found
