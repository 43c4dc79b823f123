"""Runs tool calls given as JSON Lines, in order. Each stands alone: a failure undoes none before it."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO

from memhold.client.http import Client, Unreachable
from memhold.client.retrying import tool_within_limit
from memhold.errors import Invalid, MemholdError

_KEYS = ("tool", "arguments", "id")
_SHAPE = 'Each line should be like {"tool": "memory_save", "arguments": {"content": "..."}}.'


def lines_of(file: BinaryIO) -> Iterable[bytes]:
    """UTF-8 lines as they arrive. UTF-16, which a Windows shell writes, is read whole and converted."""
    first = file.readline()
    if first[:2] not in (b"\xff\xfe", b"\xfe\xff"):
        return chain([first], file)
    try:
        return (first + file.read()).decode("utf-16").encode().split(b"\n")
    except UnicodeError:
        raise Invalid("The input starts as UTF-16 but is damaged or cut short. Nothing was run.") from None


def run(client: Client, lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    """One outcome for each line that is not blank. It ends early at a failure that every later call would share."""
    for number, line in enumerate(lines, 1):
        if not (line := line.removeprefix(b"\xef\xbb\xbf").strip()):
            continue
        outcome: dict[str, Any] = {"line": number}
        try:
            call = _parse(line)
            outcome |= {"id": call["id"]} if "id" in call else {}
            yield outcome | {"ok": True, "result": _call(client, call)}
        except MemholdError as error:
            hopeless = isinstance(error, Unreachable) or error.status == 401
            yield outcome | {"ok": False} | error.as_json() | ({"stopped": True} if hopeless else {})
            if hopeless:
                return


def _parse(line: bytes) -> dict[str, Any]:
    try:
        call = json.loads(line.decode())
    except (ValueError, RecursionError) as error:
        raise Invalid(f"This line is not UTF-8 JSON ({error}). {_SHAPE}") from None
    if not isinstance(call, dict):
        raise Invalid(f"This line is not a JSON object. {_SHAPE}")
    return call


def _call(client: Client, call: dict[str, Any]) -> Any:
    tool, arguments = call.get("tool"), call.get("arguments", {})
    if unknown := [key for key in call if key not in _KEYS]:
        raise Invalid(f"Unknown key {unknown[0][:60]!a}. {_SHAPE}")
    if not isinstance(tool, str) or not re.fullmatch(r"[a-z_]{1,64}", tool) or not isinstance(arguments, dict):
        raise Invalid(f"`tool` should be a tool's name, and `arguments` an object. {_SHAPE}")
    return tool_within_limit(client, tool, **arguments)
