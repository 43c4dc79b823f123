"""Lets clients that run in a browser reach the routes meant for clients, and never a page (RFC 9700 §2.6)."""

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from memhold.server.middleware.origin_guard import allowed_origins
from memhold.server.settings import Settings

_FOR_CLIENTS = ("/mcp", "/api/", "/health", "/.well-known/", "/token", "/register", "/revoke", "/device_authorization")


class ClientCors:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._with_cors = CORSMiddleware(
            app,
            allow_origins=allowed_origins(settings),
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],
            expose_headers=["WWW-Authenticate"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._with_cors if scope.get("path", "").startswith(_FOR_CLIENTS) else self._app)(scope, receive, send)
