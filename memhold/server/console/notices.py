"""What a change says of itself on the page that follows it. It travels in a signed cookie."""

import base64
import hmac
import json
from dataclasses import asdict, dataclass, field
from urllib.parse import parse_qsl

from starlette.responses import Response

from memhold.server.pages.browser_request import BrowserRequest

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


def attach(browser: BrowserRequest, response: Response, notice: Notice) -> None:
    warnings = [warning[:_WARNING_LENGTH] for warning in notice.warnings[:_WARNINGS]]
    packed = json.dumps(asdict(notice) | {"warnings": warnings}).encode()
    body = base64.urlsafe_b64encode(packed).decode().rstrip("=")
    secure = browser.runtime.settings.url.startswith("https:")
    response.set_cookie(_COOKIE, f"{body}.{_signature(browser, body)}", _SECONDS, secure=secure, httponly=True)


def received(browser: BrowserRequest) -> Notice | None:
    """Only one that was made for this session."""
    body, _, signature = browser.request.cookies.get(_COOKIE, "").partition(".")
    if not hmac.compare_digest(signature.encode(), _signature(browser, body).encode()):
        return None
    return Notice(**json.loads(base64.urlsafe_b64decode(f"{body}==")))


def clear(browser: BrowserRequest, response: Response) -> None:
    if _COOKIE in browser.request.cookies:
        response.delete_cookie(_COOKIE)


def _signature(browser: BrowserRequest, body: str) -> str:
    return hmac.new(browser.session_token.encode(), f"notice.{body}".encode(), "sha256").hexdigest()
