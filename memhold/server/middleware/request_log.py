"""Gives each request an id and one line in the log, and answers for any exception that gets this far."""

import logging
import secrets
import time

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memhold.server import logs
from memhold.server.monitoring.metrics import Metrics
from memhold.server.replies import as_refusal, error_response

log = logging.getLogger(__name__)


class RequestLog:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request_id, began, status = secrets.token_hex(6), time.perf_counter(), 0
        reset = logs.request_facts.set({"request_id": request_id})
        scope["facts"] = logs.request_facts.get()

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                extra = [(b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")]
                message = {**message, "headers": [*message.get("headers", ()), *extra]}
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except ClientDisconnect:
            logs.note(error="client_left")
        except Exception as error:
            response = error_response(as_refusal(error))
            if not status:
                await response(scope, receive, send_with_id)
            else:
                # A reply that is cut short must not end like a whole one.
                raise
        finally:
            # The route's template, since a path or a query may hold a token or a search.
            route = getattr(scope.get("route"), "path", None)
            elapsed = round((time.perf_counter() - began) * 1000, 1)
            line = {"method": scope["method"], "route": route, "status": status, "ms": elapsed}
            routine = route == "/health" and status == 200
            log.log(logging.DEBUG if routine else logging.INFO, "request", extra={"facts": line})
            self._metrics.observe(scope["facts"] | line, elapsed / 1000)
            logs.request_facts.reset(reset)
        return None
