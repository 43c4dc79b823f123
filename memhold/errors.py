"""Refusals and faults that a caller may see. Each message names the cause and the next step."""


class MemholdError(Exception):
    """`code` and `status` let an edge translate the error; `facts` are extra fields of its JSON form."""

    code = "error"
    status = 500

    def __init__(self, message: str, **facts: object) -> None:
        super().__init__(message)
        self.message = message
        self.facts = facts

    def as_json(self) -> dict[str, object]:
        return {"error": self.code, "message": self.message, **self.facts}


class Invalid(MemholdError):
    code = "invalid"
    status = 400


class Unauthenticated(MemholdError):
    code = "unauthenticated"
    status = 401


class Forbidden(MemholdError):
    code = "forbidden"
    status = 403


class QuotaExceeded(Forbidden):
    code = "quota_exceeded"


class NotFound(MemholdError):
    code = "not_found"
    status = 404


class Conflict(MemholdError):
    code = "conflict"
    status = 409


class TooLarge(MemholdError):
    code = "too_large"
    status = 413


class RateLimited(MemholdError):
    code = "rate_limited"
    status = 429


class Unavailable(MemholdError):
    """The same call may succeed later."""

    code = "unavailable"
    status = 503


class CannotStart(MemholdError):
    """The server must not run as it is configured."""

    code = "cannot_start"
