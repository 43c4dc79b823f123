"""Tenants, people, agents, groups, keys and grants."""

from functools import partial

from memhold.auth.manage import agents, grants, groups, keys, policies, tenants, users
from memhold.auth.principals import Actor
from memhold.memory.core.services import Services
from memhold.schemas.accounts import (
    InTenant,
    Membership,
    Named,
    NewAgent,
    NewUser,
    PolicyChange,
    RoleChange,
    TenantChange,
    TenantDeleted,
    TenantName,
)
from memhold.schemas.base import Arguments
from memhold.schemas.grants import GrantKey, LevelQuestion, NewGrant
from memhold.schemas.keys import KeyFilter, KeyId, NewKey
from memhold.server.api.endpoint import Endpoint

_route = partial(Endpoint, operator_too=True)


def _delete_tenant(services: Services, actor: Actor, request: TenantName) -> TenantDeleted:
    deleted = tenants.delete(services, actor, request)
    services.search.drop(deleted.id)
    return deleted


ENDPOINTS = [
    _route("GET", "/tenants", "List tenants.", Arguments, tenants.listing),
    _route("POST", "/tenants", "Create a tenant.", TenantName, tenants.create),
    _route("GET", "/tenants/{name}", "Show a tenant's quota and use.", TenantName, tenants.usage),
    _route("PATCH", "/tenants/{name}", "Suspend a tenant or set its quota.", TenantChange, tenants.change),
    _route("DELETE", "/tenants/{name}", "Delete a tenant and its vault.", TenantName, _delete_tenant),
    _route("GET", "/policy", "Show a tenant's policies.", InTenant, policies.show),
    _route("PATCH", "/policy", "Change a tenant's policies.", PolicyChange, policies.change),
    _route("GET", "/users", "List people.", InTenant, users.listing),
    _route("POST", "/users", "Add a person.", NewUser, users.add),
    _route("PATCH", "/users/{name}", "Change a person's role.", RoleChange, users.set_role),
    _route("DELETE", "/users/{name}", "Remove a person and end their access.", Named, users.remove),
    _route("GET", "/agents", "List agents.", InTenant, agents.listing),
    _route("POST", "/agents", "Create an agent.", NewAgent, agents.create),
    _route("DELETE", "/agents/{name}", "Remove an agent and end its access.", Named, agents.remove),
    _route("GET", "/groups", "List groups.", InTenant, groups.listing),
    _route("POST", "/groups", "Create a group.", Named, groups.create),
    _route("DELETE", "/groups/{name}", "Delete a group and its grants.", Named, groups.delete),
    _route("POST", "/groups/{name}/members", "Add a member.", Membership, groups.add_member),
    _route("DELETE", "/groups/{name}/members", "Remove a member.", Membership, groups.remove_member),
    _route("GET", "/keys", "List keys and connected clients.", KeyFilter, keys.listing),
    _route("POST", "/keys", "Create a key, and its agent if new.", NewKey, keys.create),
    _route("DELETE", "/keys/{id}", "Revoke a key or a connected client.", KeyId, keys.revoke),
    _route("GET", "/grants", "List grants.", InTenant, grants.listing),
    _route("PUT", "/grants", "Set a grant.", NewGrant, grants.grant),
    _route("DELETE", "/grants", "Remove a grant.", GrantKey, grants.revoke),
    _route("GET", "/grants/explain", "Say why an agent has its level.", LevelQuestion, grants.explain),
]
