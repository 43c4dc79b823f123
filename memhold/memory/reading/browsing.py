"""One list for a person: the timeline, or with a query the search, under the same filters."""

import re
from collections import Counter

from memhold.auth.principals import Principal
from memhold.engine import analyzer
from memhold.engine.index.readable import ReadableIndex
from memhold.memory.core.filters import selection_of
from memhold.memory.core.services import Services
from memhold.memory.reading.timeline import uncounted
from memhold.memory.search.find import search
from memhold.schemas.filters import Filters
from memhold.schemas.search import SearchRequest
from memhold.schemas.timeline import BrowseRequest, ListedMemories, RankedMemories
from memhold.storage.records import Selection
from memhold.storage.vault import recent_text

# A word that is half typed is completed from this much text.
_MEMORIES_READ, _CHARACTERS_READ = 1000, 600
_LAST_WORD = re.compile(r"(?<!\S)\w[\w.-]{1,40}\Z")


def browse(services: Services, principal: Principal, request: BrowseRequest) -> ListedMemories | RankedMemories:
    """Forgotten and archived memories are in no index, so they are listed whatever the query. `ranked` says which."""
    if not request.query.strip() or request.state != "live":
        return uncounted(services, principal, request)
    given = request.model_dump(include={*Filters.model_fields, "query"}, exclude_unset=True) | {"limit": request.limit}
    completed: dict[str, str] = {}
    last = _LAST_WORD.search(request.query) if request.typing else None
    if last and (word := _completion(services, principal, request, last[0])):
        given["query"], completed = request.query[: last.start()] + word, {last[0]: word}
    found = search(services, principal, SearchRequest.parse(given | {"explain": True}))
    return RankedMemories.model_validate(dict(found) | {"corrected": completed | (found.corrected or {})})


def _completion(services: Services, principal: Principal, request: BrowseRequest, begun: str) -> str | None:
    """The commonest word that starts so in the newest readable memories, unless `begun` is a word of any."""
    now, terms = services.clock(), analyzer.word_terms(begun)[:1]
    with services.search.reading(principal.tenant.id, principal.access.end_user) as (tx, index):
        readable = selection_of(tx, principal, request, now).namespaces
        if any(len(term.rows) for term in ReadableIndex.of(index, readable).terms(tx, terms, remember=False).values()):
            return None
        texts = recent_text.newest(tx, Selection(namespaces=readable, now=now), _MEMORIES_READ, _CHARACTERS_READ)
    text = " ".join(texts).lower()
    found = re.finditer(rf"{re.escape(begun.lower())}\w+(?:[.-]\w+)*", text)
    words = Counter(word[0] for word in found if not text[word.start() - 1 : word.start()].isalnum())
    return next((word for word, _ in words.most_common(1)), None)
