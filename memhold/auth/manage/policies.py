"""What a tenant's admins choose for the whole tenant."""

from dataclasses import asdict, replace
from typing import Annotated, Literal

from pydantic import Field

from memhold.auth.context import Context
from memhold.auth.manage.transaction import InTenant, changing, viewing
from memhold.auth.principals import Actor
from memhold.periods import TimeZone
from memhold.schemas.base import Result
from memhold.storage.accounts import tenants
from memhold.text.secrets import check_pattern


class PolicyChange(InTenant):
    secrets: Literal["redact", "refuse"] | None = None
    secret_patterns: Annotated[tuple[Annotated[str, Field(max_length=500)], ...], Field(max_length=50)] | None = None
    time_zone: TimeZone | None = None
    auto_sweep: bool | None = None


def show(context: Context, actor: Actor, request: InTenant) -> Result:
    with viewing(context, actor, request.tenant) as scope:
        scope.require_admin("see its policies")
        return asdict(scope.tenant.policy)


def change(context: Context, actor: Actor, request: PolicyChange) -> Result:
    given = request.model_dump(exclude_none=True, exclude={"tenant"})
    with changing(context, actor, request.tenant) as scope:
        scope.require_admin("change its policies")
        for pattern in request.secret_patterns or ():
            check_pattern(pattern)
        policy = replace(scope.tenant.policy, **given)
        tenants.put(scope.tx, replace(scope.tenant, policy=policy))
        scope.record("policy.change", scope.tenant.name, changed=sorted(given))
    return asdict(policy)
