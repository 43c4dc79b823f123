"""A memory's fields: what applies to each, and the types that check what callers give.

Every list of fields elsewhere comes from `fields_that`. CONTRIBUTING.md has the steps for adding one.
"""

import json
import math
from enum import Flag, auto
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from memhold.schemas.base import LARGEST_ID, as_list
from memhold.text.paths import normalise


class Are(Flag):
    """What may apply to a field. All of them are stored with each revision, and erased with the memory."""

    GIVEN = auto()  # an argument of both memory_save and memory_update
    CLEARABLE = auto()  # an update may empty it
    REDACTED = auto()  # free text: secrets are taken out, and it never follows a move into another namespace's history
    INDEXED = auto()  # a change rebuilds the memory's search passages
    COUNTED = auto()  # its bytes count towards the quota
    COMPARED = auto()  # the history shows its value before and after a revision
    RESTORED = auto()  # `restore_revision` brings it back
    UNDONE = auto()  # an undo puts it back
    OFFERED = auto()  # copied when a private memory is offered for sharing
    EXPORTED = auto()  # written by an export and read by an import, for each revision
    FILTERED = auto()  # the timeline takes a filter of the same name
    TIME = auto()  # seconds since the epoch in storage, ISO 8601 outside


_KEPT = Are.UNDONE | Are.EXPORTED
_EDITED = _KEPT | Are.GIVEN | Are.COMPARED
_OPTIONAL_TEXT = _EDITED | Are.REDACTED | Are.CLEARABLE
_SUBSTANCE = Are.RESTORED | Are.OFFERED
_SET_BY_SYNC = _KEPT | Are.REDACTED | Are.COMPARED

FIELDS: dict[str, Are] = {
    # First, since where a memory ends up decides which earlier texts an undo may put back.
    "namespace": _EDITED | Are.FILTERED,
    "title": _OPTIONAL_TEXT | _SUBSTANCE | Are.INDEXED | Are.COUNTED,
    "content": _KEPT | _SUBSTANCE | Are.GIVEN | Are.REDACTED | Are.INDEXED | Are.COUNTED,
    "content_type": _EDITED | _SUBSTANCE | Are.FILTERED,
    "tags": _OPTIONAL_TEXT | _SUBSTANCE | Are.INDEXED | Are.FILTERED,
    "occurred_at": _EDITED | _SUBSTANCE | Are.TIME,
    "expires_at": _EDITED | Are.OFFERED | Are.CLEARABLE | Are.TIME,
    "session": _OPTIONAL_TEXT | Are.RESTORED | Are.FILTERED,
    "key": _OPTIONAL_TEXT,
    "metadata": _OPTIONAL_TEXT | _SUBSTANCE | Are.COUNTED | Are.FILTERED,
    "files": _OPTIONAL_TEXT | _SUBSTANCE | Are.COUNTED | Are.FILTERED,
    "path": _SET_BY_SYNC,
    "url": _SET_BY_SYNC,
    "stale": _SET_BY_SYNC,
    "source": Are.REDACTED | Are.EXPORTED,
    "pinned": _KEPT,
    "state": _KEPT | Are.FILTERED,
    "superseded_by": Are.UNDONE,
    "valid_until": Are.EXPORTED | Are.TIME,
}


def fields_that(are: Are) -> tuple[str, ...]:
    return tuple(name for name, applies in FIELDS.items() if are in applies)


MOST_TAGS = 32
MOST_FILES = 100
MOST_METADATA_KEYS = 100
METADATA_KEY_LENGTH = 128
METADATA_BYTES = 16 * 1024
PATH_LENGTH = 500

Scalar = bool | int | float | str
MetadataValues = dict[str, Scalar | list[Scalar]]

compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def same_value(one: object, other: object) -> bool:
    """As `==`, except that in metadata `true` is not `1`."""
    if isinstance(one, dict) and one == other:
        return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)
    return one == other


def bare_tag(tag: str) -> str:
    """The tag without the spaces and the leading `#` that people type with it."""
    return tag.strip().lstrip("# ") or tag.strip()


def tag_key(tag: str) -> str:
    """Two tags are the same if their keys are."""
    return bare_tag(tag).casefold()


def distinct_tags(tags: tuple[str, ...]) -> tuple[str, ...]:
    """The first spelling of each tag."""
    spellings: dict[str, str] = {}
    for tag in filter(None, map(bare_tag, tags)):
        spellings.setdefault(tag.casefold(), tag)
    return tuple(spellings.values())


def as_object(value: object) -> object:
    """Some clients send an object as JSON text. An empty text is an empty object."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value or "{}")
    except (ValueError, RecursionError):
        raise ValueError('should be a JSON object, such as {"region": "north"}') from None


def _flat_and_bounded(metadata: dict[str, Any]) -> dict[str, Any]:
    for key, value in metadata.items():
        # Filters use the $ for their operators.
        if not key.strip() or len(key) > METADATA_KEY_LENGTH or key.startswith("$") or "\0" in key:
            raise ValueError(f"has the key {key[:40]!a}; a key has 1 to {METADATA_KEY_LENGTH} characters, $ not first")
        for item in value if isinstance(value, list) else [value]:
            if problem := _unfit(item):
                raise ValueError(f"holds {problem} under {key[:40]!a}")
    try:
        size = len(compact_json(metadata).encode())
    except UnicodeEncodeError:
        raise ValueError("holds half of a surrogate pair") from None
    if size > METADATA_BYTES:
        raise ValueError(f"is {size:,} bytes as JSON, and the limit is {METADATA_BYTES:,}; put long text in `content`")
    return metadata


def _unfit(item: object) -> str | None:
    if isinstance(item, str):
        return "a NUL" if "\0" in item else None
    if isinstance(item, int):
        return "a whole number too large for JSON to carry exactly" if abs(item) > LARGEST_ID else None
    if isinstance(item, float):
        return None if math.isfinite(item) else "a number that is not finite"
    return "something other than a string, a number, a boolean or a list of those"


Title = Annotated[str, Field(max_length=300)]
Tags = Annotated[
    tuple[Annotated[str, Field(max_length=64)], ...],
    Field(max_length=MOST_TAGS),
    BeforeValidator(as_list),
    AfterValidator(distinct_tags),
]
Metadata = Annotated[
    dict[str, Any], Field(max_length=MOST_METADATA_KEYS), BeforeValidator(as_object), AfterValidator(_flat_and_bounded)
]
RepositoryPath = Annotated[str, Field(max_length=PATH_LENGTH), AfterValidator(normalise)]
Files = Annotated[
    tuple[RepositoryPath, ...],
    Field(max_length=MOST_FILES),
    BeforeValidator(as_list),
    AfterValidator(lambda paths: tuple(dict.fromkeys(paths))),
]
# Pages show it as a link, so no other scheme is taken.
Url = Annotated[str, Field(max_length=2000, pattern=r"^https?://[^\s\x00-\x1f]+$")]
StaleReason = Annotated[str, Field(max_length=1000)]
