"""`/metrics`, for the operator key or the metrics key."""

import hmac

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from memhold.auth.manage.transaction import require_operator
from memhold.auth.principals import Actor
from memhold.server.bearer import RequireBearer
from memhold.server.runtime import Runtime
from memhold.storage import condition

_MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class _Scrape:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._for_operator = RequireBearer(runtime, self._respond)
        key = runtime.settings.metrics_key
        self._header = f"Bearer {key.get_secret_value()}".encode() if key else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given = dict(scope["headers"]).get(b"authorization", b"")
        known = self._header is not None and hmac.compare_digest(given, self._header)
        await (await self._exposition() if known else self._for_operator)(scope, receive, send)

    async def _respond(self, request: Request, actor: Actor) -> Response:
        require_operator(actor, "read the metrics")
        return await self._exposition()

    async def _exposition(self) -> Response:
        body = await self._runtime.run(self._runtime.metrics.exposition)
        return Response(body, media_type=_MEDIA_TYPE, headers={"Cache-Control": "no-store"})


def routes(runtime: Runtime) -> list[Route]:
    store, search, watch = runtime.services.store, runtime.services.search, runtime.metrics.watch
    watch("healthy", "1 if /health?strict passes.", lambda: condition.fault(store) is None)
    watch("model_loaded", "1 if search by meaning works.", lambda: search.fault is None)
    watch("requests_in_hand", "Requests being read, run or answered.", lambda: len(runtime.traffic.tickets))
    watch("calls_running", "Calls on a thread.", lambda: runtime.scheduler.running)
    watch("calls_waiting", "Calls that wait for a thread.", lambda: runtime.scheduler.waiting)
    watch("embedding_tenants_waiting", "Tenants with memories to embed.", lambda: search.embedder.waiting)
    watch("replication_lag_seconds", "Age of the oldest change not yet copied.", lambda: condition.copy_lag(store))
    watch("disk_free_bytes", "Free space for the data folder.", lambda: condition.free_bytes(store))
    return [Route("/metrics", _Scrape(runtime), methods=["GET"])]
