"""The well-known documents."""

from collections.abc import Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from memhold.auth.oauth import signing
from memhold.server import logs
from memhold.server.issuer import issuer_of
from memhold.server.runtime import Runtime


def routes(runtime: Runtime) -> list[Route]:
    issuer = issuer_of(runtime.settings)

    def both_spellings(name: str, step: str, document: Callable[[], dict[str, Any]]) -> list[Route]:
        async def respond(request: Request) -> JSONResponse:
            logs.note(step=step, outcome="ok")
            return JSONResponse(document(), headers={"Cache-Control": "max-age=300"})

        return [Route(f"/.well-known/{name}{suffix}", respond) for suffix in ("", "/mcp")]

    async def jwks(request: Request) -> JSONResponse:
        keys = await runtime.run(signing.jwks, runtime.services, issuer)
        return JSONResponse(keys, headers={"Cache-Control": "no-cache"})

    return [
        *both_spellings("oauth-protected-resource", "resource_metadata", issuer.resource_metadata),
        *both_spellings("oauth-authorization-server", "issuer_metadata", issuer.metadata),
        Route("/.well-known/jwks.json", jwks),
    ]
