"""A note's properties, from which each of a memory's fields takes its own. The rest become metadata."""

import re
from collections.abc import Mapping
from typing import Any

from memhold.client.importing import fields


def normal(name: str) -> str:
    return re.sub(r"[ -]", "_", name.strip().lower())


class Properties:
    """`values` holds those not yet taken, by their normal names: `Created-At` is `created_at`."""

    def __init__(self, found: Mapping[str, Any]) -> None:
        self.values: dict[str, Any] = {}
        self._written: dict[str, str] = {}
        self.add({name: value for name, value in found.items() if name != "metadata" or not isinstance(value, dict)})
        self.add(fields.part(found, "metadata"))

    def add(self, more: Mapping[str, Any]) -> None:
        for written, value in more.items():
            name = normal(written)
            if name in self.values:
                name = written = f"{written} (2)"
            self.values[name], self._written[name] = value, written

    def first(self, *names: str) -> str | None:
        """The first of these names whose value is text."""
        return next((name for name in names if self.values.get(name) and isinstance(self.values[name], str)), None)

    def take(self, *names: str) -> str:
        name = self.first(*names)
        return str(self.values.pop(name)) if name else ""

    def take_list(self, *names: str) -> list[str]:
        usable = [name for name in names if not isinstance(self.values.get(name), dict)]
        return [entry for name in usable for entry in fields.names(self.values.pop(name, None))]

    def as_metadata(self) -> dict[str, Any]:
        return {self._written[name]: _typed(value) for name, value in self.values.items()}


def _typed(value: Any) -> Any:
    """Numbers and booleans become such where they would be written the same again, so `1.10` and `007` stay text."""
    if isinstance(value, dict):
        return {name: _typed(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_typed(inner) for inner in value]
    if value == "[]":  # From front matter that is not quite YAML.
        return []
    if value in ("true", "false"):
        return value == "true"
    if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]{1,10})?", value):
        number = float(value) if "." in value else int(value)
        return number if str(number) == value else value
    return value
