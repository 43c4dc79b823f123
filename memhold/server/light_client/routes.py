"""`/client`, which needs no credential: the wheel holds memhold's own source and nothing of any tenant."""

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from memhold import __version__
from memhold.schemas.light_client import WHEEL_PATH, ClientOffer
from memhold.server.light_client.wheel import wheel
from memhold.server.pages.browser_request import BrowserRequest
from memhold.server.pages.route import page
from memhold.server.runtime import Runtime

_ALWAYS_ASK = {"Cache-Control": "no-cache", "Vary": "Accept"}


def routes(runtime: Runtime) -> list[Route]:
    async def offer(request: Request) -> Response:
        accepted = request.headers.get("accept", "")
        if "application/json" not in accepted:
            target = "/client/install" if "text/html" in accepted else WHEEL_PATH
            return RedirectResponse(target, 302, _ALWAYS_ASK)
        built = await runtime.run(wheel)
        reply = ClientOffer(wheel=runtime.settings.url + WHEEL_PATH, version=__version__, build=built.build)
        return JSONResponse(reply.as_json(), headers=_ALWAYS_ASK)

    async def download(request: Request) -> Response:
        built = await runtime.run(wheel)
        headers = _ALWAYS_ASK | {"ETag": f'"{built.build}"'}
        if request.headers.get("if-none-match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        return Response(built.content, media_type="application/octet-stream", headers=headers)

    async def instructions(browser: BrowserRequest) -> Response:
        return browser.render("light_client/install.html")

    return [
        Route("/client", offer),
        Route(WHEEL_PATH, download),
        page(runtime, "/client/install", instructions, methods=("GET",), public=True),
    ]
