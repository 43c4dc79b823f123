from functools import partial

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from memhold.auth.scim import tokens
from memhold.auth.scim.tokens import Provisioner
from memhold.errors import MemholdError
from memhold.server import logs
from memhold.server.limits.rates import Rates
from memhold.server.replies import retry_after
from memhold.server.runtime import Runtime

_MEDIA_TYPE = "application/scim+json"
_ERROR = "urn:ietf:params:scim:api:messages:2.0:Error"
_NO_STORE = {"Cache-Control": "no-store"}


def routes(runtime: Runtime) -> list[Route]:
    methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
    # Apart from the team's calls, so that nobody can put off their own deactivation by using those up.
    respond = partial(_respond, runtime, Rates(runtime.settings.rate_limit, per_tenant=0))
    return [Route(tokens.PATH + rest, respond, methods=methods) for rest in ("", "/{path:path}")]


async def _respond(runtime: Runtime, rates: Rates, request: Request) -> Response:
    logs.note(step="scim")
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    try:
        caller = await runtime.run(
            tokens.authenticate, runtime.services, token.strip() if scheme.lower() == "bearer" else ""
        )
        runtime.traffic.identify(caller.tenant_id)
        rates.charge_caller(caller.tenant_id, caller.tenant_id)  # a new token brings no new allowance
        return await runtime.scheduler.run(caller.tenant_id, partial(_answer, caller, request, await request.body()))
    except MemholdError as error:
        logs.note(error=error.code)
        challenge = {"WWW-Authenticate": "Bearer"} if error.status == 401 else {}
        body = {"schemas": [_ERROR], "status": str(error.status), "detail": error.message}
        return JSONResponse(body, error.status, _NO_STORE | challenge | retry_after(error), _MEDIA_TYPE)


def _answer(caller: Provisioner, request: Request, body: bytes) -> Response:
    from memhold.auth.scim import protocol

    answer = protocol.answer(caller, request.method, request.path_params.get("path", ""), request.query_params, body)
    if answer.body is None:
        return Response(status_code=answer.status, headers=_NO_STORE)
    located = {"Location": answer.location} if answer.location else {}
    return JSONResponse(answer.body, answer.status, _NO_STORE | located, _MEDIA_TYPE)
