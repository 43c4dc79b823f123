"""Which of a folder's files are mirrored: the defaults, and the `[sync]` table of its project file."""

import json
import posixpath
import re
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from memhold.errors import Invalid

_DEFAULT = re.compile(
    r"\.(?:md|markdown|mdx|mdc|rst)$|(?:^|/)\.(?:cursor|windsurf|cline)rules(?:$|/)|(?:^|/)\.cursor/rules(?:$|/)", re.I
)
# What a pattern for a whole folder brings in. Any other file, such as source code, has to be named more closely.
_DOCUMENT = re.compile(r"\.(?:pdf|docx|html?|txt|adoc|asciidoc|org)$", re.I)
_VENDORED = re.compile(
    r"(?:^|/)(?:_?vendor(?:ed)?|third[_-]?party|3rd[_-]?party|node_modules|bower_components|site-packages|\.?venv|Pods"
    r"|LICEN[CS]ES|\.changeset|changelogs?(?:\.d|_unreleased)?|newsfragments)/"
)
_LICENCE_OR_CHANGELOG = re.compile(
    r"(?:[A-Z0-9_-]*(?:LICEN[CS]E|CHANGELOG)S?|COPYING|COPYRIGHT|NOTICES?|THIRD.PARTY.NOTICES|CHANGES|HISTORY|NEWS)"
    r"(?:[-_.].*)?|(?i:(?:un)?licen[cs]e|change[_-]?log|release[_-]?notes)(?:[-_.]v?\d[\w.-]*)?(?:\.[\w-]+){0,2}"
)
_ALSO_AT_THE_TOP = re.compile(r"(?:changes|history|news|notice|copying|releases)\.\w+", re.I)
_GLOB = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_MOST_WILDCARDS = 5


@dataclass(frozen=True)
class Selection:
    """Patterns are written as in .gitignore, from `base`. `exclude` wins over `include`, and both over the defaults."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    branch: str | None = None
    base: str = ""

    def is_included(self, path: str) -> bool:
        for pattern in self.include:
            if match := _compiled(pattern).fullmatch(path.removeprefix(self.base)):
                named = not match["inside"] and posixpath.basename(pattern).strip("*")
                if named or _DEFAULT.search(path) or _DOCUMENT.search(path):
                    return True
        return False

    def takes(self, path: str) -> bool:
        if not (_is_default(path) or self.is_included(path)):
            return False
        return not self.exclude or not any(
            _compiled(pattern).fullmatch(path.removeprefix(self.base)) for pattern in self.exclude
        )


def read_selection(file: Path, base: str = "") -> Selection:
    """A file that cannot be read stops the sync, which might otherwise publish what it excludes."""
    try:
        raw = file.read_bytes()
        table = tomllib.loads(raw.decode(json.detect_encoding(raw), errors="replace")).get("sync", {})
    except FileNotFoundError:
        return Selection(base=base)
    except (OSError, ValueError) as error:
        raise Invalid(f"{file} cannot be read as TOML ({error}).") from None
    if not isinstance(table, dict) or table.keys() - {"include", "exclude", "branch"}:
        raise Invalid(f"In {file}, [sync] takes only include, exclude and branch.")
    lists = [[value] if isinstance(value := table.get(name, []), str) else value for name in ("include", "exclude")]
    if not all(isinstance(patterns, list) and all(isinstance(one, str) for one in patterns) for patterns in lists):
        raise Invalid(f'In {file}, include and exclude are lists of patterns, as in exclude = ["docs/drafts/"].')
    if not isinstance(table.get("branch", ""), str):
        raise Invalid(f'In {file}, branch is a name, as in branch = "main".')
    return Selection(tuple(lists[0]), tuple(lists[1]), table.get("branch"), base)


@lru_cache(256)
def is_vendored(folder: str) -> bool:
    return bool(_VENDORED.search(f"{folder}/"))


def _is_default(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    if not (name.endswith(".md") or _DEFAULT.search(path)) or is_vendored(folder) or _ALSO_AT_THE_TOP.fullmatch(path):
        return False
    return not _LICENCE_OR_CHANGELOG.fullmatch(name)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """A pattern with no slash before its end matches at any depth, and one for a folder matches all inside it."""
    glob = re.sub(r"^\./", "/", pattern.strip().replace("\\", "/")).rstrip("/")
    pieces = re.findall(r"\*\*/|\*\*|\[[\w-]+\]|.", glob.lstrip("/"))
    if not pieces or glob.startswith("!") or sum("*" in piece for piece in pieces) > _MOST_WILDCARDS:
        raise Invalid(f"{pattern!r} is not a pattern that sync reads. Write one like docs/drafts/ or *.pdf.")
    body = "".join(_GLOB.get(piece) or (piece if len(piece) > 1 else re.escape(piece)) for piece in pieces)
    try:
        return re.compile(f"{'' if '/' in glob else _GLOB['**/']}{body}(?P<inside>/.*)?", re.I)
    except re.error as error:
        raise Invalid(f"{pattern!r} is not a pattern that sync reads: {error}.") from None
