"""Memories in order of time, a page at a time."""

import re
from dataclasses import replace

from memhold.auth.principals import Principal
from memhold.errors import Invalid
from memhold.memory.core import views
from memhold.memory.core.filters import selection_of
from memhold.memory.core.services import Services
from memhold.schemas.memories import MemorySummary
from memhold.schemas.timeline import ListedMemories, TimelineReply, TimelineRequest
from memhold.storage.interface import Tx
from memhold.storage.records import Selection
from memhold.storage.vault import listing

LONGEST_PAGE = 100


def timeline(services: Services, principal: Principal, request: TimelineRequest) -> TimelineReply:
    with services.vault(principal).read() as tx:
        selection = _selection(tx, principal, request, services.clock())
        results, next_cursor = _page(tx, selection, request)
        return TimelineReply(results=results, total=listing.count(tx, selection), next_cursor=next_cursor)


def uncounted(services: Services, principal: Principal, request: TimelineRequest) -> ListedMemories:
    """The page without its total: under a filter, counting reads every match."""
    with services.vault(principal).read() as tx:
        results, next_cursor = _page(tx, _selection(tx, principal, request, services.clock()), request)
    return ListedMemories(results=results, next_cursor=next_cursor)


def _selection(tx: Tx, principal: Principal, request: TimelineRequest, now: float) -> Selection:
    return replace(selection_of(tx, principal, request, now), state=request.state)


def _page(tx: Tx, selection: Selection, request: TimelineRequest) -> tuple[list[MemorySummary], str | None]:
    limit = min(request.limit, LONGEST_PAGE)
    found = listing.newest(tx, selection, limit + 1, _position(request.cursor) if request.cursor else None)
    page = found[:limit]
    next_cursor = f"{round(page[-1].occurred_at * 1000)}_{page[-1].id}" if len(found) > limit else None
    return [views.summary(memory, selection.now) for memory in page], next_cursor


def _position(cursor: str) -> listing.Position:
    if found := re.fullmatch(r"(-?\d{1,16})_(\d{1,16})", cursor, re.ASCII):
        return int(found[1]) / 1000, int(found[2])
    raise Invalid("`cursor` is not one that this server gave out. Pass a page's `next_cursor`, or leave it out.")
