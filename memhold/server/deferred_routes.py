"""Routes whose modules are imported by the first request for one of them."""

import asyncio
from collections.abc import Callable

from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send


class DeferredRoutes:
    """An ASGI app. `load` runs once, off the event loop, and again only if it failed."""

    def __init__(self, load: Callable[[], list[Route]]) -> None:
        self._load = load
        self._loading = asyncio.Lock()
        self._router: Router | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._loading:
            if self._router is None:
                self._router = Router(await asyncio.to_thread(self._load), redirect_slashes=False)
        await self._router(scope, receive, send)
