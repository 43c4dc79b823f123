"""mind-mem: its Markdown blocks, and the JSON Lines of `export_memory`, wrapped or bare."""

import re
from collections.abc import Iterator
from typing import Any

from memhold.client.importing import fields
from memhold.client.importing.entries import DELETED, Entry, Item, Link, Notice, Skipped, each
from memhold.client.importing.files import File
from memhold.client.importing.json_file import line_records

NAME = "mind-mem"

_ID = r"[A-Z]{1,8}-[\w-]{1,80}"
_HEADER = re.compile(rf"\[({_ID})\]")
_FIELD = re.compile(r"([A-Z]\w*):(?:\s+(.*))?")
_BLOCK = re.compile(rf"^\[{_ID}\][ \t]*\n+[A-Z]\w*:", re.MULTILINE)
_TYPES = {"D": "decision", "T": "project", "PRJ": "project", "INC": "observation", "SIG": "observation"}
_MAIN = ("Statement", "Summary", "Description", "Excerpt", "Title", "Name")


def recognises(file: File) -> bool:
    wrapped = file.json.envelope.keys() >= {"block_count", "data"}
    blocks = _BLOCK.search(re.sub(r"(?s)```.*?```", "", file.head))
    return wrapped or file.json.has("_id", "_source_file") or _has_blocks(file) or bool(blocks)


def _has_blocks(file: File) -> bool:
    return any(re.fullmatch(_ID, str(row.get("_id"))) and row.keys() & {*_MAIN} for row in file.json.sample)


def read(file: File) -> Iterator[Entry]:
    envelope = file.json.envelope
    if "block_count" in envelope:
        if envelope.get("warning"):
            yield Notice(file.name, f"mind-mem cut this export short: {envelope['warning']}")
        records = line_records(file.name, iter(fields.text(envelope, "data").split("\n")))
    else:
        records = file.json.records() if file.json.sample else _blocks(file)
    yield from each(records, lambda place, block: _convert(file, place, fields.record(block)))


def _blocks(file: File) -> Iterator[tuple[str, dict[str, str]]]:
    place, name = "", ""
    block: dict[str, list[str]] = {}
    for number, line in enumerate((*file.lines(), "---"), 1):
        line = line.rstrip()
        header = _HEADER.fullmatch(line)
        if header or line == "---":
            if block:
                yield place, {name: "\n".join(lines).strip() for name, lines in block.items()}
            place, name, block = f"{file.name}, line {number}", "Text", {"_id": [header[1]]} if header else {}
        elif block and (field := _FIELD.fullmatch(line)):
            name = field[1]
            block.setdefault(name, []).append(field[2] or "")
        elif block and line and not line.startswith("#"):
            nested = name in ("ConstraintSignatures", "Ops")
            block.setdefault(name, []).append(line if nested else line.removeprefix("  "))


def _convert(file: File, place: str, block: dict[str, Any]) -> Iterator[Entry]:
    identity, status = fields.text(block, "_id"), fields.text(block, "Status").lower()
    if status == "deleted":
        yield Skipped(place, DELETED)
        return
    main = next((name for name in _MAIN if isinstance(block.get(name), str) and block[name]), "")
    carried = {main, "Date", "Tags", "Supersedes", "SupersededBy", *(["Status"] if status == "active" else [])}
    rest = {name: value for name, value in block.items() if name not in carried and not name.startswith("_")}
    yield Item(
        place,
        f"{block.get(main, '')}\n\n{fields.as_lines(rest)}".strip(),
        title=fields.text(block, "Title", "Name"),
        content_type=_TYPES.get(identity.split("-")[0], ""),
        tags=fields.names(block.get("Tags")),
        occurred_at=file.time(block.get("Date")),
        archived=status in ("superseded", "revoked", "rejected", "canceled", "expired", "rolled_back", "archived"),
        source=f"{NAME} {identity}".strip(),
        identity=identity,
        names=(f"{NAME}:{identity}",),
        metadata={name: value for name, value in block.items() if name not in carried},
    )
    for older in re.findall(_ID, str(block.get("Supersedes"))):
        yield Link(place, f"{NAME}:{identity}", f"{NAME}:{older}", "supersedes")
    for newer in re.findall(_ID, str(block.get("SupersededBy"))):
        yield Link(place, f"{NAME}:{newer}", f"{NAME}:{identity}", "supersedes")
    for name in ("Project", "Dependencies", "AlignsWith", "DecisionA", "DecisionB"):
        yield from (Link(place, f"{NAME}:{identity}", f"{NAME}:{to}") for to in re.findall(_ID, str(block.get(name))))
