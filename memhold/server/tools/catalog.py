from difflib import get_close_matches
from functools import cache
from typing import Any

from memhold.errors import NotFound
from memhold.server.discovery import gather
from memhold.server.tools.tool import Tool


@cache
def all_tools() -> dict[str, Tool[Any, Any]]:
    """By name, in the order of `tools/list`."""
    return {tool.name: tool for tool in sorted(gather("memhold.server.tools", "TOOLS"), key=lambda tool: tool.name)}


def tool_named(name: str) -> Tool[Any, Any]:
    if tool := all_tools().get(name):
        return tool
    close = get_close_matches(name[:80], all_tools(), n=1)
    raise NotFound(f"Unknown tool {name[:80]!a}. " + (f"Did you mean {close[0]}?" if close else "See tools/list."))
