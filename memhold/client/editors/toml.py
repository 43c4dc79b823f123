"""Edits a TOML file through the same few calls as `JsonDocument`, keeping its comments and layout."""

import copy
import tomllib
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable, Table

from memhold.client.editors.jsonc import Keys
from memhold.errors import Invalid


class TomlDocument:
    def __init__(self, text: str) -> None:
        self._crlf = "\r\n" in text and text.count("\r\n") == text.count("\n")
        self._load(text)

    def put(self, keys: Keys, value: object) -> None:
        wanted = copy.deepcopy(self.value)
        table: Any = wanted
        for key in keys[:-1]:
            table = table.setdefault(key, {})
        table[keys[-1]] = value
        if wanted == self.value:
            return
        # Among dotted keys, the [table] that tomlkit writes would swallow the keys after it. So check its work.
        for inline in (False, True):
            text = self._with(keys, value, inline=inline)
            with suppress(tomllib.TOMLDecodeError):
                if tomllib.loads(text) == wanted:
                    self._store(text)
                    return
        raise Invalid("its layout cannot be extended safely")

    def delete(self, keys: Keys, *, only_if_empty: bool = False) -> None:
        document = self._editable()
        table: Any = document
        for key in keys[:-1]:
            table = table.get(key, {})
        if keys[-1] not in table or (only_if_empty and table[keys[-1]]):
            return
        doomed = table[keys[-1]]
        # tomlkit counts the comments above the next table as the tail of this one.
        tail = _trailing_comments(doomed.as_string()) if isinstance(doomed, Table) else ""
        before = tomlkit.dumps(document)
        del table[keys[-1]]
        after = tomlkit.dumps(document)
        if tail:
            following = before[before.rindex(tail) + len(tail) :]
            if after.endswith(following):
                after = after[: len(after) - len(following)] + tail + following
        elif after.endswith("\n\n") and not before.endswith("\n\n"):
            after = after[:-1]
        self._store(after)

    def _with(self, keys: Keys, value: object, *, inline: bool) -> str:
        document = self._editable()
        table: Any = document
        for depth, key in enumerate(keys[:-1], start=1):
            if key not in table:
                inline = inline or isinstance(table, InlineTable)
                table[key] = tomlkit.inline_table() if inline else tomlkit.table(depth < len(keys) - 1)
            table = table[key]
        table[keys[-1]] = value
        return tomlkit.dumps(document)

    def _editable(self) -> tomlkit.TOMLDocument:
        try:
            return tomlkit.parse(self.text.replace("\r\n", "\n") if self._crlf else self.text)
        except TOMLKitError as error:
            raise Invalid(f"it is not valid TOML ({error})") from None

    def _store(self, text: str) -> None:
        self._load(text.replace("\n", "\r\n") if self._crlf else text)

    def _load(self, text: str) -> None:
        try:
            self.value: dict[str, Any] = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise Invalid(f"it is not valid TOML ({error})") from None
        self.text = text


def _trailing_comments(table: str) -> str:
    lines = table.splitlines(keepends=True)
    start = len(lines)
    while start and lines[start - 1].strip()[:1] in ("", "#"):
        start -= 1
    tail = "".join(lines[start:])
    return tail.lstrip("\n") if tail.strip() else ""
