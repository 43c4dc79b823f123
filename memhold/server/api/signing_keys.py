from memhold.auth.oauth import signing
from memhold.schemas.base import Arguments
from memhold.schemas.keys import SigningKeyRotation
from memhold.server.api.endpoint import Endpoint

ENDPOINTS = [
    Endpoint("GET", "/signing-keys", "List signing keys.", Arguments, signing.listing, operator_too=True),
    Endpoint("POST", "/signing-keys", "Rotate the signing key.", SigningKeyRotation, signing.rotate, operator_too=True),
]
