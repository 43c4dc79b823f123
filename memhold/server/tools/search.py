"""The tools that search memories and rebuild their index."""

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.memory.core.services import Services
from memhold.memory.search import find, rebuild
from memhold.memory.search.results import quoted
from memhold.schemas.base import Result
from memhold.server.tools.tool import Tool
from memhold.text.quoting import NOTICE, frame

_VERDICTS = {"strong": "Match: strong.", "weak": "Match: weak. These may not answer the question.", "none": "No match."}


def counted_search(services: Services, principal: Principal, request: find.SearchRequest) -> Result:
    """Counted here, so that searches which nobody asked for, such as a primer's, stay out of the report."""
    result = find.search(services, principal, request)
    services.searches.count(principal, result["match"], services.clock())
    return result


def _found(result: Result) -> str:
    lines = [f"{_VERDICTS[result['match']]} {NOTICE if result['results'] else result['hint']}"]
    if "degraded" in result:
        lines.append(f"Degraded: {result['degraded']}")
    lines += [frame("corrected", {"from": a, "to": b}, "") for a, b in result.get("corrected", {}).items()]
    lines += [frame(name, result[name], "") for name in ("period", "range") if name in result]
    if "terms" in result:
        lines.append(frame("explain", {"terms": result["terms"], "searched": result["searched"]}, ""))
    lines += map(quoted, result["results"])
    if "omitted" in result:
        lines.append(f"{result['omitted']} more did not fit: raise token_budget.")
    return "\n".join(lines)


def _rebuilt(result: Result) -> str:
    places = ", ".join(result["namespaces"]) or "no namespace"
    return (
        f"Memories indexed again in {places}: {result['rebuilt']}. Keywords find them now. "
        f"Still to be embedded: {result['pending_embeddings']}, which memory_status follows."
    )


TOOLS = [
    Tool(
        name="memory_search",
        title="Search memories",
        description=(
            "Find memories by meaning and keywords, best first. Understands identifiers and dates such as 'last week'. "
            "If `match` is weak, the answer is probably not stored. memory_get reads a hit whole."
        ),
        arguments=find.SearchRequest,
        run=counted_search,
        render=_found,
    ),
    Tool(
        name="memory_rebuild",
        title="Rebuild the search index",
        description="Index and embed memories afresh. Rarely needed; changes no memory.",
        arguments=rebuild.RebuildRequest,
        run=rebuild.rebuild,
        render=_rebuilt,
        needs=Level.ADMIN,
    ),
]
