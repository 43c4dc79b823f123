"""The server's condition, for the operator."""

from functools import partial

from memhold.memory.upkeep import diagnosis
from memhold.schemas.base import Arguments
from memhold.schemas.status import IntegrityRequest
from memhold.server.api.endpoint import Endpoint

_route = partial(Endpoint, "GET", operator_too=True)

ENDPOINTS = [
    _route("/diagnosis", "Check the disk, the model and the accounts.", Arguments, diagnosis.overview),
    _route("/diagnosis/vaults", "Check the next vaults' integrity.", IntegrityRequest, diagnosis.integrity),
]
