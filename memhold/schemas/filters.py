"""The filters that searches and listings share."""

from typing import Annotated

from pydantic import Field

from memhold.periods import TimeZone
from memhold.schemas.base import Arguments, Label
from memhold.schemas.content_types import ContentType
from memhold.schemas.fields import Tags
from memhold.schemas.names import Pattern


class Filters(Arguments):
    namespace: Annotated[Pattern | None, Field(description="May hold *. Default: all you may read")] = None
    content_type: ContentType | None = None
    tags: Tags = ()
    author: Label | None = None
    session: Label | None = None
    after: Annotated[Label | None, Field(description="ISO 8601, yesterday, 7d")] = None
    before: Label | None = None
    as_of: Annotated[Label | None, Field(description="What was true then")] = None
    include_superseded: bool = False
    time_zone: TimeZone | None = None
