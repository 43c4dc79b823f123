"""Lets a request in only while there is room for it, and bounds its body as that arrives."""

import re
from contextlib import nullcontext

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memhold.errors import MemholdError, TooLarge
from memhold.server.limits.traffic import Ticket, Traffic
from memhold.server.replies import error_response

BODY_BYTES = 4 * 1024 * 1024
# Parsed, `[{},{},...]` takes about thirty times its size.
MAX_JSON_VALUES = 200_000

_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class Admission:
    def __init__(self, app: ASGIApp, traffic: Traffic) -> None:
        self._app = app
        self._traffic = traffic

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A busy server is still a healthy one, and its operator needs to see it.
        if scope["type"] != "http" or scope["path"] in ("/health", "/metrics"):
            return await self._app(scope, receive, send)
        with self._traffic.arrival() as ticket:
            return await _AdmittedRequest(self._traffic, ticket, scope, receive, send).run(self._app)


class _AdmittedRequest:
    """The body is read when the app first asks, which is after a bearer token has been checked."""

    def __init__(self, traffic: Traffic, ticket: Ticket, scope: Scope, receive: Receive, send: Send) -> None:
        self._traffic, self._ticket = traffic, ticket
        self._scope, self._outer_receive, self._outer_send = scope, receive, send
        self._read = self._replied = False
        self._refusal: MemholdError | None = None

    async def run(self, app: ASGIApp) -> None:
        try:
            await app(self._scope, self._receive, self._send)
        except ClientDisconnect:
            if self._refusal is None:
                raise
        if self._refusal and not self._replied:
            await error_response(self._refusal)(self._scope, self._outer_receive, self._outer_send)

    async def _receive(self) -> Message:
        if self._refusal is None:
            try:
                if self._read:
                    return await self._outer_receive()
                async with nullcontext() if self._ticket.tenant else self._traffic.anonymous_upload():
                    return await self._whole_body()
            except MemholdError as error:
                self._refusal = error
        return {"type": "http.disconnect"}

    async def _send(self, message: Message) -> None:
        """After a refusal, whatever the app makes of the missing body is dropped."""
        if self._refusal is None:
            self._replied = True
            await self._outer_send(message)

    async def _whole_body(self) -> Message:
        self._read = True
        declared = int(Headers(scope=self._scope).get("content-length", 0))
        parts, size, more = [], 0, True
        while more and max(declared, size) <= BODY_BYTES:
            message = await self._outer_receive()
            if message["type"] != "http.request":
                return message
            parts.append(message.get("body", b""))
            size, more = size + len(parts[-1]), message.get("more_body", False)
            self._traffic.count_body(self._ticket, size)
        if max(declared, size) > BODY_BYTES:
            raise TooLarge(f"The request is too large: the limit is {BODY_BYTES // 2**20} MB. Nothing was done.")
        body = b"".join(parts)
        if _count_values(body) > MAX_JSON_VALUES and _count_values(_JSON_STRING.sub(b"", body)) > MAX_JSON_VALUES:
            raise TooLarge(f"The request holds over {MAX_JSON_VALUES:,} JSON values. Send less at a time.")
        return {"type": "http.request", "body": body, "more_body": False}


def _count_values(body: bytes) -> int:
    return sum(map(body.count, (b",", b"[", b"{"))) if len(body) > MAX_JSON_VALUES else 0
