"""The pages on which a person lets a client in."""

from dataclasses import dataclass
from typing import Any

from starlette.responses import Response

from memhold.auth.oauth import clients, consent, device_flow, redirects, scopes
from memhold.auth.oauth.clients import Client
from memhold.auth.oauth.provider import NotAsking, Provider
from memhold.errors import Conflict, Invalid, MemholdError, NotFound, QuotaExceeded, RateLimited
from memhold.schemas.sign_in import ConsentChoice
from memhold.server import logs
from memhold.server.pages.bounded_executor import BoundedExecutor
from memhold.server.pages.browser_request import BrowserRequest
from memhold.server.pages.sign_in import sign_in_form

NEW_AGENT = "+new"
_CORRECTABLE = (Invalid, Conflict, QuotaExceeded)


@dataclass(frozen=True)
class ConsentPages:
    provider: Provider
    executor: BoundedExecutor
    fetching_executor: BoundedExecutor

    async def authorize(self, browser: BrowserRequest) -> Response:
        """The request stays in the query from start to finish, so any node can take any step."""
        logs.note(step="consent" if browser.posted else "authorize")
        query = browser.request.query_params
        client_id, parameters = query.get("client_id", ""), query.multi_items()
        executor = self.fetching_executor if "/" in client_id and client_id not in clients.BUILT_IN else self.executor
        try:
            asking = await executor.run(self.provider.review, parameters)
        except NotAsking as error:
            logs.note(**error.facts)
            if error.location and error.safe:
                return browser.redirect(error.location)
            back = error.location and {"url": error.location, "host": redirects.destination(error.location)}
            return browser.render("oauth/refused.html", 400, message=error.message, back=back)
        logs.note(client=asking.client.id, client_name=asking.client.name)
        if browser.signed_in is None:
            logs.note(outcome="sign_in_shown")
            return await sign_in_form(browser, browser.here, client=asking.client.name)
        target = {"host": redirects.destination(asking.redirect_uri), "local": redirects.is_local(asking.redirect_uri)}
        if not browser.posted:
            return await self._ask(browser, asking.client, asking.scope, target=target)
        try:
            reply = await self.executor.run(self.provider.decide, browser.person, parameters, _choice(browser))
        except _CORRECTABLE as error:
            return await self._ask(browser, asking.client, asking.scope, error, target=target)
        logs.note(**reply.facts)
        return browser.redirect(reply.headers["Location"])

    async def device(self, browser: BrowserRequest) -> Response:
        logs.note(step="consent" if browser.posted else "device")
        context, user_code = self.provider.context, browser.request.query_params.get("user_code", "")
        if not user_code:
            return browser.render("oauth/device.html", user_code="")
        try:
            client, waiting = await self.executor.run(device_flow.look_up, context, browser.person, user_code)
        except (NotFound, RateLimited) as error:
            logs.note(outcome=error.code)
            return browser.refuse("oauth/device.html", error, user_code=user_code)
        logs.note(client=client.id, client_name=client.name)
        device = {"code": user_code.upper(), "address": waiting.address}
        if not browser.posted:
            return await self._ask(browser, client, waiting.scope, device=device)
        try:
            choice = _choice(browser)
            await self.executor.run(device_flow.decide, context, browser.person, waiting, choice)
        except _CORRECTABLE as error:
            return await self._ask(browser, client, waiting.scope, error, device=device)
        logs.note(outcome="ok" if choice else "access_denied")
        return browser.render("oauth/decided.html", approved=choice is not None, client=client)

    async def _ask(
        self, browser: BrowserRequest, client: Client, scope: str, error: MemholdError | None = None, **about: Any
    ) -> Response:
        logs.note(outcome="consent_shown")
        options = await self.executor.run(consent.options, self.provider.context, browser.person, client.name)
        values: dict[str, Any] = {
            "target": None,
            "device": None,
            **about,
            **dict(options),
            "client": client,
            "is_ours": client.id == clients.COMMAND_LINE,
            "may_write": scopes.WRITE in scope.split(),
            "may_manage": scopes.MANAGE in scope.split(),
            "new_agent": NEW_AGENT,
            "here": browser.here,
            "form": browser.form,
        }
        template = "oauth/consent.html"
        return browser.refuse(template, error, **values) if error else browser.render(template, **values)


def _choice(browser: BrowserRequest) -> ConsentChoice | None:
    if browser.field("decision") != "approve":
        return None
    agent = browser.field("new_agent") if browser.field("agent") == NEW_AGENT else browser.field("agent")
    chosen = None
    if browser.field("reach") == "some":
        chosen = [*browser.form.getlist("namespaces"), *browser.field("other_namespaces").replace(",", " ").split()]
        if not chosen:
            raise Invalid("Choose at least one namespace, or let it reach all of them.")
    return ConsentChoice.parse(
        {
            "agent": agent.strip().lower() or None,
            "read_only": browser.field("access") == "read",
            "namespaces": chosen,
            "manage": browser.field("manage") != "no",
        }
    )
