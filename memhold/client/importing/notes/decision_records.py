"""Decision records, as adr-tools, MADR and their relatives write them: status, date, decision and supersession."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from memhold.client.importing.entries import Unreadable
from memhold.client.importing.files import File
from memhold.client.importing.notes import front_matter, outline
from memhold.client.importing.notes.properties import normal
from memhold.text.quoting import shorten

SUPERSEDED = "superseded"
PARTLY_SUPERSEDED = "partly superseded"
# With these a record leaves search, although nothing takes its place.
WITHDRAWN = ("rejected", "deprecated", "withdrawn")
_UNDECIDED = ("proposed", "draft", "on hold", "deferred")

_STATUS_WORDS = {
    SUPERSEDED: r"super[sc]eded|replaced by|obsoleted by",
    "deprecated": r"deprecated|obsolete|retired",
    "rejected": r"rejected|declined",
    "withdrawn": r"withdrawn|abandoned",
    "accepted": r"accepted|approved|adopted|decided|implemented|final|active",
    "proposed": r"proposed|pending|not yet accepted|in review|under review",
    "draft": r"draft",
    "on hold": r"on hold",
    "deferred": r"deferred|postponed",
}
_STATUS = re.compile("|".join(rf"\b({words})\b" for words in _STATUS_WORDS.values()), re.IGNORECASE)
_PARTLY = re.compile(r"\b(?:partly|partial(?:ly)?|in part|parts? of)\b", re.IGNORECASE)
_BEFORE_STATUS = re.compile(
    r"(?:[\W\d_]++|(?:this|it|adr|record|decision|proposal|status|is|was|has|been|now|later|since|fully|largely"
    r"|part(?:ly|ial|ially|s)?|in|of|currently|conditionally|provisionally)\b)*+",
    re.IGNORECASE,
)
_LINK = re.compile(r"\[[^\[\]]*\][(\[][^()\[\]]*[)\]]")
_SUPERSESSION = re.compile(
    r"\b(?:(?P<by>(?:super[sc]eded|replaced|obsoleted)(?: in part| partly| partially)?[ _-]by)"
    r"|super[sc]edes|replaces)\b"
    r"(?P<whom>(?:(?!super[sc]ede|\. [A-Z][a-z]+ (?![^\[\]]*\])).){0,600})",
    re.IGNORECASE,
)
_RELATION_NAMES = ("status", "superseded_by", "superceded_by", "replaced_by", "supersedes", "supercedes", "replaces")
_NUMBERED = re.compile(r"(?!\d{4}[_-]\d\d[_-]\d\d)(?:([a-z]{2,5})[_ -]?)?(\d{1,5})(?!\d)", re.IGNORECASE)
_FOLDER = re.compile(r"(?:^|/)(?:adrs?|(?:architecture[_-])?decisions|(?:architecture[_-])?decision[_-]records)$", re.I)
# Not "0007-template-engine", which is a record about templates.
_TEMPLATE = re.compile(r"(?:m?adr|decision|record|rfc|[0nx_. -])*+template.*|[\w-]*\d[_-](?:adr[_-])?template", re.I)
_DECISION = re.compile(r"(?:the )?decisions?(?: outcome| made)?", re.IGNORECASE)
_CONTEXT = re.compile(r"context|consequences|considered options|rationale|motivation|abstract", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|~~[^~\n]{1,300}~~", re.DOTALL)
# A record states all this near its start.
_EXAMINED = 100_000


@dataclass(frozen=True)
class Record:
    """`status` is empty if the record states none. The last three name files beside it."""

    is_template: bool
    status: str
    decision: str
    date: str
    superseded_by: list[str]
    supersedes: list[str]
    amends: list[str]


def read(file: File, properties: Mapping[str, Any], body: str, *, follow: bool = True) -> Record | None:
    """None for any other note. `follow` allows a look at the records that this one says it supersedes."""
    numbered = _NUMBERED.match(file.stem)
    kind = normal(str(properties.get("type", "")))
    in_folder = bool(_FOLDER.search(file.folder))
    declared = kind in ("adr", "decision_record") or bool(
        numbered and (in_folder or (numbered[1] or "").lower() in ("adr", "pep"))
    )
    if not (declared or numbered or in_folder or "ecision" in body or "DECISION" in body or kind == "decision"):
        return None
    text = _COMMENT.sub("", body[:_EXAMINED])
    sections = {_section_name(heading.text): under for heading, under in reversed(list(outline.sections(text)))}
    decision = _decision(text)
    reasoned = any(_CONTEXT.match(name) for name in sections)
    statement = _statement(properties, text, sections)
    status = _status(statement)
    shaped = bool(status or reasoned) if decision is not None else bool(status and numbered and reasoned)
    is_template = bool(_TEMPLATE.fullmatch(file.stem))
    if not (declared or (shaped and not kind) or (status and kind == "decision") or (is_template and in_folder)):
        return None
    superseded_by, supersedes, amends = [], [], []
    for is_newer, partly, name in _references(file, statement):
        if is_newer and status == SUPERSEDED and not partly:
            superseded_by.append(name)
        elif is_newer or status in (*WITHDRAWN, *_UNDECIDED) or not follow:
            continue
        elif partly or _status_of(file, name) == PARTLY_SUPERSEDED:
            amends.append(name)
        else:
            supersedes.append(name)
    written = re.search(r"\d{4}-\d\d-\d\d", sections.get("date", "") or statement)
    date = written[0] if written else ""
    gist = _gist(decision or sections.get("proposal") or sections.get("abstract", ""))
    return Record(is_template, status, gist, date, superseded_by, supersedes, amends)


def _decision(text: str) -> str | None:
    """The first prose under the decision's heading, which may be in a subsection. None without such a heading."""
    level = None
    for heading, under in outline.sections(text):
        if level and heading.level <= level:
            break
        if level or _DECISION.fullmatch(_section_name(heading.text)):
            level = level or heading.level
            if prose := re.sub(r"(?m)^!\[.*", "", under).strip():
                return prose
    return "" if level else None


