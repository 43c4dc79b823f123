from memhold.auth.people import links
from memhold.schemas.accounts import Invitation, PasswordReset
from memhold.server.api.endpoint import Endpoint

ENDPOINTS = [
    Endpoint("POST", "/users/{name}/invitation", "Invite a person.", Invitation, links.invite, operator_too=True),
    Endpoint(
        "POST", "/users/{name}/reset", "Make a password reset link.", PasswordReset, links.reset, operator_too=True
    ),
]
