"""A start loads what an MCP call needs. The other routes load when one is first asked for."""

import asyncio
import subprocess
import sys

from starlette.responses import Response
from starlette.routing import Route

from memhold.server.deferred_routes import DeferredRoutes


def test_a_start_imports_neither_the_api_nor_the_console():
    probe = "import sys, memhold.server.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout.split()
    assert not {f"memhold.server.{part}" for part in ("api", "console", "light_client", "scim", "sso")} & set(loaded)


def test_requests_that_arrive_together_share_one_load():
    loads, sent = [], []

    def load():
        loads.append(True)
        return [Route("/here", Response(status_code=204))]

    async def send(message):
        sent.append(message)

    async def ask_together():
        app = DeferredRoutes(load)
        scopes = [{"type": "http", "method": "GET", "path": path} for path in ("/here", "/here", "/here/")]
        await asyncio.gather(*(app(scope, None, send) for scope in scopes))

    asyncio.run(ask_together())
    assert len(loads) == 1
    assert [message["status"] for message in sent if "status" in message] == [204, 204, 404]
