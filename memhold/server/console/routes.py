"""Serves the console's pages: each on a worker thread, with its confirmation, its refusal and its notice."""

from contextlib import suppress
from functools import partial

from starlette.responses import Response
from starlette.routing import Route

from memhold.errors import MemholdError
from memhold.server.console import notices, suggestions
from memhold.server.console.page_context import Page, PageContext, Unconfirmed
from memhold.server.console.sections import PAGES
from memhold.server.pages.browser_request import BrowserRequest
from memhold.server.pages.route import page
from memhold.server.replies import as_refusal
from memhold.server.runtime import Runtime


def routes(runtime: Runtime) -> list[Route]:
    return [page(runtime, one.path, partial(_serve, one), [one.method]) for one in PAGES]


async def _serve(one: Page, browser: BrowserRequest) -> Response:
    context = PageContext(browser)
    response = await browser.runtime.run_for(browser.person, _answer, one, context)
    if context.session_ended:
        await browser.renew_session()
    if context.notice:
        notices.attach(browser, response, context.notice)
    return response


def _answer(one: Page, context: PageContext) -> Response:
    given = context.form if context.browser.posted else context.query
    typed = f"{given.get('namespace', '')} {given.get('namespaces', '')}"
    try:
        context.suggestion = suggestions.for_namespaces(context.services, context.person, typed)
        return one.handler(context)
    except Unconfirmed as question:
        context.browser.changed_nothing = True
        fields = {name: value for name, value in context.form.items() if name != "csrf"}
        return context.show(
            "confirm", action=context.browser.here, fields=fields, back=context.back("/"), **question.values
        )
    except Exception as error:
        refusal = context.error = as_refusal(error)
    if one.again:
        with suppress(MemholdError):
            return one.again(context)
    return context.show("error", status_code=refusal.status, back=context.back(""))
