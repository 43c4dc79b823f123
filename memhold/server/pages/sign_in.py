"""Signing in and out."""

from typing import Any
from urllib.parse import urlencode

from starlette.responses import Response

from memhold.auth.people import sessions, sign_in, totp
from memhold.auth.people.sessions import Session
from memhold.errors import Invalid, MemholdError, RateLimited, Unauthenticated
from memhold.server import logs
from memhold.server.pages.visit import Visit, own_path
from memhold.server.pages.waiting_room import WaitingRoom


async def sign_in_form(
    visit: Visit, destination: str, *, client: str | None = None, error: MemholdError | None = None
) -> Response:
    """`client` names who is asking, for a sign-in on the way to consent."""
    values: dict[str, Any] = {
        "ask_team": not await visit.runtime.run(sign_in.sole_team, visit.runtime.services),
        "team": visit.field("team") or visit.request.query_params.get("team", ""),
        "username": visit.field("username"),
        "next": destination,
        "client": client,
    }
    template = "pages/sign_in.html"
    return visit.refuse(template, error, **values) if error else visit.render(template, **values)


async def password_step(room: WaitingRoom, visit: Visit) -> Response:
    destination = _destination(visit)
    if not visit.posted:
        return visit.redirect(destination) if visit.signed_in else await sign_in_form(visit, destination)
    try:
        request = sign_in.SignIn.parse(visit.fields("team", "username", "password"))
        session = await room.run(sign_in.with_password, visit.runtime.services, visit.browser, request)
    except MemholdError as error:
        logs.note(step="sign_in", outcome="throttled" if isinstance(error, RateLimited) else "refused")
        return await sign_in_form(visit, destination, error=error)
    logs.note(step="sign_in", outcome="ok" if session.complete else "code_needed")
    return carry_on(visit, session, destination)


async def code_step(visit: Visit) -> Response:
    destination, template = _destination(visit), "pages/code.html"
    if not visit.posted:
        return visit.render(template, next=destination)
    try:
        request, services = totp.Code.parse(visit.fields("code")), visit.runtime.services
        session = await visit.runtime.run(sign_in.with_code, services, visit.browser, visit.session_token, request)
    except Unauthenticated as error:
        logs.note(step="second_step", outcome="expired")
        return await sign_in_form(visit, destination, error=error)
    except (Invalid, RateLimited) as error:
        logs.note(step="second_step", outcome="throttled" if isinstance(error, RateLimited) else "refused")
        return visit.refuse(template, error, next=destination)
    logs.note(step="second_step", outcome="ok")
    return carry_on(visit, session, destination)


async def sign_out(room: WaitingRoom, visit: Visit) -> Response:
    await room.run(sessions.end, visit.runtime.services, visit.session_token)
    visit.keep(None)
    destination = _destination(visit)
    return visit.redirect("/sign-in" + ("" if destination == "/" else "?" + urlencode({"next": destination})))


def carry_on(visit: Visit, session: Session, destination: str) -> Response:
    visit.keep(session)
    return visit.redirect(destination if session.complete else "/sign-in/code?" + urlencode({"next": destination}))


def _destination(visit: Visit) -> str:
    return own_path(visit.field("next") or visit.request.query_params.get("next", ""), "/")
