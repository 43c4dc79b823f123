"""The inbox's lists of memories that need a look: fading, expiring, faded and stale ones."""

from collections.abc import Sequence
from itertools import islice

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.clock import DAY, iso_or_none
from memhold.memory.core import fading, views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.schemas.bulk import DueMemory, Total, Worklist, WorklistPage, WorklistRequest
from memhold.schemas.upkeep import SOON_DAYS
from memhold.storage.interface import Tx
from memhold.storage.vault import ages, memories, note_checks, outlines, shares

# Among more memories than this, counting those that fade stops just past the page, unless it is asked for.
ALWAYS_COUNTED = 5000
_ALL = 10**9
_EVER = -1e18
_IDS_A_READ = 500

Entry = tuple[float | None, int]  # when it is due, and its id


def page(
    services: Services, principal: Principal, request: WorklistRequest, always_counted: int = ALWAYS_COUNTED
) -> WorklistPage:
    """Stale notes concern all who read them. The other lists hold only what the caller may change."""
    now, end = services.clock(), request.offset + request.limit
    level = Level.READ if request.among == "stale" else Level.WRITE
    with services.vault(principal).read() as tx:
        namespaces = reachable(tx, principal, request.namespace, level)
        enough = _ALL if request.exact or shares.stored(tx, namespaces) <= always_counted else end
        found, whole = entries(tx, request.among, namespaces, request.content_type, now, enough)
        shown = found[request.offset : end]
        loaded = memories.previews(tx, [memory_id for _, memory_id in shown])
    results = [DueMemory(**dict(views.summary(loaded[number], now)), due_at=iso_or_none(due)) for due, number in shown]
    return WorklistPage(results=results, total=Total(count=len(found) if whole else end, exact=whole))


def entries(
    tx: Tx, among: Worklist, namespaces: Sequence[str], content_type: str | None, now: float, enough: int = _ALL
) -> tuple[list[Entry], bool]:
    """The list, and whether it is whole. If it has more than `enough` entries, only that many are sure to be there."""
    soon = now + SOON_DAYS * DAY
    if among in ("fading", "faded"):
        return _fading(tx, namespaces, content_type, (now, soon) if among == "fading" else (_EVER, now), now, enough)
    found: list[Entry] = (
        [*ages.expiring(tx, namespaces, now, soon)]
        if among == "expiring"
        else [(None, memory_id) for memory_id in note_checks.stale(tx, namespaces, now)]
    )
    return (_of_type(tx, found, content_type) if content_type else found), True


def _of_type(tx: Tx, found: list[Entry], content_type: str) -> list[Entry]:
    kept, rest = [], iter(found)
    while part := list(islice(rest, _IDS_A_READ)):
        known = outlines.of(tx, [memory_id for _, memory_id in part])
        kept += [entry for entry in part if known[entry[1]].content_type == content_type]
    return kept


def _fading(
    tx: Tx, namespaces: Sequence[str], content_type: str | None, span: tuple[float, float], now: float, enough: int
) -> tuple[list[Entry], bool]:
    """Those that were never used or changed come first. An index orders them, so their pages are cheap."""
    _, unused = fading.never_used(tx, namespaces, span, now, enough + 1, counted=False, only=content_type)
    if len(unused) > enough:
        return [*sorted(unused)], False
    return [*sorted(unused), *sorted(fading.used(tx, namespaces, span, now, content_type))], True
