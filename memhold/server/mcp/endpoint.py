"""The `/mcp` route. The SDK takes about a second to import, so it loads while the server already answers."""

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import Request
from starlette.routing import Route
from starlette.types import ASGIApp

from memhold.auth.principals import Actor
from memhold.server.bearer import RequireBearer, require_principal
from memhold.server.runtime import Runtime


class McpEndpoint:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._transport: asyncio.Future[ASGIApp]

    def routes(self) -> list[Route]:
        # Both spellings answer directly: clients drop the Authorization header on a redirect.
        return [Route(path, RequireBearer(self._runtime, self._respond)) for path in ("/mcp", "/mcp/")]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._transport = asyncio.get_running_loop().create_future()
        stopping = asyncio.Event()
        serving = asyncio.create_task(self._serve(stopping))
        try:
            yield
        finally:
            stopping.set()
            await serving

    async def _serve(self, stopping: asyncio.Event) -> None:
        try:
            await asyncio.to_thread(self._runtime.services.search.embedder.await_imports)
            handlers = await asyncio.to_thread(importlib.import_module, "memhold.server.mcp.handlers")
            manager = handlers.session_manager(self._runtime)
        except Exception as error:
            self._transport.set_exception(error)
            raise
        async with manager.run():
            self._transport.set_result(manager.handle_request)
            await stopping.wait()

    async def _respond(self, request: Request, actor: Actor) -> ASGIApp:
        request.scope["principal"] = require_principal(actor)
        return await asyncio.shield(self._transport)
