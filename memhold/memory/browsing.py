"""One list for a person: the timeline, or with a query the search, under the same filters."""

from dataclasses import replace

from memhold.arguments import Label, Result
from memhold.auth.principals import Principal
from memhold.memory.filters import Filters
from memhold.memory.search.find import SearchRequest, search
from memhold.memory.services import Services
from memhold.memory.timeline import TimelineRequest, timeline
from memhold.storage.interface import Tx
from memhold.storage.records import Selection


class BrowseRequest(TimelineRequest):
    query: str = ""


class _SearchByAuthor(SearchRequest):
    author: Label | None = None

    def selection(self, tx: Tx, principal: Principal, now: float) -> Selection:
        return replace(super().selection(tx, principal, now), author=self.author)


def browse(services: Services, principal: Principal, request: BrowseRequest) -> Result:
    """Forgotten and archived memories are in no index, so they are listed whatever the query. `ranked` says which."""
    if not request.query.strip() or request.state != "live":
        return timeline(services, principal, request, counted=False) | {"ranked": False}
    given = request.model_dump(include={*Filters.model_fields, "query", "limit", "author"})
    return search(services, principal, _SearchByAuthor.parse(given | {"explain": True})) | {"ranked": True}
