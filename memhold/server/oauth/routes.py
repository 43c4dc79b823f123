import asyncio
import importlib
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memhold.server.oauth import discovery
from memhold.server.pages.browser_request import BrowserRequest
from memhold.server.pages.route import page
from memhold.server.runtime import Runtime

if TYPE_CHECKING:
    from memhold.server.oauth.endpoints import Endpoints


def routes(runtime: Runtime) -> list[Route]:
    loaded: list[Endpoints] = []

    async def endpoints() -> "Endpoints":
        if not loaded:
            module = await asyncio.to_thread(importlib.import_module, "memhold.server.oauth.endpoints")
            loaded[:] = loaded or [module.Endpoints(runtime)]
        return loaded[0]

    def for_clients(name: str) -> Route:
        async def respond(request: Request) -> Response:
            return await (await endpoints()).answer(name, request)

        return Route(f"/{name}", respond, methods=["POST"])

    async def authorize(browser: BrowserRequest) -> Response:
        return await (await endpoints()).consent.authorize(browser)

    async def device(browser: BrowserRequest) -> Response:
        return await (await endpoints()).consent.device(browser)

    return [
        *discovery.routes(runtime),
        *map(for_clients, ("token", "register", "revoke", "device_authorization")),
        page(runtime, "/authorize", authorize, ("GET", "POST"), public=True, leaves=True),
        page(runtime, "/device", device, ("GET", "POST")),
    ]
