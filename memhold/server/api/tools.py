"""Every tool, for callers that do not speak MCP."""

from functools import partial
from typing import Any, Generic, TypeVar, get_type_hints

from memhold.auth.principals import Principal
from memhold.memory.core.receipts import AlreadyDone
from memhold.memory.core.services import Services
from memhold.schemas.base import Reply
from memhold.server import logs
from memhold.server.api.endpoint import Endpoint
from memhold.server.tools.catalog import all_tools
from memhold.server.tools.tool import Parsed, Tool

T = TypeVar("T")


class ToolAnswer(Reply, Generic[T]):
    """A tool's result, and the same as compact text for a model."""

    result: T
    text: str


def _call(tool: Tool[Any, Any], services: Services, principal: Principal, parsed: Parsed[Any]) -> ToolAnswer[Any]:
    logs.note(tool=tool.name)
    try:
        result, text = tool.answer(services, principal, parsed)
    except AlreadyDone as repeat:
        result, text = tool.present(repeat.reply, parsed.warnings)
    return ToolAnswer(result=result, text=text)


def _endpoint(tool: Tool[Any, Any]) -> Endpoint:
    result = get_type_hints(tool.run)["return"]
    return Endpoint(
        "POST",
        f"/tools/{tool.name}",
        tool.description,
        tool.arguments,
        partial(_call, tool),
        parse=tool.parse,
        returns=ToolAnswer[result],  # type: ignore[valid-type]
    )


ENDPOINTS = [_endpoint(tool) for tool in all_tools().values()]
