"""Where errors become HTTP."""

import logging
from typing import Any

from pydantic_core import to_jsonable_python
from starlette.responses import JSONResponse

from memhold.errors import MemholdError
from memhold.schemas.base import DATA_NOTICE
from memhold.schemas.errors import ErrorReply
from memhold.server import logs

log = logging.getLogger(__name__)


def as_refusal(error: Exception) -> MemholdError:
    """What the caller may be told of any exception. An unforeseen one is logged."""
    if not isinstance(error, MemholdError):
        log.error("unexpected error", exc_info=error)
        request_id = logs.request_facts.get({}).get("request_id")
        error = MemholdError(f"The server failed on this call. Tell the operator the request id {request_id}.")
    logs.note(error=error.code)
    return error


def error_json(error: MemholdError) -> dict[str, Any]:
    reply = ErrorReply.model_validate(to_jsonable_python(error.as_json()))
    if reply.claims:  # they hold what other agents wrote
        reply.notice = DATA_NOTICE
    return reply.as_json()


def error_response(error: MemholdError, headers: dict[str, str] | None = None) -> JSONResponse:
    logs.note(error=error.code)
    usual = {"Cache-Control": "no-store"} | retry_after(error)
    return JSONResponse(error_json(error), error.status, usual | (headers or {}))


def retry_after(error: MemholdError) -> dict[str, str]:
    """The header, for a refusal that is temporary."""
    return {"Retry-After": str(error.facts.get("retry_after", 1))} if error.status in (429, 503) else {}
