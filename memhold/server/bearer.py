"""Requires a bearer token (RFC 6750) in front of a route."""

from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memhold.auth.principals import Actor, Principal
from memhold.errors import Forbidden, MemholdError, Unauthenticated
from memhold.server import logs
from memhold.server.issuer import issuer_of
from memhold.server.replies import error_response
from memhold.server.runtime import Runtime
from memhold.tracing import stage


class RequireBearer:
    """An ASGI app. `respond` is called only with an actor, and what it refuses becomes a JSON error."""

    def __init__(self, runtime: Runtime, respond: Callable[[Request, Actor], Awaitable[ASGIApp]]) -> None:
        self._runtime = runtime
        self._respond = respond
        self._issuer = issuer_of(runtime.settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            actor = await self._authenticate(request)
            await self._runtime.admit(actor)
            if request.method not in ("GET", "DELETE"):
                with stage("read body"):
                    receive = _replaying(await request.body(), receive)
                # A caller can hold its body back until after its access has ended.
                actor = await self._authenticate(request)
            response = await self._respond(request, actor)
        except Unauthenticated as error:
            logs.note(step="challenge", reason=error.message)
            challenge = self._issuer.challenge(token_refused="authorization" in request.headers)
            response = error_response(error, {"WWW-Authenticate": challenge})
        except MemholdError as error:
            response = error_response(error)
        await response(scope, receive, send)

    async def _authenticate(self, request: Request) -> Actor:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise Unauthenticated("No credential. Sign in, or send the header `Authorization: Bearer KEY`.")
        with stage("authenticate"):
            actor = await self._runtime.run(self._runtime.authenticator.authenticate, token.strip(), self._issuer)
        logs.note(agent=actor.author.name)
        if isinstance(actor, Principal):
            logs.note(tenant=actor.tenant.name, credential=actor.credential and actor.credential.id)
        return actor


def _replaying(body: bytes, receive: Receive) -> Receive:
    """A `receive` that gives the body again, for the next reader of the request."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def require_principal(actor: Actor) -> Principal:
    if not isinstance(actor, Principal):
        raise Forbidden(
            "The operator key manages the server, and reaches no memories. "
            "Use an agent's key: memhold key create AGENT --tenant TENANT"
        )
    return actor
