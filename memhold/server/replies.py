"""Where errors become HTTP."""

import logging

from starlette.responses import JSONResponse

from memhold.errors import MemholdError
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


def error_response(error: MemholdError, headers: dict[str, str] | None = None) -> JSONResponse:
    logs.note(error=error.code)
    usual = {"Cache-Control": "no-store"} | retry_after(error)
    return JSONResponse(error.as_json(), error.status, usual | (headers or {}))


def retry_after(error: MemholdError) -> dict[str, str]:
    """The header, for a refusal that may pass."""
    return {"Retry-After": str(error.facts.get("retry_after", 1))} if error.status in (429, 503) else {}
