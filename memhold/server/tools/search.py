"""The tools that search memories and rebuild their index."""

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.memory.core.services import Services
from memhold.memory.search import find, rebuild
from memhold.memory.search.results import preamble, quoted
from memhold.schemas.search import RebuildReply, RebuildRequest, SearchReply, SearchRequest
from memhold.server.tools.tool import Tool


def counted_search(services: Services, principal: Principal, request: SearchRequest) -> SearchReply:
    """Counted here, so that searches which nobody asked for, such as a primer's, stay out of the report."""
    reply = find.search(services, principal, request)
    services.searches.count(principal, reply.match, services.clock())
    return reply


def _found(reply: SearchReply) -> str:
    lines = [*preamble(reply), *map(quoted, reply.results)]
    if reply.omitted:
        lines.append(f"{reply.omitted} more did not fit: raise token_budget.")
    return "\n".join(lines)


def _rebuilt(reply: RebuildReply) -> str:
    places = ", ".join(reply.namespaces) or "no namespace"
    return (
        f"Memories indexed again in {places}: {reply.rebuilt}. Keywords find them now. "
        f"Still to be embedded: {reply.pending_embeddings}, which memory_status follows."
    )


TOOLS = [
    Tool(
        name="memory_search",
        title="Search memories",
        description=(
            "Search before you make a design choice, debug a strange failure, or answer about the team, its projects "
            "or earlier conversations. Finds by meaning, keywords, identifiers and dates ('before July'), best first. "
            "If `match` is weak, the answer is probably not stored. memory_get reads a hit whole."
        ),
        arguments=SearchRequest,
        run=counted_search,
        render=_found,
    ),
    Tool(
        name="memory_rebuild",
        title="Rebuild the search index",
        description="Index and embed memories afresh. Rarely needed; changes no memory.",
        arguments=RebuildRequest,
        run=rebuild.rebuild,
        render=_rebuilt,
        needs=Level.ADMIN,
    ),
]
