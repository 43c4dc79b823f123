"""Paths inside a repository, spelt so that two checkouts on different systems agree about them."""

import posixpath
import re
import unicodedata

ROOT = "."
_IS_NORMAL = re.compile(r"(?:[\w-][\w.-]*/)*[\w-][\w.-]*", re.ASCII).fullmatch


def normalise(path: str) -> str:
    """`src\\api\\`, `./src/api` and `src/api/**` all become `src/api`. Raises `ValueError` with the rule broken."""
    if _IS_NORMAL(path):
        return path  # most are, and a sync asks about thousands
    path = unicodedata.normalize("NFC", path.strip()).replace("\\", "/")
    if not path or not path.isprintable():
        raise ValueError("should be a file or folder, on one line")
    if re.match(r"/|~/|[A-Za-z]:/", path):
        raise ValueError("should be relative to the repository's root, since teammates' checkouts lie elsewhere")
    path = posixpath.normpath(re.sub(r"(?:(?:^|/)\*{1,2}){1,2}$", "", path))
    if path == ".." or path.startswith("../"):
        raise ValueError("should lie inside the repository")
    if "*" in path:
        raise ValueError("should be a file or folder, not a pattern; a folder covers its files")
    return path


def covers(folder: str, path: str) -> bool:
    """Both are normalised. Letter case is ignored, as it is by the usual file systems of macOS and Windows."""
    return folder == ROOT or f"{path.casefold()}/".startswith(f"{folder.casefold()}/")


def overlap(one: str, other: str) -> bool:
    return covers(one, other) or covers(other, one)
