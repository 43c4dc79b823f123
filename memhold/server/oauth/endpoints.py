"""The endpoints that clients post to."""

from urllib.parse import parse_qsl

from starlette.requests import Request
from starlette.responses import JSONResponse

from memhold.auth.oauth.exchange import Reply
from memhold.auth.oauth.issuer import GRANT_TYPES
from memhold.auth.oauth.provider import Provider
from memhold.errors import Invalid, MemholdError, TooLarge
from memhold.server import logs
from memhold.server.issuer import issuer_of
from memhold.server.oauth.consent import ConsentPages
from memhold.server.pages.bounded_executor import BoundedExecutor
from memhold.server.runtime import Runtime

BODY_BYTES = 32 * 1024
_NO_STORE = {"Cache-Control": "no-store", "Pragma": "no-cache"}


class Endpoints:
    def __init__(self, runtime: Runtime) -> None:
        self._provider = provider = Provider(runtime.services, issuer_of(runtime.settings))
        self._forms = {
            "token": provider.token,
            "revoke": provider.revoke,
            "device_authorization": provider.authorize_device,
        }
        self._executor = BoundedExecutor("oauth", threads=4)
        # Apart, so that a slow host of a stranger's choosing holds up no one's refresh.
        self._fetching_executor = BoundedExecutor("oauth-fetch", threads=4)
        self.consent = ConsentPages(provider, self._executor, self._fetching_executor)

    async def answer(self, name: str, request: Request) -> JSONResponse:
        logs.note(step=name)
        try:
            reply = await self._reply(name, request, await _body(request))
        except MemholdError as error:
            reply = _as_oauth(error)
        logs.note(**reply.facts)
        return JSONResponse(reply.body, reply.status, reply.headers | _NO_STORE)

    async def _reply(self, name: str, request: Request, body: bytes) -> Reply:
        if name == "register":
            return await self._executor.run(self._provider.register, body)
        if request.headers.get("content-type", "").startswith(("application/json", "multipart/")):
            raise Invalid("Send the parameters as application/x-www-form-urlencoded.")
        parameters = parse_qsl(body.decode(errors="replace"))
        given = dict(parameters)
        if given.get("grant_type") in GRANT_TYPES:
            logs.note(grant_type=given["grant_type"])
        may_fetch = (
            "client_assertion" in given
            or "assertion" in given
            or (name == "device_authorization" and "/" in given.get("client_id", ""))
        )
        executor, address = (
            self._fetching_executor if may_fetch else self._executor,
            request.client.host if request.client else "",
        )
        return await executor.run(self._forms[name], parameters, request.headers.get("authorization", ""), address)


async def _body(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > BODY_BYTES:
            raise TooLarge(f"The request is too large: the limit here is {BODY_BYTES // 1024} kB.")
    return body


def _as_oauth(error: MemholdError) -> Reply:
    """Whatever may pass is `temporarily_unavailable`, on which a client keeps its tokens."""
    lasting = error.status in (400, 413)
    code = "invalid_request" if lasting else "temporarily_unavailable"
    headers = {} if lasting else {"Retry-After": str(error.facts.get("retry_after", 5))}
    body = {"error": code, "error_description": error.message}
    return Reply(error.status if lasting else 503, body, headers, {"outcome": code, "error": error.code})
