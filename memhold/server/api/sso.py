"""Company sign-in, provisioning, and trust in CI systems."""

from functools import partial

from memhold.auth.scim import tokens
from memhold.auth.sso import checks, ci_trusts, linking, providers
from memhold.schemas.accounts import InTenant, Named
from memhold.schemas.sso import CiTrustId, IdentityLink, NewCiTrust, SsoChange
from memhold.server.api.endpoint import Endpoint

_route = partial(Endpoint, operator_too=True)

ENDPOINTS = [
    _route("GET", "/sso", "Show the company sign-in.", InTenant, providers.show),
    _route("PATCH", "/sso", "Set up or change the company sign-in.", SsoChange, providers.change),
    _route("DELETE", "/sso", "Turn the company sign-in off.", InTenant, providers.remove),
    _route("POST", "/sso/test", "Make a link for a test sign-in.", InTenant, providers.link_for_test),
    _route("GET", "/sso/checks", "Check the provider and the trusted CI systems.", InTenant, checks.run),
    _route("PUT", "/users/{name}/identity", "Link a company account.", IdentityLink, linking.link),
    _route("DELETE", "/users/{name}/identity", "Unlink a company account.", Named, linking.unlink),
    _route("GET", "/scim", "Show the state of provisioning.", InTenant, tokens.status),
    _route("POST", "/scim/token", "Make the provisioning token.", InTenant, tokens.create),
    _route("DELETE", "/scim/token", "Revoke the provisioning token.", InTenant, tokens.revoke),
    _route("GET", "/trusts", "List the trusted CI identities.", InTenant, ci_trusts.listing),
    _route("POST", "/trusts", "Trust a CI system's tokens for a bot.", NewCiTrust, ci_trusts.add),
    _route("DELETE", "/trusts/{id}", "End a trust and its tokens.", CiTrustId, ci_trusts.remove),
]
