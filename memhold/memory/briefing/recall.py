"""The few memories that bear on a prompt: the decisions that govern a task, or what answers a question.

Nobody asked for them, so unlike a search it gives nothing unless it is fairly sure.
"""

from dataclasses import replace

from memhold.auth.principals import Principal
from memhold.engine import subjects
from memhold.engine.index.filtering import selected
from memhold.engine.index.memory_table import Mask
from memhold.engine.index.readable import ReadableIndex
from memhold.engine.ranking.nearness import FOR_PROMPTS
from memhold.memory.core import projects, scope, views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find_many, reachable
from memhold.memory.team.captures import CAPTURED_TAG
from memhold.schemas.recall import Recalled, RecallReply, RecallRequest
from memhold.storage.interface import Tx
from memhold.storage.records import Selection
from memhold.tracing import stage

# Characters for the excerpt of each result, best first.
_ROOMS = (900, 500, 500)


@stage("recall")
def recall(services: Services, principal: Principal, request: RecallRequest) -> RecallReply:
    now, project = services.clock(), projects.of_namespace(request.namespace)
    with services.vault(principal).read() as tx:
        selection = Selection(namespaces=scope.namespaces_for(project, reachable(tx, principal)), now=now)

    def candidates(tx: Tx, readable: ReadableIndex) -> Mask:
        elsewhere = scope.of_other_projects(tx, readable, selection, project)
        if project is None:  # any project's facts may matter, but a preference holds only where it was stated
            elsewhere &= selected(tx, readable, replace(selection, content_types=("preference",)))
        mask = selected(tx, readable, selection) & ~elsewhere
        # A captured handoff retells prompts, so it resembles any prompt on its subject. The primer carries it.
        mask &= ~selected(tx, readable, replace(selection, content_types=("handoff",), tags=(CAPTURED_TAG,)))
        if request.session:
            mask &= ~selected(tx, readable, replace(selection, session=request.session))
        return mask

    tenant_id = principal.tenant.id
    found = subjects.near(services.search, tenant_id, selection.namespaces, candidates, request.queries, FOR_PROMPTS)
    with services.vault(principal).read() as tx:
        loaded = find_many(tx, principal, [near.memory_id for near in found[: len(_ROOMS)]])
    results = []
    for near, room in zip(found, _ROOMS, strict=False):
        if memory := loaded.get(near.memory_id):
            snippet, section = near.excerpt(memory.content, room)
            results.append(Recalled(**dict(views.summary(memory, now, snippet)), section=section))
    return RecallReply(results=results)
