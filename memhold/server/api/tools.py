"""Every tool, for callers that do not speak MCP."""

from functools import partial
from typing import Any

from memhold.auth.principals import Principal
from memhold.memory.core.services import Services
from memhold.schemas.base import Result
from memhold.server import logs
from memhold.server.api.endpoint import Endpoint
from memhold.server.tools.catalog import all_tools
from memhold.server.tools.tool import Parsed, Tool


def _call(tool: Tool[Any, Any], services: Services, principal: Principal, parsed: Parsed[Any]) -> Result:
    logs.note(tool=tool.name)
    result, text = tool.answer(services, principal, parsed)
    return {"result": result, "text": text}


ENDPOINTS = [
    Endpoint("POST", f"/tools/{tool.name}", tool.description, tool.arguments, partial(_call, tool), parse=tool.parse)
    for tool in all_tools().values()
]
