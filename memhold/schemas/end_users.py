"""An agent's end users: the people who use a product that is built on it. They have no account."""

import hashlib
from typing import Annotated

from pydantic import Field

from memhold.schemas.base import Arguments, Number, Reply

# `KEY~DIGEST` is a bearer token for one end user. A separate header would be ignored by an older server, or dropped by
# a proxy, and the call would then run with all of the agent's rights.
SEPARATOR = "~"
LONGEST_TOKEN_SECONDS = 24 * 3600


def digest_of(end_user: str) -> str:
    """All that the server learns of an id. Nothing is trimmed or folded first, so ids that differ stay apart."""
    return hashlib.sha256(end_user.encode(errors="surrogatepass")).hexdigest()


class TokenRequest(Arguments):
    expires_in: Annotated[Number, Field(ge=1, le=LONGEST_TOKEN_SECONDS, description="Seconds")] = 900
    read_only: bool = False


class EndUserToken(Reply):
    token: str = Field(repr=False)
    expires_at: str
    read_only: bool
    namespace: str
