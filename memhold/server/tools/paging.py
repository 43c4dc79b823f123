"""Keeps a tool's reply within a client's size limit, in a way that lets the caller ask for the rest."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json

from memhold.auth.principals import Principal
from memhold.memory.core.services import Services
from memhold.server.tools.tool import Tool

# No text is cut to less than this, so titles stay whole and each part of a memory makes progress.
_MIN_CHARS = 2000
_REASON = "to fit what this client accepts"


def call_within(
    max_bytes: int | None, tool: Tool[Any, Any], services: Services, principal: Principal, arguments: object
) -> tuple[dict[str, Any], str]:
    """As `Tool.call`, with the JSON and the text each at most `max_bytes` long."""
    if max_bytes is None:
        return tool.call(services, principal, arguments)
    request, warnings = tool.parse(arguments)
    run = partial(tool.run, services, principal)
    reply = run(request)
    if _size(whole := tool.present(reply, warnings)) <= max_bytes:
        return whole
    page = _Page(tool, reply, warnings, max_bytes)
    # Running these again changes nothing. Only the use case can give the cursor of a shorter page.
    fields = tool.arguments.model_fields
    if {"cursor", "limit"} <= fields.keys():
        page.ask_for_less(run, request, "limit")
    elif "token_budget" in fields and "limit" not in fields:
        page.ask_for_less(run, request, "token_budget")
    elif "max_chars" in fields:
        page.cut_content(request.offset)
    page.cut_largest_parts()
    return page.present()


class _Page:
    """A reply that is being made to fit. Each method does nothing if it fits already."""

    def __init__(self, tool: Tool[Any, Any], reply: Any, warnings: list[str], max_bytes: int) -> None:
        self._tool, self._reply, self._warnings, self._max_bytes = tool, deepcopy(reply), warnings, max_bytes
        self._notes: dict[str, str] = {}

    def present(self) -> tuple[dict[str, Any], str]:
        return self._tool.present(self._reply, [*self._warnings, *self._notes.values()])

    def ask_for_less(self, run: Callable[[Any], Any], request: BaseModel, argument: str) -> None:
        asked = min(getattr(request, argument), self._max_bytes)
        while asked > 1 and (share := self._share_that_fits()):
            asked = max(int(asked * share), 1)
            self._reply = run(request.model_copy(update={argument: asked}))
            self._notes[argument] = f"`{argument}` was lowered to {asked}, {_REASON}."

    def cut_content(self, offset: int) -> None:
        fields = _fields(self._reply)
        while len(fields["content"]) > _MIN_CHARS and (share := self._share_that_fits()):
            length = max(int(len(fields["content"]) * share), _MIN_CHARS)
            fields.update(content=fields["content"][:length], next_offset=offset + length)
            self._notes["content"] = (
                f"`content` is only a part, {_REASON}. For the next, call memory_get with offset={offset + length}."
            )

    def cut_largest_parts(self) -> None:
        """Drops the end of the largest list or text, until the reply fits."""
        while (share := self._share_that_fits()) and (parts := list(_cuttable(self._reply))):
            fields, name = max(parts, key=lambda part: len(to_json(part[0][part[1]])))
            value = fields[name]
            least = _MIN_CHARS if isinstance(value, str) else 1
            length = max(int(len(value) * share), len(value) // 2, least)
            fields[name] = value[:length]
            advice = "Narrow the request, or see the console."
            if name == "proposals":
                fields["next_after_id"] = _fields(fields[name][-1])["id"]
                advice = f"For more, pass after_id={fields['next_after_id']}."
            self._notes[name] = f"`{name}` was cut short, {_REASON}. {advice}"

    def _share_that_fits(self) -> float | None:
        """None if it all does. Otherwise an estimate, which errs low."""
        size = _size(self.present())
        return 0.95 * self._max_bytes / size if size > self._max_bytes else None


def _size(presented: tuple[dict[str, Any], str]) -> int:
    result, text = presented
    return max(len(to_json(result)), len(text.encode()))


def _fields(part: BaseModel | dict[str, Any]) -> dict[str, Any]:
    """Changing the result changes `part`."""
    return part if isinstance(part, dict) else vars(part)


def _cuttable(part: object) -> Iterator[tuple[dict[str, Any], str]]:
    """Each long text and each list of several items, as the fields that hold it and its name."""
    if isinstance(part, BaseModel | dict):
        fields = _fields(part)
        for name, value in fields.items():
            if isinstance(value, list) and len(value) == 1:
                yield from _cuttable(value[0])
            elif isinstance(value, list | str):
                if len(value) > (_MIN_CHARS if isinstance(value, str) else 1):
                    yield fields, name
            else:
                yield from _cuttable(value)
