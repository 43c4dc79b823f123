"""Turns a request's filters into the `Selection` that storage and the search index apply."""

from memhold.auth.principals import Principal
from memhold.errors import Invalid
from memhold.memory.core import metadata_filter
from memhold.memory.core.visibility import reachable
from memhold.periods import Period, period
from memhold.schemas.filters import Filters
from memhold.schemas.names import author_spellings
from memhold.storage.facets import AllOf, AnyOf, Condition, touching
from memhold.storage.interface import Tx
from memhold.storage.records import Selection
from memhold.storage.vault import authors


def zone_name(principal: Principal, filters: Filters) -> str:
    return filters.time_zone or principal.tenant.policy.time_zone


def selection_of(tx: Tx, principal: Principal, filters: Filters, now: float) -> Selection:
    def read(argument: str, text: str | None) -> Period | None:
        return period(argument, text, now, zone_name(principal, filters)) if text else None

    after, before, as_of = read("after", filters.after), read("before", filters.before), read("as_of", filters.as_of)
    if after and before and after.start > before.start:
        raise Invalid("`after` is later than `before`, so nothing could match. Swap them.")
    patterns = [*filter(None, [filters.namespace]), *filters.namespaces] or ["*"]
    return Selection(
        namespaces=tuple(dict.fromkeys(name for pattern in patterns for name in reachable(tx, principal, pattern))),
        now=now,
        content_types=(filters.content_type,) if filters.content_type else (),
        tags=filters.tags,
        any_tags=filters.any_tags,
        facets=_facets(filters),
        author=filters.author and _author(tx, principal, filters.author),
        session=filters.session,
        after=after.start if after else None,
        # The same day for both means that day.
        before=None if before is None else before.end if before == after else before.start,
        as_of=as_of.last if as_of else None,
        include_superseded=filters.include_superseded,
    )


def _author(tx: Tx, principal: Principal, typed: str) -> str:
    readable = reachable(tx, principal)
    return next((name for name in author_spellings(typed) if authors.has_written(tx, name, readable)), typed)


def _facets(filters: Filters) -> Condition | None:
    conditions = [metadata_filter.condition_of(filters.metadata)] if filters.metadata else []
    if filters.files:
        conditions.append(AnyOf(tuple(map(touching, filters.files))))
    return AllOf(tuple(conditions)) if conditions else None
