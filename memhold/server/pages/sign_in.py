"""Signing in and out."""

from typing import Any
from urllib.parse import urlencode

from starlette.responses import Response

from memhold.auth.people import sessions, sign_in
from memhold.auth.people.sessions import Session
from memhold.errors import Invalid, MemholdError, RateLimited, Unauthenticated
from memhold.schemas.sign_in import OneTimeCode, SignIn
from memhold.server import logs
from memhold.server.pages.bounded_executor import BoundedExecutor
from memhold.server.pages.browser_request import BrowserRequest, own_path


async def sign_in_form(
    browser: BrowserRequest, destination: str, *, client: str | None = None, error: MemholdError | None = None
) -> Response:
    """`client` names who is asking, for a sign-in on the way to consent."""
    values: dict[str, Any] = {
        **dict(await browser.runtime.run(sign_in.options, browser.runtime.services)),
        "team": browser.field("team") or browser.request.query_params.get("team", ""),
        "username": browser.field("username"),
        "next": destination,
        "client": client,
    }
    template = "pages/sign_in.html"
    return browser.refuse(template, error, **values) if error else browser.render(template, **values)


async def password_step(executor: BoundedExecutor, browser: BrowserRequest) -> Response:
    destination = destination_of(browser)
    if not browser.posted:
        return browser.redirect(destination) if browser.signed_in else await sign_in_form(browser, destination)
    try:
        request = SignIn.parse(browser.fields("team", "username", "password"))
        if _is_signed_in_as(browser, request):  # in another tab, whose forms a new session would put out of date
            return browser.redirect(destination)
        session = await executor.run(sign_in.with_password, browser.runtime.services, browser.device, request)
    except MemholdError as error:
        logs.note(step="sign_in", outcome="throttled" if isinstance(error, RateLimited) else "refused")
        return await sign_in_form(browser, destination, error=error)
    logs.note(step="sign_in", outcome="ok" if session.complete else "code_needed")
    return carry_on(browser, session, destination)


def _is_signed_in_as(browser: BrowserRequest, request: SignIn) -> bool:
    person = browser.signed_in
    if person is None or person.user is None:
        return False
    return person.user.name == request.username and request.team in ("", person.tenant.name)


async def code_step(browser: BrowserRequest) -> Response:
    destination, template = destination_of(browser), "pages/code.html"
    if browser.signed_in:  # another tab has given the code
        return browser.redirect(destination)
    if not browser.posted:
        return browser.render(template, next=destination)
    try:
        request, services = OneTimeCode.parse(browser.fields("code")), browser.runtime.services
        session = await browser.runtime.run(sign_in.with_code, services, browser.device, browser.session_token, request)
    except Unauthenticated as error:
        logs.note(step="second_step", outcome="expired")
        return await sign_in_form(browser, destination, error=error)
    except (Invalid, RateLimited) as error:
        logs.note(step="second_step", outcome="throttled" if isinstance(error, RateLimited) else "refused")
        return browser.refuse(template, error, next=destination)
    logs.note(step="second_step", outcome="ok")
    return carry_on(browser, session, destination)


async def sign_out(executor: BoundedExecutor, browser: BrowserRequest) -> Response:
    await executor.run(sessions.end, browser.runtime.services, browser.session_token)
    browser.keep(None)
    destination = destination_of(browser)
    return browser.redirect("/sign-in" + ("" if destination == "/" else "?" + urlencode({"next": destination})))


def carry_on(browser: BrowserRequest, session: Session, destination: str) -> Response:
    browser.keep(session)
    return browser.redirect(destination if session.complete else "/sign-in/code?" + urlencode({"next": destination}))


def destination_of(browser: BrowserRequest) -> str:
    return own_path(browser.field("next") or browser.request.query_params.get("next", ""), "/")
