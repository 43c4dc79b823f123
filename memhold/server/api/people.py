from memhold.auth.people import links
from memhold.server.api.endpoint import Endpoint

ENDPOINTS = [
    Endpoint("POST", "/users/{name}/invitation", "Invite a person.", links.Invitation, links.invite, operator_too=True),
    Endpoint("POST", "/users/{name}/reset", "Make a password reset link.", links.Reset, links.reset, operator_too=True),
]
