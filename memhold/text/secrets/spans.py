"""What the detectors share: the stretch of text that they report, and how they tell a stand-in from a secret."""

import functools
import re
from typing import NamedTuple

from memhold.pacing import paced
from memhold.text import scanning

_SEPARATORS = str.maketrans("-_./:~", " " * 6)


class Span(NamedTuple):
    start: int
    end: int
    kind: str


@functools.cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Only for the detectors' own expressions, which are written so that they cannot backtrack without bound."""
    return re.compile(pattern, re.ASCII)


def is_placeholder(value: str) -> bool:
    """Whether this is what documentation writes in place of a key: `xxxxxxxx`, `your-key-here`."""
    filler = r"(?i)x{8}|0{20}|(?:^|[-_ .])(?:x{3,}+|your|placeholder|redacted|changeme|insert|replace)(?:$|[-_ .])"
    return scanning.search(compiled(filler), value) is not None


def is_words(value: str) -> bool:
    """Whether this reads as a name made of words and small numbers: `app-tls-2024`, `run/keys/db`, `base64-encoded`."""
    word = compiled(r"(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14})\d{0,3}|\d{0,4}|k8s")
    return all(map(word.fullmatch, paced(value.translate(_SEPARATORS).split(" "))))
