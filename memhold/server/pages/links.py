"""The page behind an invitation or a reset link."""

from starlette.responses import Response

from memhold.auth.people import links, passwords
from memhold.errors import Invalid
from memhold.server import logs
from memhold.server.pages.bounded_executor import BoundedExecutor
from memhold.server.pages.browser_request import BrowserRequest
from memhold.server.pages.sign_in import carry_on

_TEMPLATE = "pages/choose_password.html"


async def choose_password(room: BoundedExecutor, browser: BrowserRequest) -> Response:
    services, token = browser.runtime.services, browser.request.path_params["token"]
    values = await browser.runtime.run(links.describe, services, token) | {"shortest": passwords.SHORTEST}
    if not browser.posted:
        return browser.render(_TEMPLATE, **values)
    try:
        request = links.Choice.parse(browser.fields("password", "end_grants"))
    except Invalid as error:
        return browser.refuse(_TEMPLATE, Invalid(error.message.replace("`password`", "The password")), **values)
    session = await room.run(links.redeem, services, browser.device, token, request)
    logs.note(step=values["kind"], outcome="ok", tenant=values["team"])
    return carry_on(browser, session, "/")
