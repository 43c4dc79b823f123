from memhold.auth.oauth import signing
from memhold.schemas.base import Arguments
from memhold.server.api.endpoint import Endpoint

ENDPOINTS = [
    Endpoint("GET", "/signing-keys", "List signing keys.", Arguments, signing.listing, operator_too=True),
    Endpoint("POST", "/signing-keys", "Rotate the signing key.", signing.Rotation, signing.rotate, operator_too=True),
]
