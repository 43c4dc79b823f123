"""`/health`: whether the server as a whole can do its job. It needs no credential, and tells of no tenant."""

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from memhold.clock import iso
from memhold.server.runtime import Runtime
from memhold.storage import condition


def routes(runtime: Runtime) -> list[Route]:
    async def health(request: Request) -> JSONResponse:
        fault = await runtime.run(condition.fault, runtime.services.store)
        headers = {"Cache-Control": "no-store", "X-Server-Time": iso(runtime.services.clock())}
        if fault:
            return JSONResponse({"status": "failing", "reason": fault}, 503, headers)
        return JSONResponse({"status": "ok"}, 200, headers)

    return [Route("/health", health)]
