"""What a tenant's admins choose for the whole tenant."""

from dataclasses import asdict, replace

from memhold.auth.context import Context
from memhold.auth.manage.transaction import changing, viewing
from memhold.auth.principals import Actor
from memhold.schemas.accounts import InTenant, PolicyChange, PolicyView
from memhold.storage.accounts import tenants
from memhold.text.secrets import check_pattern


def show(context: Context, actor: Actor, request: InTenant) -> PolicyView:
    with viewing(context, actor, request.tenant) as admin:
        admin.require_admin("see its policies")
        return PolicyView(**asdict(admin.tenant.policy))


def change(context: Context, actor: Actor, request: PolicyChange) -> PolicyView:
    given = request.model_dump(exclude_none=True, exclude={"tenant"})
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin("change its policies")
        for pattern in request.secret_patterns or ():
            check_pattern(pattern)
        policy = replace(admin.tenant.policy, **given)
        tenants.put(admin.tx, replace(admin.tenant, policy=policy))
        admin.record("policy.change", admin.tenant.name, changed=sorted(given))
    return PolicyView(**asdict(policy))
