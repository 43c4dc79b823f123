"""Wires the routes and middleware into one application."""

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute

from memhold.server import health
from memhold.server.mcp.endpoint import McpEndpoint
from memhold.server.middleware.admission import Admission
from memhold.server.middleware.cors import ClientCors
from memhold.server.middleware.forwarded import Forwarded
from memhold.server.middleware.origin_guard import OriginGuard
from memhold.server.middleware.request_log import RequestLog
from memhold.server.pages.browser_request import error_page
from memhold.server.runtime import Runtime


def create_app(runtime: Runtime) -> Starlette:
    """The app starts the runtime, and closes it at shutdown."""
    mcp = McpEndpoint(runtime)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        runtime.start()
        try:
            async with mcp.running():
                yield
        finally:
            await asyncio.to_thread(runtime.close)

    app = Starlette(
        routes=[*mcp.routes(), *health.routes(runtime), *_package_routes(runtime)],
        middleware=[
            Middleware(RequestLog, runtime.metrics),
            Middleware(Forwarded, runtime.settings.trusted_proxies),
            Middleware(Admission, runtime.traffic),
            Middleware(OriginGuard, runtime.settings),
            Middleware(ClientCors, runtime.settings),
        ],
        exception_handlers={HTTPException: _no_such_route},
        lifespan=lifespan,
    )
    app.router.redirect_slashes = False
    return app


def _package_routes(runtime: Runtime) -> list[BaseRoute]:
    """`routes(runtime)` of each package here that has a `routes` module."""
    packages = sorted(path.parent.name for path in Path(__file__).parent.glob("*/routes.py"))
    modules = [importlib.import_module(f"memhold.server.{package}.routes") for package in packages]
    return [route for module in modules for route in module.routes(runtime)]


async def _no_such_route(request: Request, error: Exception) -> Response:
    status, headers = (error.status_code, error.headers) if isinstance(error, HTTPException) else (500, None)
    message = {
        404: "There is nothing at this path. MCP is at /mcp.",
        405: "This path does not take that method.",
    }.get(status, "The request could not be read.")
    if "text/html" in request.headers.get("accept", ""):
        return error_page(message, status, headers)
    return JSONResponse({"error": "invalid", "message": message}, status, headers)
