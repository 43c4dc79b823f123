"""Secrets that run over several lines: `<private>` spans and private keys."""

from collections.abc import Iterator

from memhold.pacing import paced
from memhold.text import scanning
from memhold.text.secrets.spans import Span, compiled

KINDS = frozenset({"private", "private-key"})

_TAG = r"(?i)<(/?)private(?:\s[^<>]{0,200}+)?>"
_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_BEGIN = rf"-{{4,5}} ?BEGIN {_LABEL}"
# Stops at the next rule of dashes, so that many headers in one text do not each scan to its end.
_REST_OF_KEY = rf"((?:[^-]++|-(?!---))*+)-{{4,5}} ?END {_LABEL}"
_BASE64 = "[A-Za-z0-9+/=]"
# The lines of a key that was cut short, also when they are quoted or held in a string literal.
_BODY = (
    rf"(?:(?:[\s>\"']|\\[nr])*+(?:{_BASE64}{{16,}}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,80}}+))++"
    rf"(?:\r?\n{_BASE64}{{0,15}}=)?"
)
_OTHER_KEYS = (
    ("private-lines:", rf"Private-Lines: \d++\s++({_BODY})"),
    ("client-key-data", rf"client-key-data\"?: *+\"?({_BASE64}{{40,}})"),
)


def find(text: str, lowered: str) -> Iterator[Span]:
    if "<private" in lowered:
        yield from _private_spans(text)
    if "PRIVATE KEY" in text:
        yield from _armoured_keys(text)
    for cue, shape in _OTHER_KEYS:
        if cue in lowered:
            yield from (Span(*match.span(1), "private-key") for match in paced(compiled(shape).finditer(text)))


def _private_spans(text: str) -> Iterator[Span]:
    depth = start = 0
    for tag in scanning.finditer(compiled(_TAG), text):
        if not tag[1]:
            only_named = text[tag.start() - 1 : tag.start()] == "`" == text[tag.end() : tag.end() + 1]
            if only_named:
                continue
            if depth == 0:
                start = tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if depth == 0:
                yield Span(start, tag.end(), "private")
    if depth:
        yield Span(start, len(text), "private")


def _armoured_keys(text: str) -> Iterator[Span]:
    """A header with no key material after it is someone writing about keys, and stays."""
    done = 0
    for header in scanning.finditer(compiled(_BEGIN), text):
        if header.start() < done:
            continue
        rest = compiled(_REST_OF_KEY).match(text, header.end())
        if not (rest and scanning.search(compiled(f"{_BASE64}{{16}}"), rest[1])):
            rest = compiled(_BODY).match(text, header.end())
        if rest:
            done = rest.end()
            yield Span(header.start(), done, "private-key")
