"""One request from a browser: its cookies, its session, the defence against forged forms, and the reply's headers."""

import hmac
import re
import secrets
from collections.abc import Mapping
from typing import Any, Literal

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from memhold.auth import operator_sessions
from memhold.auth.callers import SESSION_ENDED
from memhold.auth.people import sessions
from memhold.auth.people.sessions import Browser, Session
from memhold.auth.principals import Principal
from memhold.clock import DAY
from memhold.errors import Forbidden, MemholdError, Unauthenticated
from memhold.schemas.light_client import WHEEL_PATH
from memhold.server import logs
from memhold.server.pages.labels import in_the_forms_words
from memhold.server.pages.templating import environment
from memhold.server.replies import retry_after
from memhold.server.runtime import Runtime

_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Frame-Options": "DENY",
    # With `no-referrer`, browsers would send `Origin: null` with our own forms.
    "Referrer-Policy": "same-origin",
    "X-Robots-Tag": "noindex",
}
_TITLES = {403: "Not allowed", 404: "Not found", 429: "Too many attempts", 503: "Try again shortly"}
_COOKIE_SECONDS = {"session": sessions.SESSION_SECONDS, "browser": 365 * DAY, "operator": operator_sessions.SECONDS}
_FIELD_BYTES = 2 * 1024 * 1024
_NONCE_LENGTH = 32

Cookie = Literal["session", "browser", "operator"]


