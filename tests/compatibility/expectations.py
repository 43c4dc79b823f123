"""Turns recorded replies into expectations, and checks a reply against one.

An expectation is the reply itself, with a placeholder such as "<str>" wherever the value is free to differ.
"""

import re

# Wording, scores, sizes and timings keep their type, and may change their value.
FREE = {
    *("text", "message", "hint", "next_step", "detail", "fix", "warnings", "script", "version", "model"),
    *("advice", "notes", "commands", "written", "evidence", "objects", "deleted", "snapshots"),
    *("score", "terms", "searched", "tokens", "bytes", "size", "seconds"),
    *("pending_embeddings", "disk_free_bytes", "checks", "rows"),
}
# Which signals rank a result is up to the search, and a lag of 0 is a number like any other.
FREE_AS = {"signals": "<dict>", "lag_seconds": "<float>"}
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")
# The scenario's own dates are in 2020. Any later one comes from the clock.
_RECENT_DATE = re.compile(r"20(2[1-9]|[3-9]\d)-\d\d-\d\d")
_PLACEHOLDERS = {
    "<time>": lambda value: isinstance(value, str) and _TIME.fullmatch(value),
    "<str>": lambda value: isinstance(value, str),
    "<bool>": lambda value: isinstance(value, bool),
    "<int>": lambda value: type(value) is int,
    "<float>": lambda value: type(value) in (int, float),
    "<dict>": lambda value: isinstance(value, dict),
    "<list>": lambda value: isinstance(value, list),
    "<any>": lambda value: True,
}
_EACH = "<each>"


def expectation(samples, free=False):
    """What several runs of one call have in common."""
    first = samples[0]
    if any(type(sample) is not type(first) for sample in samples):
        return "<any>"
    if isinstance(first, dict):
        if any(sample.keys() != first.keys() for sample in samples):
            return "<dict>"
        fields = {name: expectation([sample[name] for sample in samples], free or name in FREE) for name in first}
        return fields | {name: FREE_AS[name] for name in fields.keys() & FREE_AS.keys()}
    if isinstance(first, list):
        if free or any(len(sample) != len(first) for sample in samples):
            items = [item for sample in samples for item in sample]
            return {_EACH: expectation(items, free=True)} if items else "<list>"
        return [expectation(items) for items in zip(*samples, strict=True)]
    from_clock = isinstance(first, str) and _RECENT_DATE.search(first)
    if first is None or not (free or from_clock or any(sample != first for sample in samples)):
        return first
    return "<time>" if _PLACEHOLDERS["<time>"](first) else f"<{type(first).__name__}>"


def differences(expected, found, path=""):
    """Fields that `found` adds are no difference."""
    if isinstance(expected, str) and expected in _PLACEHOLDERS:
        if not _PLACEHOLDERS[expected](found):
            yield f"{path}: was {expected}, is {found!r}"
    elif isinstance(expected, dict) and _EACH in expected and isinstance(found, list):
        for n, item in enumerate(found):
            yield from differences(expected[_EACH], item, f"{path}[{n}]")
    elif isinstance(expected, dict) and isinstance(found, dict):
        for name, value in expected.items():
            yield from differences(value, found[name], f"{path}.{name}") if name in found else [f"{path}.{name}: gone"]
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for n, pair in enumerate(zip(expected, found, strict=True)):
            yield from differences(*pair, f"{path}[{n}]")
    elif (
        expected != found
        or isinstance(expected, bool) != isinstance(found, bool)
        or (type(expected), type(found)) == (int, float)
    ):
        yield f"{path}: was {expected!r:.300}, is {found!r:.300}"
