"""Turns a page's handler into a route that checks the session, refuses forged forms and absorbs repeated ones."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memhold.errors import MemholdError
from memhold.server import logs
from memhold.server.pages.browser_request import BrowserRequest, error_page, out_of_date
from memhold.server.pages.submissions import SentForm
from memhold.server.replies import retry_after
from memhold.server.runtime import Runtime

Handler = Callable[[BrowserRequest], Awaitable[Response]]


def page(
    runtime: Runtime,
    path: str,
    handler: Handler,
    methods: Sequence[str] = ("GET",),
    *,
    public: bool = False,
    leaves: bool = False,
    signs_in: bool = False,
) -> Route:
    """`handler` gets a signed-in person unless `public`, and no forged or repeated POST. What it raises becomes an
    error page.

    `leaves` is for a form whose redirects may end at a client. `signs_in` is for one that does not act as whoever is
    signed in, and so still works after another tab has signed in.
    """

    async def answer(browser: BrowserRequest) -> Response:
        await browser.begin(public=public)
        admitted = public or browser.signed_in is not None
        if not browser.posted:
            query = "" if browser.here == "/" else "?" + urlencode({"next": browser.here})
            return await handler(browser) if admitted else browser.redirect(f"/sign-in{query}")
        if browser.has_own_origin:
            form = SentForm(browser)
            if admitted and browser.has_own_token(signs_in=signs_in):
                return await form.handle_once(partial(handler, browser))
            # Sending it the first time may have ended or replaced the session that its token was made for.
            if earlier := await form.earlier_answer():
                return earlier
        if admitted:
            raise out_of_date()
        return browser.redirect("/sign-in")

    async def respond(request: Request) -> Response:
        browser = BrowserRequest(runtime, request)
        try:
            response = await answer(browser)
        except MemholdError as error:
            logs.note(error=error.code)
            response = error_page(error.message, 403 if error.status == 401 else error.status, retry_after(error))
        return browser.finish(response, leaves=leaves)

    return Route(path, respond, methods=list(methods))
