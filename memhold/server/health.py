"""`/health`: whether this server should get requests. It needs no credential, and tells of no tenant.

A platform stops routing to a server that fails it, so a full disk fails only `/health?strict`, which is for monitors.
"""

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from memhold.clock import iso
from memhold.server.runtime import Runtime
from memhold.storage import condition


def routes(runtime: Runtime) -> list[Route]:
    async def health(request: Request) -> JSONResponse:
        check = condition.fault if "strict" in request.query_params else condition.serving_fault
        fault = await runtime.run(check, runtime.services.store)
        headers = {"Cache-Control": "no-store", "X-Server-Time": iso(runtime.services.clock())}
        if fault:
            return JSONResponse({"status": "failing", "reason": fault}, 503, headers)
        return JSONResponse({"status": "ok"}, 200, headers)

    return [Route("/health", health)]
