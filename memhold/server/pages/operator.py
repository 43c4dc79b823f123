"""The operator's page, which the operator key opens. It only shows; changes are made on the command line."""

from starlette.responses import Response

from memhold import __version__
from memhold.auth.principals import Operator
from memhold.clock import iso
from memhold.errors import Unauthenticated
from memhold.server import logs
from memhold.server.monitoring.overview import overview
from memhold.server.pages.browser_request import BrowserRequest

_SIGN_IN = "pages/operator_sign_in.html"


async def show(browser: BrowserRequest) -> Response:
    runtime, query = browser.runtime, browser.request.query_params
    if not runtime.operator_sessions.is_open(browser.device, browser.operator_token):
        return browser.render(_SIGN_IN)
    name, after = query.get("name", "").strip().lower(), query.get("after", "")
    return browser.render(
        "pages/operator.html",
        state=await runtime.run_for(Operator(), overview, runtime.services, name, after),
        name=name,
        after=after,
        version=__version__,
        on_postgres=bool(runtime.settings.database_url),
        calls_waiting=runtime.scheduler.waiting,
        now=runtime.services.clock(),
        iso=iso,
    )


async def sign_in(browser: BrowserRequest) -> Response:
    try:
        browser.keep_operator(browser.runtime.operator_sessions.start(browser.device, browser.field("key").strip()))
    except Unauthenticated as error:
        logs.note(step="operator_sign_in", outcome="refused")
        return browser.refuse(_SIGN_IN, error)
    logs.note(step="operator_sign_in", outcome="ok")
    return _back_to_the_page(browser)


async def sign_out(browser: BrowserRequest) -> Response:
    browser.keep_operator("")
    return _back_to_the_page(browser)


def _back_to_the_page(browser: BrowserRequest) -> Response:
    browser.changed_nothing = True  # on the server: a repeat only has to set the cookie again
    return browser.redirect("/operator")
