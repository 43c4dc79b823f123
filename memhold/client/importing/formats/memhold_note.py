"""A note of memhold's own Markdown export. Its text is taken as it is, and its properties as they were written."""

import json
from collections.abc import Iterator
from typing import Any

from memhold.client.importing import fields
from memhold.client.importing.entries import Entry, Former, Item, Skipped, Unreadable
from memhold.client.importing.files import File
from memhold.client.importing.notes import links
from memhold.text.export_format import MARKDOWN_VERSION, too_new

INDEX = "an index of other notes"


def read(file: File, properties: dict[str, Any], body: str) -> Iterator[Entry]:
    if properties["memhold"] != str(MARKDOWN_VERSION):
        raise Unreadable(too_new(properties["memhold"], MARKDOWN_VERSION))
    if "page" in properties:
        yield Skipped(file.name, INDEX)
        return

    def text(name: str) -> str:
        return fields.text(properties, name)

    native: dict[str, Any] = {name: text(name) for name in ("path", "url", "stale") if text(name)}
    if files := fields.listed(properties, "files"):
        native["files"] = files
    yield Item(
        file.name,
        body.strip(),
        text("title"),
        text("type"),
        text("namespace"),
        tags=fields.names(properties.get("tags")),
        occurred_at=file.time(properties.get("occurred_at")),
        expires_at=file.time(properties.get("expires_at")),
        session=text("session"),
        key=text("key"),
        pinned=text("pinned") == "true",
        archived=text("archived") == "true",
        superseded=text("superseded") == "true",
        source=fields.origin(text("source") or "markdown", text("author")),
        identity=text("id"),
        names=links.names(file, [text("title")]),
        former=[Former(text("title"), body.strip())],
        native=native | {"home": text("home") == "true"} | _metadata(text("metadata")),
    )
    linking = {name: value for name, value in properties.items() if name.startswith(("link_", "superseded_by"))}
    yield from links.as_entries(file, links.in_properties(file, linking))


def _metadata(written: str) -> dict[str, Any]:
    """It is JSON in a string, since Obsidian's properties are flat, and YAML would not keep `"1"` apart from `1`."""
    try:
        return {"metadata": json.loads(written)} if written else {}
    except (ValueError, RecursionError):
        raise Unreadable("its `metadata` property is not JSON") from None
