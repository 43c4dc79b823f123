"""The filters that searches and listings share."""

from typing import Annotated

from pydantic import Field

from memhold.auth.principals import Principal
from memhold.errors import Invalid
from memhold.memory.core.fields import Tags
from memhold.memory.core.visibility import reachable
from memhold.periods import Period, TimeZone, period
from memhold.schemas.base import Arguments, Label
from memhold.schemas.content_types import ContentType
from memhold.schemas.names import Pattern
from memhold.storage.interface import Tx
from memhold.storage.records import Selection


class Filters(Arguments):
    namespace: Annotated[Pattern | None, Field(description="May hold *. Default: all you may read")] = None
    content_type: ContentType | None = None
    tags: Tags = ()
    after: Annotated[Label | None, Field(description="ISO 8601, yesterday, 7d")] = None
    before: Label | None = None
    as_of: Annotated[Label | None, Field(description="What was true then")] = None
    include_superseded: bool = False
    time_zone: TimeZone | None = None

    def zone_name(self, principal: Principal) -> str:
        return self.time_zone or principal.tenant.policy.time_zone

    def selection(self, tx: Tx, principal: Principal, now: float) -> Selection:
        def read(argument: str, text: str | None) -> Period | None:
            return period(argument, text, now, self.zone_name(principal)) if text else None

        after, before, as_of = read("after", self.after), read("before", self.before), read("as_of", self.as_of)
        if after and before and after.start > before.start:
            raise Invalid("`after` is later than `before`, so nothing could match. Swap them.")
        return Selection(
            namespaces=reachable(tx, principal, self.namespace),
            now=now,
            content_types=(self.content_type,) if self.content_type else (),
            tags=self.tags,
            after=after.start if after else None,
            # The same day for both means that day.
            before=None if before is None else before.end if before == after else before.start,
            as_of=as_of.last if as_of else None,
            include_superseded=self.include_superseded,
        )
