"""OpenTelemetry traces, as a collector receives them."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from memhold.server.monitoring.traces import tracer_provider
from memhold.server.settings import load_settings
from tests.support.servers import ThreadServer

TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"


@pytest.fixture
def received(monkeypatch):
    bodies = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{collector.server_port}")
        yield bodies
        collector.shutdown()


def test_requests_and_their_stages_are_traced_without_any_text(tmp_path, received):
    with ThreadServer(tmp_path) as server:
        bot = server.team().agent("bot")
        bot.save("The zebra is green", title="zebra", tags=["zebra"])
        params = {"name": "memory_search", "arguments": {"query": "zebra"}}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode()
        headers = {"traceparent": f"00-{TRACE_ID}-00f067aa0ba902b7-01", "tracestate": "note=zebra"}
        assert bot.client.send("POST", "/mcp", body, headers | {"Accept": "application/json"}).status == 200
        assert "zebra" in bot.refused("memory_get", id=1, zebra="zebra")
        bot.client.send("GET", "/zebra?q=zebra")

    sent = b"".join(received)
    assert b"zebra" not in sent and bot.token.encode() not in sent
    batches = ExportTraceServiceRequest.FromString(sent).resource_spans
    assert "memhold" in [a.value.string_value for a in batches[0].resource.attributes if a.key == "service.name"]
    spans = [span for batch in batches for scope in batch.scope_spans for span in scope.spans]
    search = {span.name: span for span in spans if span.trace_id.hex() == TRACE_ID}
    request = search["POST /mcp"]
    assert {search[name].parent_span_id for name in ("authenticate", "queue", "call")} == {request.span_id}
    assert search["search"].parent_span_id == search["call"].span_id
    assert {a.key: a.value.string_value for a in request.attributes}["gen_ai.tool.name"] == "memory_search"
    assert {"remove secrets", "write", "find conflicts"} <= {span.name for span in spans}


def test_tracing_is_off_unless_asked_for_and_never_stops_the_server(monkeypatch, caplog):
    assert tracer_provider(load_settings()) is None and not caplog.text
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "zipkin")
    assert tracer_provider(load_settings()) is None and "http/protobuf" in caplog.text
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "console")
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk.trace", None)
    assert tracer_provider(load_settings()) is None and "`otel` extra" in caplog.text
