"""Gives each request an OpenTelemetry span. Its attributes come from the request's log line, which holds no text."""

from functools import partial

from opentelemetry.trace import SpanKind, StatusCode, TracerProvider
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memhold import __version__, tracing
from memhold.server import logs

_ATTRIBUTES = {
    "request_id": "memhold.request_id",
    "tenant": "memhold.tenant",
    "agent": "memhold.agent",
    "tool": "gen_ai.tool.name",
    "error": "error.type",
}


class RequestTrace:
    """Goes inside `RequestLog`."""

    def __init__(self, app: ASGIApp, provider: TracerProvider) -> None:
        self._app = app
        # An exception's message may quote a memory, so it is recorded neither as an event nor in a span's status.
        self._start_span = partial(
            provider.get_tracer("memhold", __version__).start_as_current_span,
            record_exception=False,
            set_status_on_exception=False,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in ("/health", "/metrics"):
            return await self._app(scope, receive, send)
        # `tracestate` and `baggage` are free text from the caller, and are left out.
        parent = TraceContextTextMapPropagator().extract({"traceparent": Headers(scope=scope).get("traceparent", "")})
        status = 500

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        with self._start_span(scope["method"], parent, SpanKind.SERVER) as span:
            logs.note(trace_id=f"{span.get_span_context().trace_id:032x}")
            reset = tracing.start_span.set(self._start_span)
            try:
                await self._app(scope, receive, send_noting_status)
            finally:
                tracing.start_span.reset(reset)
                facts, route = scope["facts"], getattr(scope.get("route"), "path", "")
                span.update_name(f"{scope['method']} {route}".strip())
                span.set_attributes({key: str(facts[name]) for name, key in _ATTRIBUTES.items() if name in facts})
                span.set_attributes(
                    {"http.request.method": scope["method"], "http.route": route, "http.response.status_code": status}
                )
                if status >= 500 or facts.get("error") in ("error", "unavailable", "overloaded"):
                    span.set_status(StatusCode.ERROR)
        return None
