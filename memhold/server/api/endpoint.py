"""What a route of the API is made of, and how a request becomes a call of its use case."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, get_type_hints

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from memhold.auth.principals import Actor, Principal
from memhold.errors import Forbidden, Invalid
from memhold.schemas.base import Arguments, Reply
from memhold.server.bearer import require_principal
from memhold.server.runtime import Runtime
from memhold.text.export_format import json_lines, streamed_fields

PREFIX = "/api/v1"
# The only paths that a caller confined to an end user may call. A new route is closed to them until it is named here.
_FOR_END_USERS = ("/tools/", "/end-user/", "/export", "/openapi.json")
_NO_STORE = {"Cache-Control": "no-store"}


@dataclass(frozen=True)
class Endpoint:
    """`run(services, actor, request)` returns a reply, or an iterator of them, which is sent as JSON Lines.

    Arguments come from the path, and from the query (GET, DELETE) or the JSON body (other methods).
    With `operator_too`, the actor may be the operator; otherwise it is a principal.
    """

    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
    path: str
    summary: str
    arguments: type[Arguments]
    run: Callable[[Any, Any, Any], Reply | Iterator[Reply] | dict[str, Any]]
    operator_too: bool = False
    parse: Callable[[object], object] | None = None  # in place of `arguments.parse`
    returns: object = None  # in place of the return annotation of `run`

    @property
    def reply_type(self) -> Any:
        return self.returns or get_type_hints(self.run)["return"]

    @property
    def has_body(self) -> bool:
        return self.method not in ("GET", "DELETE")

    async def respond(self, runtime: Runtime, request: Request, actor: Actor) -> Response:
        caller = actor if self.operator_too else require_principal(actor)
        if isinstance(actor, Principal) and actor.access.end_user and not self.path.startswith(_FOR_END_USERS):
            raise Forbidden("This credential is confined to one end user, who may call only the tools and the export.")
        body = await request.body() if self.has_body else b""

        key = request.headers.get("idempotency-key")
        if key and isinstance(caller, Principal) and self.path.startswith("/tools/"):  # only they answer from a receipt
            # Another caller's request, or another request under the same key, is a different one.
            whose = json.dumps([caller.author.agent_id, caller.access.end_user, key, self.path]).encode()
            caller = replace(caller, request_digest=hashlib.sha256(whose + body).hexdigest())

        def work() -> Response:
            given = _decode(body) if self.has_body else _query(request)
            parse = self.parse or self.arguments.parse
            result = self.run(runtime.services, caller, parse(given | request.path_params))
            if isinstance(result, Reply):
                if streamed_fields(data := result.as_json()):
                    return StreamingResponse(json_lines([data]), headers=_NO_STORE, media_type="application/json")
                return JSONResponse(data, headers=_NO_STORE)
            if isinstance(result, dict):
                return JSONResponse(result, headers=_NO_STORE)
            lines = json_lines(line.as_json() for line in result)
            return StreamingResponse(lines, headers=_NO_STORE, media_type="application/jsonl")

        return await runtime.run_for(actor, work)


def _query(request: Request) -> dict[str, Any]:
    query = request.query_params
    return {name: values if len(values := query.getlist(name)) > 1 else values[0] for name in query}


def _decode(body: bytes) -> dict[str, Any]:
    try:
        data = json.loads(body or b"{}")
    except RecursionError:
        raise Invalid("The body is nested too deeply.") from None
    except ValueError as error:
        raise Invalid(f"The body is not JSON: {error}.") from None
    if not isinstance(data, dict):
        raise Invalid("The body should be a JSON object.")
    return data
