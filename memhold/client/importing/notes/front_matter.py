"""The YAML at the top of a note. Every value is read as text, so a title of `no` or `1.10` stays what it was."""

import re
from typing import Any

import yaml

from memhold.client.importing import fields
from memhold.client.importing.entries import Unreadable

MAX_CHARS = 256 << 10
MAX_DEPTH = 20
MOST_DOUBLES = 10

_BLOCK = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_PROPERTY = re.compile(r"([^\s:#-][^:]*):(?:\s+(.*))?")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def split(note: str) -> tuple[dict[str, Any], str]:
    """The properties and the body. Text between two rules that holds no properties is part of the body."""
    match = _BLOCK.match(note)
    if match is None:
        return {}, note
    block = match[1]
    if not block.strip():
        return {}, note[match.end() :]
    if len(block) > MAX_CHARS:
        raise Unreadable(f"the front matter is larger than {MAX_CHARS >> 10} kB")
    # To YAML these tags are a comment.
    block = re.sub(r"(?mi)^(tags?:[ \t]+)(#\w[^'\n]*)$", r"\1'\2'", block)
    try:
        _check(block)
        properties = yaml.load(block, _LOADER)
    except (yaml.YAMLError, UnicodeError):
        properties = _line_by_line(block)
    return (properties, note[match.end() :]) if isinstance(properties, dict) else ({}, note)


def _check(block: str) -> None:
    depth = 0
    anchors = set()
    for event in yaml.parse(block, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise Unreadable(f"the front matter is nested more than {MAX_DEPTH} deep")
        if isinstance(event, yaml.CollectionStartEvent):
            anchors.add(event.anchor)
        if isinstance(event, yaml.AliasEvent) and event.anchor in anchors:
            raise Unreadable(
                "the front matter repeats a list by a YAML alias, which can grow without end; spell it out"
            )


def _line_by_line(block: str) -> dict[str, Any] | None:
    """For what people and models write that is not quite YAML: `title: Plan: part two`, or a list set in by tabs."""
    properties: dict[str, Any] = {}
    name = None
    for line in filter(str.strip, block.split("\n")):
        if name and line.lstrip().startswith("- ") and (not properties[name] or isinstance(properties[name], list)):
            properties[name] = properties[name] or []
            properties[name].append(line.lstrip()[2:].strip().strip("'\""))
        elif match := _PROPERTY.fullmatch(line.strip()):
            name, value = match[1].strip(), match[2] or ""
            properties[name] = value[1:-1] if re.fullmatch(r"\".*\"|'.*'", value) else value
        elif name and line[0].isspace() and isinstance(properties[name], str):
            properties[name] = f"{properties[name].lstrip('>|-')} {line.strip()}".strip()
        elif not line.startswith("#"):
            return None
    return properties


def with_doubles(properties: dict[str, Any], body: str) -> tuple[dict[str, Any], str]:
    """Some tools put front matter of their own above the author's. The author's wins, and the tags of both count."""
    for _ in range(MOST_DOUBLES):
        inner, rest = split(body)
        if not inner or not all(re.fullmatch(r"[\w.-]+( \w+)?", name) for name in inner):
            break
        tags = [tag for block in (properties, inner) if not isinstance(tag := block.get("tags"), dict)]
        properties, body = properties | inner, rest
        if len(tags) == 2 and all(tags):
            properties["tags"] = [name for written in tags for name in fields.names(written)]
    return properties, body
