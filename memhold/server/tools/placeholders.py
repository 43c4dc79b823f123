"""Models send "null" or "" for an argument that they mean to leave out. Every tool call passes through here first."""

from collections.abc import Collection, Mapping
from typing import Any

from memhold.schemas.base import as_list

_WORDS = ("null", "none", "undefined")
# Any text is a real value for these.
_LITERAL = ("content", "query")


def drop_placeholders(
    arguments: Mapping[str, Any], schema: Mapping[str, Any], clearable: Collection[str] = ()
) -> tuple[dict[str, Any], list[str]]:
    """The arguments without the optional ones that hold only a placeholder, and warnings about those.

    `schema` is the tool's input schema. An empty value for one of `clearable` is kept, since it clears that field.
    """
    empty: list[str] = []
    words: list[str] = []
    for name, value in arguments.items():
        if name in schema["properties"] and name not in (*_LITERAL, *schema.get("required", ())):
            texts = _texts(value, schema["properties"][name])
            if texts and all(text == "" or text in _WORDS for text in texts):
                (words if any(texts) else empty).append(name)
    cleared = [name for name in empty if name in clearable]
    dropped = {*words, *empty} - {*cleared}

    warnings = []
    if words:
        to_clear = ' To clear a field, pass "".' if set(words) & set(clearable) else ""
        warnings.append(f'Ignored {_listed(words)}: a placeholder such as "null" counts as left out.{to_clear}')
    # A caller that fills other arguments with placeholders may not have meant to clear anything.
    if cleared and dropped:
        warnings.append(f"An empty value clears a field, here {_listed(cleared)}. To keep a field, leave it out.")
    return {name: value for name, value in arguments.items() if name not in dropped}, warnings


def _texts(value: object, schema: Mapping[str, Any]) -> list[str | None]:
    """The value, or each item of a list, in lower case. None stands for whatever is a real value for certain."""
    items = as_list(value) if schema.get("type") == "array" else [value]
    if not isinstance(items, list | tuple) or not items:
        return [""] if isinstance(value, str) and not value.strip() else []
    if "none" in items and schema.get("items", {}).get("type") == "string":  # an ordinary tag, unlike Python's None
        return [None]
    texts = [item.strip().lower() if isinstance(item, str) else None for item in items]
    return [None if text in schema.get("enum", ()) else text for text in texts]


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
