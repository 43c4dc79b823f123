"""uvicorn's HTTP protocol, with bounds on connections, on the size of a request's head, and on slow clients.

uvicorn has no public hooks for these, so pyproject.toml pins its minor version.
"""

import asyncio
import time
from typing import Any, Literal

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from memhold.schemas.errors import ErrorReply
from memhold.server.limits.capacity import Capacity

HEAD_BYTES = 32 * 1024
_MAX_PIPELINED = 16
_HEAD_TOO_LARGE = f"The request's line and headers are over {HEAD_BYTES // 1024} kB."


class BoundedConnection(HttpToolsProtocol):
    _expecting: Literal["head", "body", None] = "head"
    _framing_bytes = 0
    _receive_timer: asyncio.TimerHandle | None = None
    _send_timer: asyncio.TimerHandle | None = None
    _idle_since = 0.0  # from time.monotonic, since the loop's clock is too coarse to order connections

    def __init__(self, *args: Any, capacity: Capacity | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._capacity = capacity or Capacity()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._idle_since = time.monotonic()
        self._receive_timer = self.loop.call_later(self._capacity.head_seconds, transport.abort)
        if len(self.connections) > self._capacity.connections:
            self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._expect(None)
        if self._send_timer:
            self._send_timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._expecting is None and self._idle:
            self._expecting = "head"
        self._framing_bytes += len(data)
        super().data_received(data)
        if self._framing_bytes > HEAD_BYTES:
            self._refuse(431, _HEAD_TOO_LARGE)
        elif self._expecting and not self._receive_timer:
            seconds = self._capacity.head_seconds if self._expecting == "head" else self._capacity.body_seconds
            message = f"The request's {self._expecting} did not arrive within {seconds:.0f} seconds."
            self._receive_timer = self.loop.call_later(seconds, self._refuse, 408, message)

    def on_message_begin(self) -> None:
        self._expecting = "head"
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        head_bytes = len(self.url) + sum(len(name) + len(value) + 4 for name, value in self.headers)
        if head_bytes > HEAD_BYTES:
            self._refuse(431, _HEAD_TOO_LARGE)
        elif len(self.pipeline) >= _MAX_PIPELINED:
            self._refuse(400, f"Over {_MAX_PIPELINED} requests wait on this connection. Read the replies first.")
        if self.transport.is_closing():
            raise ValueError("stops the parser")
        self._expect("body")
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._framing_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._expect(None)
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._idle_since = time.monotonic()
        super().on_response_complete()

    def send_400_response(self, msg: str) -> None:
        self._refuse(400, msg)

    def pause_writing(self) -> None:
        self._send_timer = self.loop.call_later(self._capacity.send_seconds, self.transport.abort)
        super().pause_writing()

    def resume_writing(self) -> None:
        if self._send_timer:
            self._send_timer.cancel()
        super().resume_writing()

    @property
    def _idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def _expect(self, part: Literal["body"] | None) -> None:
        self._expecting, self._framing_bytes = part, 0
        if self._receive_timer:
            self._receive_timer.cancel()
            self._receive_timer = None
        # A body that ends after its refusal was sent leaves no keep-alive timer running.
        if part is None and self._idle and not self.timeout_keep_alive_task and not self.transport.is_closing():
            self.timeout_keep_alive_task = self.loop.call_later(self.timeout_keep_alive, self.transport.close)

    def _make_room(self) -> None:
        """Closes the connection that has been idle longest, so that idle ones cannot lock callers out."""
        others = (c for c in self.connections if isinstance(c, BoundedConnection) and c is not self)
        idle = [c for c in others if c._idle and not c.transport.is_closing() and not c.flow.write_paused]
        if idle:
            min(idle, key=lambda connection: connection._idle_since).transport.abort()
        else:
            self._refuse(503, "The server has as many connections as it can hold. Try again shortly.")

    def _refuse(self, status: int, message: str) -> None:
        if self.transport.is_closing():
            return
        if self._idle or not self.cycle.response_started:
            body = ErrorReply(error="overloaded" if status == 503 else "invalid", message=message).model_dump_json()
            head = f"content-type: application/json\r\ncontent-length: {len(body)}\r\nconnection: close\r\n"
            retry = "retry-after: 2\r\n" if status == 503 else ""
            self.transport.write(STATUS_LINE[status] + f"{head}{retry}\r\n{body}".encode())
        if not self._idle:
            self.cycle.disconnected = True
        self.transport.close()
