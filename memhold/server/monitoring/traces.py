"""Sets up OpenTelemetry, if its variables ask for traces and the `otel` extra is installed."""

import logging
import sys
from typing import TYPE_CHECKING

from memhold import __version__
from memhold.server.settings import Settings

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider

log = logging.getLogger(__name__)


def tracer_provider(settings: Settings) -> "TracerProvider | None":
    """The SDK reads the other `OTEL_*` variables itself. Make it after any fork, since it starts a thread.

    It is not made the global provider, so libraries' own spans, which may quote a request, are never exported.
    """
    exporter = settings.otel_exporter or ("otlp" if settings.otel_endpoint else "none")
    if exporter == "none":
        return None
    # A platform may set these variables for every program that it runs, so none of them stops the server.
    if exporter not in ("otlp", "console") or (exporter == "otlp" and settings.otel_protocol == "grpc"):
        log.warning("Tracing is off: memhold exports to `console`, or to `otlp` with the protocol http/protobuf.")
        return None
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter
    except ImportError:
        log.warning("Tracing is off: it needs memhold's `otel` extra. In a clone: pip install '.[otel]'")
        return None
    defaults = Resource.create({"service.name": "memhold", "service.version": __version__})
    provider = TracerProvider(resource=defaults.merge(OTELResourceDetector().detect()), shutdown_on_exit=False)
    sink = OTLPSpanExporter() if exporter == "otlp" else ConsoleSpanExporter(out=sys.stderr)
    provider.add_span_processor(BatchSpanProcessor(sink))
    return provider
