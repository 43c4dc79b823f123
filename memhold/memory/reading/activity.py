"""How many memories were saved over time, by author and by type, among those that the caller may read."""

from collections import defaultdict

from memhold.auth.principals import Principal
from memhold.clock import DAY, iso
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.schemas.reading import Activity, ActivityRequest
from memhold.storage.vault import activity as stored

# Longer spans go by the week.
MOST_DAILY = 45


def activity(services: Services, principal: Principal, request: ActivityRequest) -> Activity:
    """Days are UTC days, and the last period ends with today. The busiest author and type come first."""
    step = 1 if request.days <= MOST_DAILY else 7
    periods = -(-request.days // step)
    today = stored.day_of(services.clock())
    first = today - periods * step + 1
    with services.vault(principal).read() as tx:
        rows = stored.between(tx, reachable(tx, principal, request.namespace), first, today)
    facets: dict[str, dict[str, list[int]]] = {name: defaultdict(lambda: [0] * periods) for name in ("author", "type")}
    for day, facet, label, count in rows:
        facets[facet][label][(day - first) // step] += count
    return Activity(
        days_per_period=step,
        periods=[iso((first + number * step) * DAY)[:10] for number in range(periods)],
        total=sum(map(sum, facets["type"].values())),
        by_author=_busiest_first(facets["author"]),
        by_type=_busiest_first(facets["type"]),
    )


def _busiest_first(series: dict[str, list[int]]) -> dict[str, list[int]]:
    return dict(sorted(series.items(), key=lambda item: (-sum(item[1]), item[0])))
