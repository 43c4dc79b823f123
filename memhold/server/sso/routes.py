"""Sends a browser to its team's provider, and receives it again."""

from collections.abc import Iterator
from contextlib import contextmanager

from starlette.responses import Response
from starlette.routing import Route

from memhold.auth.sso import flows
from memhold.auth.sso.flows import Departure, Purpose
from memhold.errors import Invalid, MemholdError, NotFound
from memhold.schemas.sign_in import CurrentPassword
from memhold.schemas.sso import SsoTestResult
from memhold.server import logs
from memhold.server.pages.bounded_executor import BoundedExecutor, TenantExecutor
from memhold.server.pages.browser_request import BrowserRequest
from memhold.server.pages.route import page
from memhold.server.pages.sign_in import carry_on, destination_of, sign_in_form
from memhold.server.runtime import Runtime


def routes(runtime: Runtime) -> list[Route]:
    pages = _Pages(runtime)
    return [
        page(runtime, "/sso", pages.from_form, ("POST",), public=True, leaves=True, signs_in=True),
        page(runtime, "/sso/callback", pages.callback, public=True),
        page(runtime, "/sso/callback/{team}", pages.callback, public=True),
        page(runtime, "/sso/{team}", pages.start, public=True),
        page(runtime, "/sso/link/own", pages.link_own, ("POST",)),
        page(runtime, "/sso/link/by-token", pages.link_by_token, ("POST",), public=True, signs_in=True),
    ]


class _Pages:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._services = runtime, runtime.services
        self._calling_provider = TenantExecutor("sso", threads=16, threads_per_tenant=4)
        self._hashing = BoundedExecutor("sso-confirm", threads=1)

    async def start(self, browser: BrowserRequest) -> Response:
        team, ticket = browser.request.path_params["team"].lower(), browser.request.query_params.get("test", "")
        with _logged("sso_start"):
            purpose = await self._runtime.run(flows.to_sign_in, self._services, team, destination_of(browser), ticket)
            departure = await self._begin(browser, purpose)
        # A provider need ask nothing. So any site could otherwise put a browser into an account of its own choosing,
        # to which the person would then connect their clients.
        if browser.request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return browser.render("sso/confirm.html", url=departure.url, issuer=departure.issuer, team=team)
        return browser.redirect(departure.url)

    async def from_form(self, browser: BrowserRequest) -> Response:
        """The button on the sign-in page, where the team's name may have been typed."""
        team, destination = browser.field("team").strip().lower(), destination_of(browser)
        try:
            with _logged("sso_start"):
                purpose = await self._runtime.run(flows.to_sign_in, self._services, team, destination)
                return browser.redirect((await self._begin(browser, purpose)).url)
        except NotFound as error:
            return await sign_in_form(
                browser, destination, error=error if team else Invalid("Type your team's name first.")
            )

    async def link_own(self, browser: BrowserRequest) -> Response:
        with _logged("sso_link"):
            request = CurrentPassword.parse({"password": browser.field("password")})
            return await self._ask(
                browser, await self._hashing.run(flows.to_link_own, self._services, browser.person, request)
            )

    async def link_by_token(self, browser: BrowserRequest) -> Response:
        with _logged("sso_link"):
            token, end_grants = browser.field("token"), bool(browser.field("end_grants"))
            purpose = await self._runtime.run(flows.to_accept_link, self._services, token, end_grants)
            return await self._ask(browser, purpose)

    async def callback(self, browser: BrowserRequest) -> Response:
        query, team = browser.request.query_params, browser.request.path_params.get("team")
        with _logged("sso_callback"):
            if len(query.multi_items()) != len(query):
                raise Invalid("The provider's answer repeats a parameter. Start the sign-in again.")
            flow = await self._runtime.run(flows.resume, self._services, browser.device, query, team)
            outcome = await self._calling_provider.run(
                flow.purpose.tenant_id, flows.finish, self._services, browser.device, flow, query
            )
        if isinstance(outcome, SsoTestResult):
            return browser.render("sso/tested.html", result=outcome)
        return carry_on(browser, outcome, flow.purpose.destination)

    async def _begin(self, browser: BrowserRequest, purpose: Purpose) -> Departure:
        return await self._calling_provider.run(purpose.tenant_id, flows.begin, self._services, browser.device, purpose)

    async def _ask(self, browser: BrowserRequest, purpose: Purpose) -> Response:
        """Linking lets the provider open the account, so the person sees which provider it is before they go there."""
        departure = await self._begin(browser, purpose)
        return browser.render("sso/leaving.html", url=departure.url, issuer=departure.issuer)


@contextmanager
def _logged(step: str) -> Iterator[None]:
    logs.note(step=step, outcome="ok")
    try:
        yield
    except MemholdError as error:
        # Refusals of a person name their address, and are in the audit log.
        logs.note(outcome="refused", **({"reason": error.message[:200]} if error.status in (401, 503) else {}))
        raise
