"""Searching memories."""

from memhold.auth.principals import Principal
from memhold.engine.ranking.weights import WEIGHTS, Weights
from memhold.errors import Invalid
from memhold.memory.core.filters import zone_name
from memhold.memory.core.services import Services
from memhold.memory.search import finding, results
from memhold.schemas.search import SearchReply, SearchRequest
from memhold.tracing import stage


@stage("search")
def search(services: Services, principal: Principal, request: SearchRequest, weights: Weights = WEIGHTS) -> SearchReply:
    if not request.all_queries:
        raise Invalid("`query` is empty. Give words to look for; to list memories, give * or use memory_timeline.")
    return results.reply(finding.find(services, principal, request, weights), request, zone_name(principal, request))
