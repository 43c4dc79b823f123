"""What `memhold doctor` asks with the operator key: the disk, the model, and every database's integrity."""

import math
import time

from memhold.auth.manage.transaction import require_operator
from memhold.auth.principals import Actor
from memhold.memory.core.services import Services
from memhold.schemas.base import Arguments
from memhold.schemas.status import Diagnosis, Integrity, IntegrityRequest
from memhold.storage import condition
from memhold.storage.accounts import tenants

_PAGE_SECONDS = 5.0


def overview(services: Services, actor: Actor, request: Arguments) -> Diagnosis:
    require_operator(actor, "examine the server")
    services.search.embedder.ready_model()
    free = condition.free_bytes(services.store)
    return Diagnosis(
        disk_free_bytes=None if math.isnan(free) else int(free),
        model=services.search.embedder.label,
        model_problem=services.search.fault,
        accounts_problem=condition.damage(services.store.accounts),
    )


def integrity(services: Services, actor: Actor, request: IntegrityRequest) -> Integrity:
    """Checks vaults in order of name for a few seconds. Pass `next_after` back for the rest."""
    require_operator(actor, "examine the server")
    with services.store.accounts.read() as tx:
        left = sorted((tenant.name, tenant.id) for tenant in tenants.every(tx) if tenant.name > request.after)
    deadline, problems, checked = time.monotonic() + _PAGE_SECONDS, {}, 0
    for name, tenant_id in left:
        checked += 1
        if problem := condition.damage(services.store.vault(tenant_id)):
            problems[name] = problem
        if time.monotonic() > deadline:
            break
    return Integrity(checked=checked, problems=problems, next_after=left[checked - 1][0] if left[checked:] else None)
