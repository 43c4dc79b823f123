"""The body of every refusal, over HTTP and as a tool's error."""

from typing import Any

from pydantic import ConfigDict, Field

from memhold.schemas.base import Omitted, Reply


class ErrorReply(Reply):
    model_config = ConfigDict(extra="allow")

    error: str = Field(description="A code, such as invalid, forbidden, not_found or conflict")
    message: str = Field(description="The cause, and what to do next")
    retry_after: Omitted[int] = Field(default=None, description="Seconds after which the same call may succeed")
    current_revision: Omitted[int] = Field(default=None, description="When `expected_revision` is out of date")
    claims: Omitted[list[dict[str, Any]]] = Field(
        default=None, description="The claims that stand in the way of a new one"
    )
    notice: Omitted[str] = None
