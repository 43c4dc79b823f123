"""The reference MCP memory server's graph: a memory for each entity, with its observations and relations."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

from memhold.client.importing import fields, former
from memhold.client.importing.entries import Entry, Failed, Item, Link, Unreadable, each
from memhold.client.importing.files import File
from memhold.client.importing.json_file import Record
from memhold.clock import iso

NAME = "mcp-server-memory"
_TEXTS = ("text", "content", "observation", "value")
_TIMES = ("createdAt", "created_at", "timestamp", "created", "date", "updatedAt", "updated_at", "lastModified")


def recognises(file: File) -> bool:
    json = file.json
    return json.has("name", "entityType") or json.has("from", "to", "relationType") or _is_reply(file)


def _is_reply(file: File) -> bool:
    """What the `read_graph` tool returns."""
    return file.json.has("name", "entityType", under="entities")


def _records(file: File) -> Iterator[Record]:
    if _is_reply(file):
        return chain(file.json.records("entities", "entity"), file.json.records("relations", "relation"))
    return file.json.records()


def read(file: File) -> Iterator[Entry]:
    # A relation is a fact like any other, so it goes into the text too, where a search can find it.
    relations: dict[str, list[str]] = defaultdict(list)
    entities = set()
    for found in _records(file):
        if not isinstance(found, Failed) and isinstance(row := found[1], dict):
            if "relationType" in row:
                relations[str(row.get("from"))].append(_phrase(row))
            else:
                entities.add(str(row.get("name")))

    def convert(place: str, value: Any) -> Iterator[Entry]:
        row = fields.record(value)
        if "relationType" in row:
            source, target = fields.text(row, "from"), fields.text(row, "to")
            yield from fields.unread(row, "type", "from", "to", "relationType")
            if source in entities:
                yield Link(place, f"{file.name}#{source}", f"{file.name}#{target}", fields.text(row, "relationType"))
            else:
                yield Item(place, f"{source} {_phrase(row)}", source=NAME)
            return
        yield from _entity(file, place, row, relations[fields.text(row, "name")])

    yield from each(_records(file), convert)


def _entity(file: File, place: str, row: dict[str, Any], relations: list[str]) -> Iterator[Entry]:
    """Forks of the server give entities a date, and make each observation an object with its own."""
    name, kind = fields.text(row, "name"), fields.text(row, "entityType")
    observations = fields.listed(row, "observations")
    dated = [(one, _time(file, one) if isinstance(one, dict) else None) for one in observations]
    when = _time(file, row) or max((time for _, time in dated if time), default=None)
    lines = [f"{name} ({kind})" if kind else name]
    for observation, time in dated:
        text = observation
        if isinstance(observation, dict):
            text = fields.text(observation, *_TEXTS) or fields.as_lines(observation)
            yield from fields.unread(observation, *_TEXTS, *_TIMES) if observation.keys() & _TEXTS else ()
        is_other_day = time and when and time // 86400 != when // 86400
        lines.append(f"- {text} ({iso(time)[:10]})" if time and is_other_day else f"- {text}")
    yield Item(
        place,
        "\n".join([*lines, *(f"- {relation}" for relation in relations)]),
        name,
        tags=fields.names([kind]) + ([] if isinstance(row.get("tags"), dict) else fields.names(row.get("tags"))),
        occurred_at=when,
        source=NAME,
        metadata=fields.rest(row, "type", "name", "entityType", "observations", "tags", *_TIMES[:3]),
        names=(f"{file.name}#{name}",),
        former=[former.entity(name, kind, (*observations, *relations))],
    )


def _time(file: File, row: dict[str, Any]) -> float | None:
    """The reference server has no dates, so one that cannot be read is no reason to refuse the entity."""
    try:
        return file.time(*(row.get(name) for name in _TIMES))
    except Unreadable:
        return None


def _phrase(relation: dict[str, Any]) -> str:
    return f"{str(relation['relationType']).replace('_', ' ')} {relation.get('to')}"
