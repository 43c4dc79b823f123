"""Finds what may be paths in a note's text. Only a checkout can say which of them are files."""

import re

_URL = re.compile(r"\b[a-z][a-z0-9+]{1,15}://\S*")
_WORD = re.compile(r"[\w.@+\-/\\]+")
_HAS_SUFFIX = re.compile(r"\.[A-Za-z]\w*$")
# Files that tools know by a name with no suffix.
_BARE_NAME = re.compile(r"[A-Z][a-z]+file|CODEOWNERS")


def possible_paths(text: str) -> list[str]:
    """`src/api.py:12`, `./src/api.py` and `src\\api.py` all give `src/api.py`. A folder keeps its final slash."""
    words = (word.replace("\\", "/").rstrip(".-").removeprefix("./") for word in _WORD.findall(_URL.sub(" ", text)))
    return list(dict.fromkeys(word for word in words if _looks_like_a_path(word.lstrip("@"))))


def may_name_a_file(text: str) -> bool:
    return bool(possible_paths(text))


def _looks_like_a_path(word: str) -> bool:
    return 2 < len(word) <= 500 and bool("/" in word or _HAS_SUFFIX.search(word[-20:]) or _BARE_NAME.fullmatch(word))
