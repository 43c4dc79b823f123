"""Memories in order of time, a page at a time."""

import re
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from memhold.auth.principals import Principal
from memhold.errors import Invalid
from memhold.memory.core import views
from memhold.memory.core.filters import Filters
from memhold.memory.core.services import Services
from memhold.schemas.base import Label, Number, Result
from memhold.storage.vault import listing

LONGEST_PAGE = 100


class TimelineRequest(Filters):
    limit: Annotated[Number, Field(ge=1)] = 20
    cursor: Label | None = None
    author: Label | None = None
    session: Label | None = None
    state: Literal["live", "forgotten", "archived"] = "live"


def timeline(services: Services, principal: Principal, request: TimelineRequest, *, counted: bool = True) -> Result:
    """Unless `counted`, `total` is None: under a filter, counting reads every match."""
    now, limit = services.clock(), min(request.limit, LONGEST_PAGE)
    with services.vault(principal).read() as tx:
        selection = request.selection(tx, principal, now)
        selection = replace(selection, author=request.author, session=request.session, state=request.state)
        found = listing.newest(tx, selection, limit + 1, _position(request.cursor) if request.cursor else None)
        total = listing.count(tx, selection) if counted else None
    page = found[:limit]
    return {
        "results": [views.summary(memory, now) for memory in page],
        "total": total,
        "next_cursor": f"{round(page[-1].occurred_at * 1000)}_{page[-1].id}" if len(found) > limit else None,
    }


def _position(cursor: str) -> listing.Position:
    if found := re.fullmatch(r"(-?\d{1,16})_(\d{1,16})", cursor, re.ASCII):
        return int(found[1]) / 1000, int(found[2])
    raise Invalid("`cursor` is not one that this server gave out. Pass a page's `next_cursor`, or leave it out.")
