"""The people, agents, groups and grants that go with a whole tenant. No password or key does.

Without them, private memories would arrive with no owner, and restricted ones under a new tenant's open grants.
"""

from dataclasses import asdict

from memhold.auth.access import STARTING_GRANTS
from memhold.auth.context import AccountLimits
from memhold.auth.manage import agents as agent_cases
from memhold.auth.manage import users as user_cases
from memhold.auth.manage.transaction import AdminTransaction, changing
from memhold.auth.principals import Operator, Principal
from memhold.errors import Conflict, Invalid
from memhold.memory.core.services import Services
from memhold.schemas.exporting import People
from memhold.storage.accounts import agents, grants, groups, users
from memhold.storage.records import Author, Grant
from memhold.storage.vault import namespaces


def listing(services: Services, operator: Principal) -> People:
    tenant_id = operator.tenant.id
    with services.store.accounts.read() as tx:
        people = {user.id: user for user in users.of_tenant(tx, tenant_id)}
        return People.model_validate(
            {
                "users": {user.name: user.role for user in people.values()},
                "agents": {
                    agent.name: people[agent.user_id].name if agent.user_id else None
                    for agent in agents.of_tenant(tx, tenant_id)
                },
                "groups": groups.of_tenant(tx, tenant_id),
                "grants": [asdict(grant) for grant in grants.of_tenant(tx, tenant_id)],
                "narrow_bots": [agent.name for agent in agents.of_tenant(tx, tenant_id) if agent.narrow] or None,
            }
        )


def authors(services: Services, operator: Principal) -> dict[str, Author]:
    """The tenant's own identity for each name that an export may give as an author. Empty for all but the operator."""
    if not operator.access.operator:
        return {}
    with services.store.accounts.read() as tx:
        found = [Author(agent.name, agent.id, agent.user_id) for agent in agents.of_tenant(tx, operator.tenant.id)]
        found += [Author(f"{user.name} (console)", None, user.id) for user in users.of_tenant(tx, operator.tenant.id)]
    return {author.name: author for author in found}


def bring(services: Services, operator: Principal, people: People) -> list[str]:
    """Adds what the tenant lacks, unless it is in use: its access rules are then left alone. Returns warnings."""
    if len(people.grants) > AccountLimits.grants:
        raise Invalid(
            f"The export has {len(people.grants):,} grants, and a tenant takes {AccountLimits.grants:,} at most."
        )
    with services.vault(operator).read() as tx:
        if namespaces.usage(tx)[0]:
            return ["This tenant holds memories already, so the export's people, groups and grants were not applied."]
    with changing(services, Operator(), operator.tenant.name) as scope:
        added = _add_identities(scope, people)
        _add_groups(scope, people)
        wanted = [Grant(grant.subject, grant.namespace, grant.level) for grant in people.grants]
        held = grants.of_tenant(scope.tx, scope.tenant.id)
        for grant in set(STARTING_GRANTS).intersection(held).difference(wanted):
            grants.delete(scope.tx, scope.tenant.id, grant.subject, grant.namespace)
            scope.record("acl.revoke", grant.subject, on=grant.namespace)
        for grant in (grant for grant in wanted if grant not in held):
            grants.put(scope.tx, scope.tenant.id, grant)
            scope.record("acl.grant", grant.subject, on=grant.namespace, level=grant.level)
    return [f"Added {added} people and agents. Give them access with `user invite` and `key create`."] if added else []


def _add_identities(scope: AdminTransaction, people: People) -> int:
    added = 0
    for name, role in people.users.items():
        if not users.named(scope.tx, scope.tenant.id, name):
            user_cases.make(scope, name, role)
            added += 1
    for name, user_name in people.agents.items():
        user = scope.user_named(user_name) if user_name else None
        existing = agents.named(scope.tx, scope.tenant.id, name)
        if existing is None:
            agent_cases.make(scope, name, user, narrow=user is None and name in (people.narrow_bots or ()))
            added += 1
        elif user and existing.user_id != user.id:
            raise Conflict(
                f"Nothing was imported: in the export the agent {name} is {user.name}'s, and here it is not, so it "
                f"would open their private memories. Remove it first: memhold agent remove {name}"
            )
    return added


def _add_groups(scope: AdminTransaction, people: People) -> None:
    for name, members in people.groups.items():
        if not groups.id_of(scope.tx, scope.tenant.id, name):
            groups.insert(scope.tx, scope.tenant.id, name)
            scope.record("group.create", name)
        group_id = str(groups.id_of(scope.tx, scope.tenant.id, name))
        for member in members:
            kind, _, called = member.partition(":")
            groups.add(scope.tx, group_id, (scope.agent_named if kind == "agent" else scope.user_named)(called).id)
            scope.record("group.add", name, member=member)
