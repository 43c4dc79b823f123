"""A memory's fields, as callers give them."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from memhold.schemas.base import as_list

MOST_TAGS = 32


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


Title = Annotated[str, Field(max_length=300)]
Tags = Annotated[
    tuple[Annotated[str, Field(max_length=64)], ...],
    Field(max_length=MOST_TAGS),
    BeforeValidator(as_list),
    AfterValidator(distinct_tags),
]