class BrowserRequest:
    def __init__(self, runtime: Runtime, request: Request) -> None:
        self.runtime = runtime
        self.request = request
        self.form = FormData()
        self.signed_in: Principal | None = None
        self.changed_nothing = False  # set by a handler that only asks a question, so that a reload asks it afresh
        self._secure = runtime.settings.url.startswith("https:")
        self._new_cookies: dict[Cookie, str] = {}
        self.session_token = request.cookies.get(self._cookie_name("session"), "")
        browser_id = request.cookies.get(self._cookie_name("browser"), "")
        if not re.fullmatch(r"[\w-]{43}", browser_id, re.ASCII):
            browser_id = self._new_cookies["browser"] = secrets.token_urlsafe(32)
        self.device = Browser(browser_id, request.client.host if request.client else "")

    @property
    def person(self) -> Principal:
        if self.signed_in is None:
            raise Unauthenticated(SESSION_ENDED)
        return self.signed_in

    @property
    def posted(self) -> bool:
        return self.request.method == "POST"

    @property
    def csrf(self) -> str:
        """Only this browser's cookies give it, and another site can read neither them nor our pages.

        Its random start tells one page's forms from another's: see `submissions`.
        """
        return self._token(secrets.token_hex(_NONCE_LENGTH // 2), self.session_token if self.signed_in else "")

    @property
    def given_token(self) -> str:
        return self.field("csrf") or self.request.headers.get("x-csrf-token", "")

    @property
    def here(self) -> str:
        path, query = (self.request.scope[part].decode("latin-1") for part in ("raw_path", "query_string"))
        return f"{path}?{query}" if query else str(path)

    def field(self, name: str) -> str:
        value = self.form.get(name)
        return value if isinstance(value, str) else ""

    def fields(self, *names: str) -> dict[str, str]:
        """Those that were filled in."""
        return {name: value for name in names if (value := self.field(name))}

    def render(self, template: str, /, status: int = 200, **values: Any) -> HTMLResponse:
        usual = {"person": self.signed_in, "csrf": self.csrf, "public_url": self.runtime.settings.url, "error": None}
        usual["wheel_url"] = self.runtime.settings.url + WHEEL_PATH
        return HTMLResponse(environment().get_template(template).render(usual | values), status)

    def refuse(self, template: str, error: MemholdError, /, **values: Any) -> HTMLResponse:
        """Shows a form again, with what was wrong."""
        logs.note(error=error.code)
        # A 401 would have to name an HTTP authentication scheme.
        response = self.render(template, 400 if error.status == 401 else error.status, error=error.message, **values)
        if (reworded := in_the_forms_words(error.message, bytes(response.body).decode())) != error.message:
            response = self.render(template, response.status_code, error=reworded, **values)
        response.headers.update(retry_after(error))
        return response

    def redirect(self, location: str) -> RedirectResponse:
        """RFC 9700 §4.12: never 307, which would send the form on."""
        return RedirectResponse(location, 303)

    def keep(self, session: Session | None) -> None:
        """Sets the session cookie, or clears it."""
        self.session_token = self._new_cookies["session"] = session.token if session else ""

    @property
    def operator_token(self) -> str:
        return self.request.cookies.get(self._cookie_name("operator"), "")

    def keep_operator(self, token: str) -> None:
        """Sets the operator's cookie, which opens only the operator's page, or with "" clears it."""
        self._new_cookies["operator"] = token

    async def renew_session(self) -> None:
        """Keeps this browser signed in after a change of password."""
        self.keep(await self.runtime.run(sessions.renew, self.runtime.services, self.person, self.device))

    async def begin(self, *, public: bool) -> None:
        if self.session_token:
            self.signed_in = await self._session_holder(public)
        if self.signed_in:
            logs.note(tenant=self.signed_in.tenant.name, agent=self.signed_in.author.name)
            await self.runtime.admit(self.signed_in)
        if self.posted:
            self.form = await self.request.form(max_files=0, max_part_size=_FIELD_BYTES)
            if self.signed_in:  # a form can be held back until after its sender's access has ended
                self.signed_in = await self._session_holder(public)

    @property
    def has_own_origin(self) -> bool:
        headers = self.request.headers
        # The origins of MCP clients get this far, and have no business with forms.
        own = (None, self.runtime.settings.url, *(f"{scheme}://{headers.get('host')}" for scheme in ("http", "https")))
        return headers.get("origin") in own

    def has_own_token(self, *, signs_in: bool) -> bool:
        """A token that was made before anyone signed in is good only for signing in."""
        given = self.given_token
        bound_to = [self.session_token, ""] if signs_in or self.signed_in is None else [self.session_token]
        expected = (self._token(given[:_NONCE_LENGTH], session) for session in bound_to)
        return any(hmac.compare_digest(given.encode(), token.encode()) for token in expected)

    def finish(self, response: Response, *, leaves: bool) -> Response:
        _protect(response, leaves=leaves)
        if self._secure:
            response.headers["Strict-Transport-Security"] = "max-age=31536000"
        for cookie, value in self._new_cookies.items():
            seconds = int(_COOKIE_SECONDS[cookie]) if value else 0
            response.set_cookie(self._cookie_name(cookie), value, seconds, secure=self._secure, httponly=True)
        return response

    async def _session_holder(self, public: bool) -> Principal | None:
        try:
            return await self.runtime.run(sessions.person_for, self.runtime.services, self.session_token)
        except Forbidden:
            if public:  # someone whose team is suspended can still sign out, or in to another
                return None
            raise

    def _token(self, nonce: str, session: str) -> str:
        return nonce + hmac.new(f"{self.device.id}.{session}".encode(), f"csrf {nonce}".encode(), "sha256").hexdigest()

    def _cookie_name(self, cookie: Cookie) -> str:
        # The prefix stops a sibling subdomain from planting one.
        return f"{'__Host-' if self._secure else ''}memhold_{cookie}"


def out_of_date() -> Forbidden:
    return Forbidden(
        "This form is out of date, or came from another site, so nothing was changed. "
        "Go back, reload the page and try again. Cookies must be on."
    )


def own_path(given: str, otherwise: str) -> str:
    """RFC 9700 §4.11: only ever a path on this server. Browsers read `//host` and `/\\host` as another site."""
    return given if re.fullmatch(r"/(?![/\\])[!-~]*", given) else otherwise


def error_page(message: str, status: int, headers: Mapping[str, str] | None = None) -> Response:
    title = _TITLES.get(status, "That did not work")
    body = environment().get_template("pages/error.html").render(title=title, message=message)
    return _protect(HTMLResponse(body, status, headers), leaves=False)


def _protect(response: Response, *, leaves: bool) -> Response:
    # Chromium holds every later redirect to `form-action`, even a client's own hop to its app.
    response.headers["Content-Security-Policy"] = _POLICY if leaves else f"{_POLICY}; form-action 'self'"
    response.headers.update(_HEADERS)
    return response
