"""Prometheus metrics. Every label comes from a fixed set, and none names a tenant or a caller."""

from collections.abc import Callable, Mapping

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

_SECONDS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_SIGN_IN_STEPS = ("sign_in", "second_step")
_SIGN_IN_FAILURES = ("refused", "throttled")


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter("memhold_requests", "HTTP requests.", ["route", "status"], registry=registry)
        self._calls = Counter("memhold_tool_calls", "Calls of tools.", ["tool", "outcome"], registry=registry)
        self._seconds = Histogram(
            "memhold_call_seconds", "Time to answer a tool call.", ["tool"], buckets=_SECONDS, registry=registry
        )
        self._sign_in_failures = Counter(
            "memhold_sign_in_failures", "Sign-ins that were refused or throttled.", ["outcome"], registry=registry
        )
        # Prometheus sees no rise in a series that first appears above zero.
        for outcome in _SIGN_IN_FAILURES:
            self._sign_in_failures.labels(outcome)

    def watch(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        """`read` is called at each scrape, off the event loop."""
        Gauge(f"memhold_{name}", meaning, registry=self._registry).set_function(read)

    def observe(self, facts: Mapping[str, object], seconds: float) -> None:
        """`facts` are those of a request's log line."""
        self._requests.labels(facts["route"] or "none", facts["status"]).inc()
        if tool := facts.get("tool"):
            self._calls.labels(tool, facts.get("error", "ok")).inc()
            self._seconds.labels(tool).observe(seconds)
        if facts.get("step") in _SIGN_IN_STEPS and facts.get("outcome") in _SIGN_IN_FAILURES:
            self._sign_in_failures.labels(facts["outcome"]).inc()

    def exposition(self) -> bytes:
        return generate_latest(self._registry)
