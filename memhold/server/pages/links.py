"""The page behind an invitation or a reset link."""

from starlette.responses import Response

from memhold.auth.people import links
from memhold.errors import Invalid
from memhold.schemas.sign_in import SHORTEST_PASSWORD, PasswordChoice
from memhold.server import logs
from memhold.server.pages.bounded_executor import BoundedExecutor
from memhold.server.pages.browser_request import BrowserRequest
from memhold.server.pages.sign_in import carry_on

_TEMPLATE = "pages/choose_password.html"


async def choose_password(executor: BoundedExecutor, browser: BrowserRequest) -> Response:
    services, token = browser.runtime.services, browser.request.path_params["token"]
    link = await browser.runtime.run(links.describe, services, token)
    values = dict(link) | {"shortest": SHORTEST_PASSWORD, "token": token}
    values["end_grants"] = not browser.posted or bool(browser.field("end_grants"))
    if not browser.posted:
        return browser.render(_TEMPLATE, **values)
    try:
        request = PasswordChoice.parse(browser.fields("password", "end_grants"))
    except Invalid as error:
        return browser.refuse(_TEMPLATE, Invalid(error.message.replace("`password`", "The password")), **values)
    session = await executor.run(links.redeem, services, browser.device, token, request)
    logs.note(step=link.kind, outcome="ok", tenant=link.team)
    return carry_on(browser, session, "/")
