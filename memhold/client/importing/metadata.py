"""What no field of a memory takes, as metadata: flat, and within the server's limits."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from memhold.schemas.base import LARGEST_ID
from memhold.schemas.fields import METADATA_BYTES, METADATA_KEY_LENGTH, MOST_METADATA_KEYS, compact_json

# Leaves room for what a document's parts add, and for the marks that replace secrets.
_MOST_KEYS = MOST_METADATA_KEYS - 5
_MOST_BYTES = METADATA_BYTES - 2048
_VECTOR_NAME = re.compile(r"embedding|vector", re.IGNORECASE)


def flatten(found: Mapping[str, Any], clean: Callable[[str], str]) -> dict[str, Any]:
    """`{"a": {"b": 1}}` becomes `{"a.b": 1}`, and a list of objects a list for each of their fields."""
    flat: dict[str, Any] = {}
    for name, value, in_list in _leaves("", found, in_list=False):
        if isinstance(value, str):
            value = clean(value)
        elif not abs(value) <= LARGEST_ID:  # JSON cannot carry it exactly, or at all.
            value = str(value)
        name = clean(name).strip().lstrip("$")[:METADATA_KEY_LENGTH].strip() or "unnamed"
        if name not in flat:
            flat[name] = [value] if in_list else value
        elif isinstance(flat[name], list):
            flat[name].append(value)
        else:
            flat[name] = [flat[name], value]
    return flat


def _leaves(name: str, value: Any, *, in_list: bool) -> Iterator[tuple[str, Any, bool]]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _leaves((f"{name}.{key}" if name else str(key))[:METADATA_KEY_LENGTH], inner, in_list=in_list)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(name, inner, in_list=True)
    elif isinstance(value, bool | int | float) or (isinstance(value, str) and value.strip()):
        yield name, value, in_list


def take_vectors(flat: dict[str, Any]) -> list[str]:
    """Removes another model's embeddings, which are of no use here, and returns their names."""
    names = [name for name, value in flat.items() if isinstance(value, list) and len(value) >= 32]
    vectors = [name for name in names if _VECTOR_NAME.search(name) and not isinstance(flat[name][0], str)]
    for name in vectors:
        del flat[name]
    return vectors


def take_overflow(flat: dict[str, Any]) -> dict[str, Any]:
    """Removes the largest entries until the rest fit, and returns them."""
    if len(flat) <= _MOST_KEYS and len(compact_json(flat).encode()) <= _MOST_BYTES:
        return {}
    sizes = {name: len(compact_json({name: value}).encode()) for name, value in flat.items()}
    kept, room = set(), _MOST_BYTES
    for name in sorted(sizes, key=sizes.__getitem__)[:_MOST_KEYS]:
        if (room := room - sizes[name]) >= 0:
            kept.add(name)
    return {name: flat.pop(name) for name in sizes if name not in kept}
