"""The primer: what an agent should know before it starts work, within a token budget."""

from memhold.auth.principals import Principal
from memhold.errors import Invalid
from memhold.memory.briefing.primer_layout import Entry, Section, lay_out
from memhold.memory.briefing.primer_sections import Reader
from memhold.memory.briefing.recall import recall
from memhold.memory.core import projects
from memhold.memory.core.services import Services
from memhold.memory.reading import entities
from memhold.memory.search import find
from memhold.memory.team import captures
from memhold.schemas.briefing import ContextReply, ContextRequest, Mode
from memhold.schemas.captures import DestinationRequest
from memhold.schemas.entities import EntityRequest
from memhold.schemas.memories import MemorySummary
from memhold.schemas.recall import RecallRequest
from memhold.schemas.search import SearchRequest, SearchResult
from memhold.text.quoting import frame, quote, shorten, tokens

LARGEST_BUDGET = 16_000
_MATCHES = 8
_BUDGET_FOR_SHARING = 500
_ENTITY_MEMORIES = 50
_TASK = 2000
_RULES = ("decision", "preference", "antipattern")
_SHORT_SNIPPETS = (500, 120)


def context(services: Services, principal: Principal, request: ContextRequest) -> ContextReply:
    with services.vault(principal).read() as tx:
        reader = Reader(tx, principal, request.namespace, services.clock())
        sections = _standing_sections(reader, request.mode)
    degraded = None
    if request.mode == "entity":
        sections = [_entity(services, principal, request.query)]
    elif request.query.strip():
        matches, degraded = _matches(services, principal, request)
        sections.append(matches)
    sharing = _sharing(services, principal, request)
    primer = lay_out(sections, min(request.token_budget, LARGEST_BUDGET), list(filter(None, [sharing, degraded])))
    return ContextReply(
        text=primer.text,
        ids=primer.ids,
        omitted=primer.omitted,
        tokens=tokens(primer.text),
        degraded=degraded,
        sharing=sharing,
    )


def _sharing(services: Services, principal: Principal, request: ContextRequest) -> str | None:
    """Where the project's captures go, for a primer that opens a conversation and has room to spare."""
    namespace = request.namespace or ""
    is_project = projects.of_namespace(namespace) and "*" not in namespace
    if not is_project or request.mode not in ("brief", "resume") or request.token_budget < _BUDGET_FOR_SHARING:
        return None
    return captures.destination(services, principal, DestinationRequest(namespace=namespace)).text


def _standing_sections(reader: Reader, mode: Mode) -> list[Section]:
    """In the order shown. A new kind of section is a method of `Reader` and an entry here."""
    match mode:
        case "entity":
            return []
        case "decisions":
            return [reader.decisions()]
        case "failures":
            return [reader.antipatterns(), reader.fixes()]
    standing = [reader.team_board(), reader.pinned(), reader.preferences(), reader.decisions(), reader.antipatterns()]
    if mode == "resume":
        return [reader.handoffs(3, priority=0), *standing, reader.recent()]
    return [*standing, reader.handoffs(1, priority=1), reader.recent(), reader.documents()]


def _matches(services: Services, principal: Principal, request: ContextRequest) -> tuple[Section, str | None]:
    """What the prompt hook would bring, and then what a search finds on the subject, less other projects' rules."""
    namespace = None if "*" in (request.namespace or "*") else request.namespace
    search = SearchRequest(
        query=request.query,
        limit=_MATCHES,
        favour=namespace,
        content_type="decision" if request.mode == "decisions" else None,
    )
    found = find.search(services, principal, search)
    governing = recall(services, principal, RecallRequest(queries=(request.query[:_TASK],), namespace=namespace))
    project = projects.of_namespace(namespace)
    on_topic = [hit for hit in found.results if hit.on_topic and not _rules_another_project(hit, project)]
    # A search's excerpt is the better one for a question.
    best = {hit.id: hit for hit in (*governing.results, *on_topic)}
    answers = [hit.id for hit in on_topic if hit.match == "strong"]
    hits = [best[number] for number in dict.fromkeys([*answers, *best]) if _suits(best[number], request.mode)]
    return Section("Matches for the task", [_hit(hit) for hit in hits], priority=0, per_turn=3), found.degraded


def _rules_another_project(hit: SearchResult, project: str | None) -> bool:
    """One that answers the query is kept, since the caller asked for it."""
    homes = projects.of_memory(hit.namespace, hit.tags)
    return bool(project and homes and project not in homes) and hit.content_type in _RULES and hit.match != "strong"


def _suits(hit: MemorySummary, mode: Mode) -> bool:
    if mode == "decisions":
        return hit.content_type == "decision"
    return mode != "failures" or hit.content_type == "antipattern" or bool({"fix", "correction"} & {*hit.tags})


def _entity(services: Services, principal: Principal, name: str) -> Section:
    if not name.strip():
        raise Invalid("Entity mode needs `query`: the name of a person, service, file or ticket.")
    page = entities.page(services, principal, EntityRequest.parse({"name": name, "limit": _ENTITY_MEMORIES}))
    card = frame(
        "entity", {field: getattr(page, field) for field in ("name", "kind", "aliases", "related", "total")}, ""
    )
    return Section("What is known", [Entry((card,)), *map(_hit, page.results)] if page.results else [])


def _hit(hit: MemorySummary) -> Entry:
    texts = (hit.snippet, *(shorten(hit.snippet, length) for length in _SHORT_SNIPPETS))
    return Entry(tuple(quote(dict(hit), text) for text in texts), hit.id)
