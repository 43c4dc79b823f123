"""Wires the routes and middleware into one application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from memhold.schemas.errors import ErrorReply
from memhold.server import health
from memhold.server.deferred_routes import DeferredRoutes
from memhold.server.mcp.endpoint import McpEndpoint
from memhold.server.metrics_route import routes as monitoring_routes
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
        routes=[*mcp.routes(), *health.routes(runtime), *monitoring_routes(runtime)],
        middleware=[
            Middleware(RequestLog, runtime.metrics),
            *_tracing(runtime),
            Middleware(Forwarded, runtime.settings.trusted_proxies),
            Middleware(Admission, runtime.traffic),
            Middleware(OriginGuard, runtime.settings),
            Middleware(ClientCors, runtime.settings),
        ],
        exception_handlers={HTTPException: _no_such_route},
        lifespan=lifespan,
    )
    app.router.redirect_slashes = False
    app.router.default = DeferredRoutes(partial(_other_routes, runtime))
    return app


def _other_routes(runtime: Runtime) -> list[Route]:
    """A machine that wakes for an MCP call need not wait for these."""
    from memhold.server.api.routes import routes as api_routes
    from memhold.server.console.routes import routes as console_routes
    from memhold.server.light_client.routes import routes as client_routes
    from memhold.server.oauth.routes import routes as oauth_routes
    from memhold.server.pages.routes import routes as page_routes
    from memhold.server.scim.routes import routes as scim_routes
    from memhold.server.sso.routes import routes as sso_routes

    parts = (api_routes, client_routes, console_routes, oauth_routes, page_routes, scim_routes, sso_routes)
    return [route for routes in parts for route in routes(runtime)]


def _tracing(runtime: Runtime) -> list[Middleware]:
    if runtime.tracer_provider is None:
        return []
    from memhold.server.middleware.request_trace import RequestTrace  # needs the `otel` extra

    return [Middleware(RequestTrace, runtime.tracer_provider)]


async def _no_such_route(request: Request, error: Exception) -> Response:
    status, headers = (error.status_code, error.headers) if isinstance(error, HTTPException) else (500, None)
    message = {
        404: "There is nothing at this path. MCP is at /mcp.",
        405: "This path does not take that method.",
    }.get(status, "The request could not be read.")
    if "text/html" in request.headers.get("accept", ""):
        return error_page(message, status, headers)
    return JSONResponse(ErrorReply(error="invalid", message=message).as_json(), status, headers)
