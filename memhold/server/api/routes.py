from functools import cache, partial

from starlette.routing import Route

from memhold.server.api.endpoint import PREFIX, Endpoint
from memhold.server.bearer import RequireBearer
from memhold.server.discovery import gather
from memhold.server.runtime import Runtime


@cache
def all_endpoints() -> list[Endpoint]:
    return gather("memhold.server.api", "ENDPOINTS")


def routes(runtime: Runtime) -> list[Route]:
    return [
        Route(PREFIX + e.path, RequireBearer(runtime, partial(e.respond, runtime)), methods=[e.method])
        for e in all_endpoints()
    ]
