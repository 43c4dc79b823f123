"""What a page of the console works with: the request's values, the use cases, and the ways to answer."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any, Literal, TypeVar, get_type_hints
from urllib.parse import urlencode

from starlette.responses import Response

from memhold.auth.manage.transaction import viewing
from memhold.auth.principals import Principal
from memhold.errors import MemholdError, Unavailable
from memhold.memory.core.services import Services
from memhold.memory.team import inbox
from memhold.periods import zone
from memhold.schemas.base import Arguments
from memhold.schemas.inbox import InboxCounts
from memhold.server.console import notices
from memhold.server.console.display import excerpts, markdown, wording
from memhold.server.console.notices import Notice
from memhold.server.pages.browser_request import BrowserRequest, own_path

A = TypeVar("A", bound=Arguments)
T = TypeVar("T")
UseCase = Callable[[Services, Principal, A], T]

_DISPLAY = {
    "markdown": markdown.rendered,
    "excerpt": excerpts.excerpt,
    "counted": wording.counted,
    "size": wording.size,
    "say": wording.message,
    "most_counted": inbox.COUNTED,
}


class Unconfirmed(Exception):
    """Stops a change that cannot be undone. The person is asked, and the form comes again with their answer."""

    def __init__(self, question: str, consequence: str, button: str) -> None:
        self.values: dict[str, object] = {"question": question, "consequence": consequence, "button": button}


class PageContext:
    """Used on a worker thread, since use cases block."""

    def __init__(self, browser: BrowserRequest) -> None:
        self.browser = browser
        self.person = browser.person
        self.services = browser.runtime.services
        self.path: dict[str, str] = browser.request.path_params
        self.query = {name: value for name, value in browser.request.query_params.items() if value}
        # Browsers send every line break as CRLF.
        self.form = {name: browser.field(name).replace("\r\n", "\n") for name in browser.form}
        self.error: MemholdError | None = None
        self.notice: Notice | None = None
        self.session_ended = False
        self.suggestion: str | None = None  # about a namespace that was typed

    def call(self, use_case: UseCase[A, T], /, **arguments: object) -> T:
        return self.call_as(self.person, use_case, **arguments)

    def call_as(self, principal: Principal, use_case: UseCase[A, T], /, **arguments: object) -> T:
        """`arguments` are a form's or a query's text. The use case's request model checks and converts them."""
        request: A = _request_type(use_case).parse(arguments)
        return use_case(self.services, principal, request)

    def filled(self, *names: str) -> dict[str, str]:
        """Those of the form's fields that are not empty."""
        return {name: self.form[name] for name in names if self.form.get(name)}

    def queried(self, *names: str) -> dict[str, str]:
        return {name: self.query[name] for name in names if name in self.query}

    def confirm(self, question: str, consequence: str, button: str) -> None:
        if self.form.get("confirmed") != "yes":
            raise Unconfirmed(question, consequence, button)

    def back(self, otherwise: str) -> str:
        """The page that the form was on."""
        return own_path(self.form.get("back", ""), otherwise)

    def done(self, location: str, text: str, warnings: Sequence[str] = (), undo: str | None = None) -> Response:
        self.notice = Notice(text, [*filter(None, [self.suggestion]), *warnings], undo)
        return self.browser.redirect(location)

    def show(self, template: str, /, **values: object) -> Response:
        browser, waiting = self.browser, InboxCounts()
        with suppress(Unavailable):  # the account and error pages need no vault
            waiting = self.call(inbox.waiting)
        usual = {
            "time": wording.Calendar(self.services.clock(), zone(self.person.tenant.policy.time_zone)),
            "here": self.back("") if browser.posted else browser.here,
            "query": self.query,
            "typed": self.form if self.error else {},
            "notice": notices.received(browser),
            "waiting": waiting,
            "address": address,
        }
        everything: dict[str, Any] = _DISPLAY | usual | values
        if self.error:
            response = browser.refuse(f"console/{template}.html", self._with_suggestion(self.error), **everything)
        else:
            everything.setdefault("error", self.suggestion)
            response = browser.render(f"console/{template}.html", **everything)
        notices.clear(browser, response)
        return response

    def _with_suggestion(self, error: MemholdError) -> MemholdError:
        if self.suggestion and self.suggestion not in error.message:
            error.message = f"{error.message} {self.suggestion}"
        return error


Handler = Callable[[PageContext], Response]


@dataclass(frozen=True)
class Page:
    """When a form is refused, `again` shows the page that it was on, with the reason and all that was typed."""

    method: Literal["GET", "POST"]
    path: str
    handler: Handler
    again: Handler | None = None


def admins_only(handler: Handler) -> Handler:
    """Each use case checks for itself. This spares a member a page of which nothing would work."""

    @wraps(handler)
    def checked(context: PageContext) -> Response:
        with viewing(context.services, context.person, None) as scope:
            scope.require_admin("manage the team")
        return handler(context)

    return checked


def address(path: str, /, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value})
    return f"{path}?{query}" if query else path


@cache
def _request_type(use_case: Callable[..., object]) -> Any:
    return get_type_hints(use_case)["request"]
