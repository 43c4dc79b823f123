"""Checks Host and Origin, so that a web page cannot reach the server through its visitor's browser."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from memhold.errors import Forbidden, MemholdError
from memhold.local_files import LOOPBACK_HOSTS
from memhold.server.replies import error_response
from memhold.server.settings import CLIENT_ORIGINS, Settings


class WrongHost(MemholdError):
    code = "wrong_host"
    status = 421


def allowed_origins(settings: Settings) -> list[str]:
    return [settings.url, *CLIENT_ORIGINS, *settings.allowed_origins]


def _host_name(netloc: str) -> str | None:
    try:
        return None if set(netloc) & set("@/?#\\") else urlsplit(f"//{netloc}").hostname
    except ValueError:
        return None


class OriginGuard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        # Loopback names are always safe: a rebinding attack arrives under the attacker's own name.
        own = [urlsplit(url).hostname for url in (settings.url, settings.local_url)]
        self._hosts = {*filter(None, own), *LOOPBACK_HOSTS, *settings.allowed_hosts}
        self._origins = set(allowed_origins(settings))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A platform's health check arrives under a private address.
        checked = scope["type"] == "http" and scope["path"] != "/health"
        refusal = self._refusal(Headers(scope=scope)) if checked else None
        await (error_response(refusal) if refusal else self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> MemholdError | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if _host_name(host) not in self._hosts:
            return WrongHost(
                "This server does not answer under that host name. Its operator can set MEMHOLD_PUBLIC_URL, "
                "or add the name to MEMHOLD_ALLOWED_HOSTS."
            )
        if origin is not None and origin not in self._origins and origin not in (f"http://{host}", f"https://{host}"):
            return Forbidden("This Origin is not allowed. The operator can add it to MEMHOLD_ALLOWED_ORIGINS.")
        return None