def _section_name(heading: str) -> str:
    return re.sub(r"^[\W\d]+", "", heading).rstrip(":").lower()


def _statement(properties: Mapping[str, Any], text: str, sections: Mapping[str, str]) -> str:
    """All that the record says of its own standing, a statement to a line."""
    opening = outline.opening(text)
    said = []
    for stated in (properties, outline.labelled(opening)):
        for name in _RELATION_NAMES:
            value = " ".join(map(str, stated[name])) if isinstance(stated.get(name), list) else stated.get(name)
            if value and str(value).strip().lower() not in ("none", "n/a", "null", "~", "-", "—", "no", "false"):
                said.append(str(value) if name == "status" else f"{name.replace('_', ' ')} {value}")
    said += [name.partition(":")[2] for name in sections if name.startswith("status:")]
    said += re.split(r"\n\s*\n|\n(?=[-*] )", sections.get("status", "")[:3000])
    said += re.findall(r"[\[(](super[sc]eded|deprecated|rejected)[\])]", str(properties.get("title", "")), re.I)
    # Elsewhere these words may be about anything, so only a sentence about the record itself counts.
    notices = "\n\n".join([opening, *(sections.get(name, "")[:3000] for name in ("superseded", "links", "update"))])
    about_itself = r"(?:^[\s>*_-]{0,9}|\bthis (?:adr|record|decision) (?:is|was|has been) (?:now )?)"
    said += re.findall(rf"(?im){about_itself}((?:part\w+ )?super[sc]ede(?:d by|s) \S.*(?:\n[\[(].*)?)", notices)
    return "\n".join(" ".join(line[:1000].replace("**", "").split()) for line in said[:30])


def _status(statement: str) -> str:
    """A status may be a log, such as "Proposed; accepted in May", so the word that comes latest in a life wins."""
    found = set()
    for line in statement.split("\n"):
        # A link's text is another record's title, and what follows "supersedes" is about another record.
        line = re.split(r"(?i)super[sc]edes|replaces|amends", _LINK.sub("", line))[0]
        if len(re.findall(rf"(?i)[|/]\W{{0,4}}(?:{_STATUS.pattern})", line)) > 1:
            continue  # A template's list of choices.
        for clause in re.split(r"[.,;:(→|]|->| [-–—] |\b(?:and|but|then)\b", line):
            # In "the old API is deprecated" the word is about something else.
            match = _STATUS.search(clause)
            if match is None or not _BEFORE_STATUS.fullmatch(clause, 0, match.start()):
                continue
            status = list(_STATUS_WORDS)[(match.lastindex or 1) - 1]
            if status in (SUPERSEDED, *WITHDRAWN) and _PARTLY.search(line):
                status = PARTLY_SUPERSEDED if status == SUPERSEDED else "accepted"
            found.add(status)
    if PARTLY_SUPERSEDED in found:
        return PARTLY_SUPERSEDED
    other = outline.plain(statement.strip().partition("\n")[0]).strip("*_. ").lower()
    unknown = other if re.fullmatch(r"\w{1,30}( \w{1,30})?", other) else ""
    return next((status for status in _STATUS_WORDS if status in found), unknown)


def _references(file: File, statement: str) -> Iterator[tuple[bool, bool, str]]:
    """For each record named: whether it is the newer, whether only a part is replaced, and its file's name."""
    for line in statement.split("\n"):
        for match in _SUPERSESSION.finditer(line):
            whom = match["whom"]
            paths = [unquote(path) for path in re.findall(r"(?<![^\s(<\[])[^\s()<>\[\]]+\.(?:md|rst)\b", whom)]
            paths += [f"{name}.md" for name in re.findall(r"\[\[([^\[\]|#]+)", whom)]
            found = [one.name for path in paths if (one := file.neighbour(path))]
            found = found or _by_number(file, [posixpath.basename(path) for path in paths] or [whom])
            yield from ((bool(match["by"]), bool(_PARTLY.search(line)), name) for name in found if name != file.name)


def _by_number(file: File, written: list[str]) -> list[str]:
    """`ADR-0005`, `5. Use Redis` or `5, 6 and 7`. A number later in a sentence may be anything."""
    start = r"(?i)[\s:\[`]*((?:(?:[a-z]{2,8}[ _-]?)?#?\d{1,5}(?!-\d\d-|\d)(?:,| and | &|)\s*){1,20})"
    lists = (match[1] for text in written if (match := re.match(start, text)))
    numbers = {int(number) for text in lists for number in re.findall(r"\d+", text)}
    return [
        posixpath.join(file.folder, name)
        for name in (file.names_in(".") if numbers else ())
        if name.endswith(file.suffix) and (match := _NUMBERED.match(name)) and int(match[2]) in numbers
    ]


def _status_of(file: File, name: str) -> str:
    other = file.beside(name)
    try:
        found, body = front_matter.split(other.head)
    except Unreadable:
        return ""
    record = read(other, {normal(key): value for key, value in found.items()}, body, follow=False)
    return record.status if record else ""


def _gist(section: str) -> str:
    """The first paragraph of the decision, with the list that it introduces."""
    first, *rest = re.split(r"\n\s*\n", section[:2000], maxsplit=2)
    text = f"{first} {rest[0]}" if rest and (first.rstrip().endswith(":") or first.endswith("because")) else first
    return shorten(outline.plain(" ".join(text.partition("```")[0].split())), 300)
