from memhold.auth.context import Context
from memhold.auth.principals import Actor, Principal
from memhold.schemas.base import Arguments, Result
from memhold.server.api.endpoint import Endpoint


def _whoami(context: Context, actor: Actor, request: Arguments) -> Result:
    if not isinstance(actor, Principal):
        return {"operator": True}
    return {
        "operator": False,
        "tenant": actor.tenant.name,
        "agent": actor.agent and actor.agent.name,
        "user": actor.user and actor.user.name,
        "role": actor.user and actor.user.role,
        "credential": actor.credential and actor.credential.id,
        "manages": actor.access.manages,
    }


ENDPOINTS = [Endpoint("GET", "/whoami", "Say whose credential this is.", Arguments, _whoami, operator_too=True)]
