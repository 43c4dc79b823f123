"""Hands a well-formed tool call from a client of the `initialize` era straight to the SDK's server.

For those clients the SDK builds streams, a dispatcher and several tasks around each request, which cost about a
millisecond. A stateless server with JSON replies uses none of them. All other requests go the SDK's usual way, so it
alone decides what is malformed, and how to say so.
"""

from dataclasses import dataclass, field
from typing import Any, NoReturn

import anyio
import mcp_types as types
import pydantic_core
from mcp.server.connection import Connection
from mcp.server.runner import serve_one
from mcp.server.streamable_http import check_accept_headers
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError, NoBackChannelError
from mcp.shared.jsonrpc_dispatcher import handler_exception_to_error_data
from mcp.shared.message import ServerMessageMetadata
from mcp.shared.transport_context import TransportContext
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from memhold.server.bearer import replaying

_JSON = "application/json"
_TRANSPORT = TransportContext(kind="streamable-http", can_send_request=False)


@dataclass
class _NoBackChannel:
    """The SDK's `DispatchContext` for a request whose reply is all that can be sent."""

    request_id: types.RequestId
    message_metadata: ServerMessageMetadata
    transport: TransportContext = _TRANSPORT
    cancel_requested: anyio.Event = field(default_factory=anyio.Event)
    can_send_request: bool = False

    async def send_raw_request(self, method: str, params: Any, opts: Any = None) -> NoReturn:
        raise NoBackChannelError(method)

    async def notify(self, method: str, params: Any, opts: Any = None) -> None:
        return None

    async def progress(self, progress: float, total: float | None = None, message: str | None = None) -> None:
        return None


class SingleExchange:
    """An ASGI app in front of the manager."""

    def __init__(self, manager: StreamableHTTPSessionManager) -> None:
        self._manager = manager

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        version = request.headers.get("mcp-protocol-version", types.DEFAULT_NEGOTIATED_VERSION)
        if version not in HANDSHAKE_PROTOCOL_VERSIONS or not _posts_and_accepts_json(request):
            return await self._manager.handle_request(scope, receive, send)
        body = await request.body()
        if (call := _tool_call_in(body)) is None:
            return await self._manager.handle_request(scope, replaying(body, receive), send)
        reply = await self._answer(request, call, version)
        response = Response(reply.model_dump_json(by_alias=True, exclude_unset=True), media_type=_JSON)
        return await response(scope, receive, send)

    async def _answer(
        self, request: Request, call: types.JSONRPCRequest, version: str
    ) -> types.JSONRPCResponse | types.JSONRPCError:
        context = _NoBackChannel(call.id, ServerMessageMetadata(request_context=request))
        connection = Connection.from_envelope(version, None, None)
        try:
            result = await serve_one(
                self._manager.app, context, call.method, call.params, connection=connection, lifespan_state=None
            )
        except (MCPError, ValidationError) as error:
            if (refusal := handler_exception_to_error_data(error)) is None:
                raise
            return types.JSONRPCError(jsonrpc="2.0", id=call.id, error=refusal)
        return types.JSONRPCResponse(jsonrpc="2.0", id=call.id, result=result)


def _posts_and_accepts_json(request: Request) -> bool:
    media_type = request.headers.get("content-type", "").partition(";")[0]
    return request.method == "POST" and media_type == _JSON and check_accept_headers(request)[0]


def _tool_call_in(body: bytes) -> types.JSONRPCRequest | None:
    try:
        message = types.jsonrpc_message_adapter.validate_python(pydantic_core.from_json(body), by_name=False)
    except ValueError:
        return None
    return message if isinstance(message, types.JSONRPCRequest) and message.method == "tools/call" else None
