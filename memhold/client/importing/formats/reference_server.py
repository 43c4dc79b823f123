"""The reference MCP memory server's graph: a memory for each entity, with its observations and relations."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

from memhold.client.importing import fields
from memhold.client.importing.entries import Entry, Failed, Item, Link, each
from memhold.client.importing.files import File
from memhold.client.importing.json_file import Record

NAME = "mcp-server-memory"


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
            if source in entities:
                yield Link(place, f"{file.name}#{source}", f"{file.name}#{target}", fields.text(row, "relationType"))
            else:
                yield Item(place, f"{source} {_phrase(row)}", source=NAME)
            return
        name, kind = fields.text(row, "name"), fields.text(row, "entityType")
        facts = [f"- {fact}" for fact in (*fields.listed(row, "observations"), *relations[name])]
        content = "\n".join([f"{name} ({kind})" if kind else name, *facts])
        yield Item(place, content, name, tags=[kind] if kind else [], source=NAME, names=(f"{file.name}#{name}",))

    yield from each(_records(file), convert)


def _phrase(relation: dict[str, Any]) -> str:
    return f"{str(relation['relationType']).replace('_', ' ')} {relation.get('to')}"
