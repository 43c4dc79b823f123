"""Serves the console's pages: each on a worker thread, with its confirmation, its refusal and its notice."""

from contextlib import suppress
from functools import partial

from starlette.responses import Response
from starlette.routing import Route

from memhold.errors import MemholdError
from memhold.server.console import notices
from memhold.server.console.desk import Desk, Page, Unconfirmed
from memhold.server.console.sections import PAGES
from memhold.server.pages.visit import Visit, page
from memhold.server.replies import as_refusal
from memhold.server.runtime import Runtime


def routes(runtime: Runtime) -> list[Route]:
    return [page(runtime, one.path, partial(_serve, one), [one.method]) for one in PAGES]


async def _serve(one: Page, visit: Visit) -> Response:
    desk = Desk(visit)
    response = await visit.runtime.run_for(visit.person, _answer, one, desk)
    if desk.session_ended:
        await visit.renew_session()
    if desk.notice:
        notices.attach(visit, response, desk.notice)
    return response


def _answer(one: Page, desk: Desk) -> Response:
    try:
        return one.handler(desk)
    except Unconfirmed as question:
        fields = {name: value for name, value in desk.form.items() if name != "csrf"}
        return desk.show("confirm", action=desk.visit.here, fields=fields, back=desk.back("/"), **question.values)
    except Exception as error:
        refusal = desk.error = as_refusal(error)
    if one.again:
        with suppress(MemholdError):
            return one.again(desk)
    return desk.show("error", status_code=refusal.status, back=desk.back(""))
