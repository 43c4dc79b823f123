"""What an agent does for one of its end users, apart from calling tools."""

from memhold.auth import end_users
from memhold.memory.editing import bulk_erase
from memhold.schemas.base import Arguments
from memhold.schemas.end_users import TokenRequest
from memhold.server.api.endpoint import Endpoint

ENDPOINTS = [
    Endpoint("POST", "/end-user/token", "Mint a short-lived token for this end user.", TokenRequest, end_users.mint),
    Endpoint("POST", "/end-user/erase", "Erase all of this end user's memories.", Arguments, bulk_erase.erase_end_user),
]
