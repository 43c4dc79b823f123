"""What is particular to Logseq: page and journal names, and `key:: value` properties."""

import re
from datetime import date
from urllib.parse import unquote

from memhold.client.importing.files import File

_PROPERTY = r"([^\s:]{1,80}):: ?(.*)"
_PAGE_PROPERTIES = re.compile(r"\s*+(?:- )?(?:[ \t]*+[^\s:]{1,80}::(?: .*)?(?:\n|\Z))++")
# What Logseq notes of a block for its own use.
_BLOCK_STATE = re.compile(r"^[ \t]++(?:id|collapsed|heading|created-at|updated-at|query-[a-z-]+):: .*\n?", re.MULTILINE)
_JOURNAL = re.compile(r"(\d{4})[_-](\d\d)[_-](\d\d)")
_MONTHS = ("January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November")


def is_old_copy(file: File) -> bool:
    return bool(re.search(r"(?:^|/)logseq/(?:bak|version-files)/", file.name))


def page_name(file: File, body: str) -> str | None:
    """None unless it is Logseq's. There a heading is just a block, so the page's name is the title."""
    if (day := _journal_day(file)) and "_" in file.stem:
        return day.isoformat()
    in_graph = file.folder.rpartition("/")[2] == "pages" and re.match(r"\s*(-\s|-$|[^\s:]+::)", body)
    if in_graph or re.search(r"[^_]___[^_]|%2F", file.stem):
        return unquote(file.stem.replace("___", "/"))
    return None


def journal_names(file: File) -> list[str]:
    """How links spell a journal's day: `May 17th, 2024`."""
    day = _journal_day(file)
    if day is None:
        return []
    month = (*_MONTHS, "December")[day.month - 1]
    ending = "th" if 11 <= day.day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    return [f"{name} {day.day}{ending}, {day.year}" for name in (month[:3], month)]


def _journal_day(file: File) -> date | None:
    match = _JOURNAL.fullmatch(file.stem)
    try:
        return date(*map(int, match.groups())) if match else None
    except ValueError:
        return None


def split(body: str) -> tuple[dict[str, str], str]:
    """The page's properties, which are its first lines, and the rest."""
    block = _PAGE_PROPERTIES.match(body)
    if block is None:
        return {}, body
    properties: dict[str, str] = {}
    for name, value in re.findall(_PROPERTY, block[0]):
        properties[name] = f"{properties[name]}, {value.strip()}" if name in properties else value.strip()
    return properties, body[block.end() :]


def without_block_state(body: str) -> tuple[str, int]:
    """The text, and how many lines were taken out of it."""
    return _BLOCK_STATE.subn("", body) if ":: " in body else (body, 0)
