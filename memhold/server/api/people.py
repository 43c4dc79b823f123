from memhold.auth.manage import users
from memhold.auth.people import links
from memhold.schemas.accounts import Invitation, Named, PasswordReset
from memhold.server.api.endpoint import Endpoint

ENDPOINTS = [
    Endpoint("POST", "/users/{name}/invitation", "Invite a person.", Invitation, links.invite, operator_too=True),
    Endpoint(
        "POST", "/users/{name}/reset", "Make a password reset link.", PasswordReset, links.reset, operator_too=True
    ),
    Endpoint("PUT", "/users/{name}/suspension", "Suspend a person.", Named, users.suspend, operator_too=True),
    Endpoint("DELETE", "/users/{name}/suspension", "End a suspension.", Named, users.resume, operator_too=True),
]
