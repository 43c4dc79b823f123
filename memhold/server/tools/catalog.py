"""Every tool."""

from difflib import get_close_matches
from functools import cache
from typing import Any

from memhold.errors import NotFound
from memhold.server.tools import board, chatgpt, context, reading, review, search, upkeep, writing
from memhold.server.tools.tool import Tool


@cache
def all_tools() -> dict[str, Tool[Any, Any]]:
    """By name, in the order of `tools/list`."""
    modules = (board, chatgpt, context, reading, review, search, upkeep, writing)
    tools: list[Tool[Any, Any]] = [tool for module in modules for tool in module.TOOLS]
    return {tool.name: tool for tool in sorted(tools, key=lambda tool: tool.name)}


def tool_named(name: str) -> Tool[Any, Any]:
    if tool := all_tools().get(name):
        return tool
    close = get_close_matches(name[:80], all_tools(), n=1)
    raise NotFound(f"Unknown tool {name[:80]!a}. " + (f"Did you mean {close[0]}?" if close else "See tools/list."))
