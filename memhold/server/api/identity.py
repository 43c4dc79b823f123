from memhold.auth.context import Context
from memhold.auth.principals import Actor, Principal
from memhold.schemas.accounts import Caller
from memhold.schemas.base import Arguments
from memhold.server.api.endpoint import Endpoint


def _whoami(context: Context, actor: Actor, request: Arguments) -> Caller:
    if not isinstance(actor, Principal):
        return Caller(operator=True)
    return Caller(
        operator=False,
        tenant=actor.tenant.name,
        agent=actor.agent.name if actor.agent else None,
        user=actor.user.name if actor.user else None,
        role=actor.user.role if actor.user else None,
        credential=actor.credential.id if actor.credential else None,
        manages=actor.access.manages,
    )


ENDPOINTS = [Endpoint("GET", "/whoami", "Say whose credential this is.", Arguments, _whoami, operator_too=True)]
