"""The page behind an invitation or a reset link."""

from starlette.responses import Response

from memhold.auth.people import links, passwords
from memhold.errors import Invalid
from memhold.server import logs
from memhold.server.pages.sign_in import carry_on
from memhold.server.pages.visit import Visit
from memhold.server.pages.waiting_room import WaitingRoom

_TEMPLATE = "pages/choose_password.html"


async def choose_password(room: WaitingRoom, visit: Visit) -> Response:
    services, token = visit.runtime.services, visit.request.path_params["token"]
    values = await visit.runtime.run(links.describe, services, token) | {"shortest": passwords.SHORTEST}
    if not visit.posted:
        return visit.render(_TEMPLATE, **values)
    try:
        request = links.Choice.parse(visit.fields("password", "end_grants"))
    except Invalid as error:
        return visit.refuse(_TEMPLATE, Invalid(error.message.replace("`password`", "The password")), **values)
    session = await room.run(links.redeem, services, visit.browser, token, request)
    logs.note(step=values["kind"], outcome="ok", tenant=values["team"])
    return carry_on(visit, session, "/")
