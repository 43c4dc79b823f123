"""What a change says of itself on the page that follows it. It travels in a signed cookie."""

import base64
import hmac
import json
from dataclasses import asdict, dataclass, field
from urllib.parse import parse_qsl

from starlette.responses import Response

from memhold.server.pages.visit import Visit

_COOKIE = "memhold_notice"
_SECONDS = 60
_WARNINGS, _WARNING_LENGTH = 3, 400  # a cookie holds 4 kB


@dataclass(frozen=True)
class Notice:
    """`undo` is the path of the form that reverses the change, with its fields in the query."""

    text: str
    warnings: list[str] = field(default_factory=list)
    undo: str | None = None

    @property
    def undo_form(self) -> tuple[str, dict[str, str]]:
        path, _, query = (self.undo or "").partition("?")
        return path, dict(parse_qsl(query))


def attach(visit: Visit, response: Response, notice: Notice) -> None:
    warnings = [warning[:_WARNING_LENGTH] for warning in notice.warnings[:_WARNINGS]]
    packed = json.dumps(asdict(notice) | {"warnings": warnings}).encode()
    body = base64.urlsafe_b64encode(packed).decode().rstrip("=")
    secure = visit.runtime.settings.url.startswith("https:")
    response.set_cookie(_COOKIE, f"{body}.{_signature(visit, body)}", _SECONDS, secure=secure, httponly=True)


def received(visit: Visit) -> Notice | None:
    """Only one that was made for this session."""
    body, _, signature = visit.request.cookies.get(_COOKIE, "").partition(".")
    if not hmac.compare_digest(signature.encode(), _signature(visit, body).encode()):
        return None
    return Notice(**json.loads(base64.urlsafe_b64decode(f"{body}==")))


def clear(visit: Visit, response: Response) -> None:
    if _COOKIE in visit.request.cookies:
        response.delete_cookie(_COOKIE)


def _signature(visit: Visit, body: str) -> str:
    return hmac.new(visit.session_token.encode(), f"notice.{body}".encode(), "sha256").hexdigest()
