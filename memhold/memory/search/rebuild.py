"""Indexing and embedding memories afresh."""

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.errors import Forbidden
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.memory.core.writer import writing
from memhold.schemas.search import RebuildReply, RebuildRequest
from memhold.storage.vault import memories, search

# Other writers get their turn between batches.
_BATCH = 50


def rebuild(services: Services, principal: Principal, request: RebuildRequest) -> RebuildReply:
    """Keywords are ready when it returns, and vectors follow in the background."""
    if principal.access.ceiling < Level.ADMIN:
        raise Forbidden("A rebuild needs `admin` in a namespace. Ask a tenant admin to run `memhold rebuild`.")
    with services.vault(principal).read() as tx:
        namespaces = reachable(tx, principal, request.namespace, Level.ADMIN)
        ids = search.ids_in(tx, namespaces)
    rebuilt = 0
    for first in range(0, len(ids), _BATCH):
        with writing(services, principal) as writer:
            batch = memories.get_many(writer.tx, ids[first : first + _BATCH]).values()
            still_there = [memory for memory in batch if memory.namespace in namespaces]
            services.search.index(writer.tx, principal.tenant.id, still_there, keep_vectors=False)
        rebuilt += len(still_there)
    with writing(services, principal) as writer:
        for namespace in namespaces:
            writer.audit("search.rebuild", namespace, namespace)
        pending = services.search.pending(writer.tx, principal.tenant.id, namespaces)
    return RebuildReply(rebuilt=rebuilt, namespaces=list(namespaces[:100]), pending_embeddings=pending)
