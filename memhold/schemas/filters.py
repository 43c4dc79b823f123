"""The filters that searches and listings share."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from memhold.periods import TimeZone
from memhold.schemas.base import Arguments, Label, as_list
from memhold.schemas.content_types import ContentType
from memhold.schemas.fields import Files, Tags, as_object, compact_json
from memhold.schemas.names import Pattern

_FILTER_CHARACTERS = 64_000


def _bounded(given: dict[str, Any]) -> dict[str, Any]:
    try:
        if len(compact_json(given)) <= _FILTER_CHARACTERS:
            return given
    except (RecursionError, TypeError):
        raise ValueError("should be JSON that is not deeply nested") from None
    raise ValueError(f"should be at most {_FILTER_CHARACTERS:,} characters as JSON")


MetadataFilter = Annotated[dict[str, Any], BeforeValidator(as_object), AfterValidator(_bounded)]


class Filters(Arguments):
    """A memory passes if it fits every filter. It needs all of `tags`, but only one of each other list."""

    namespace: Annotated[Pattern | None, Field(description="May hold *. Default: all you may read")] = None
    namespaces: Annotated[tuple[Pattern, ...], Field(max_length=50), BeforeValidator(as_list)] = ()
    content_type: ContentType | None = None
    tags: Tags = ()
    any_tags: Tags = ()
    metadata: Annotated[MetadataFilter | None, Field(description='As {"k":1,"n":{"$lt":5}}; $in, $ne, $or')] = None
    files: Files = ()
    author: Label | None = None
    session: Label | None = None
    after: Annotated[Label | None, Field(description="ISO 8601, yesterday, 7d")] = None
    before: Label | None = None
    as_of: Annotated[Label | None, Field(description="What was true then")] = None
    include_superseded: bool = False
    time_zone: TimeZone | None = None

    @model_validator(mode="before")
    @classmethod
    def _several_in_namespace(cls, data: object) -> object:
        """Callers also give several namespaces as `namespace`."""
        if isinstance(data, dict) and not data.get("namespaces"):
            given = data.get("namespace")
            if isinstance(given, list) or (isinstance(given, str) and "," in given):
                return data | {"namespace": None, "namespaces": given}
        return data
