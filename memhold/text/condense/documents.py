"""JSON: the document's shape, the first of each long list, and every part that reports an error. It stays JSON."""

import json
from dataclasses import dataclass
from typing import Any

from memhold.pacing import give_way, paced
from memhold.text.condense import signals
from memhold.text.condense.excerpt import CEILING, GAP, cost, shorten

_DEEPEST = 100


@dataclass(frozen=True)
class _Number:
    """A number as it was written: parsing would turn 1.10 into 1.1."""

    text: str


@dataclass(frozen=True)
class _Limits:
    items: int
    keys: int
    characters: int
    depth: int
    troubles: int = 10_000


_TIGHTER = (_Limits(5, 60, 300, 8), _Limits(3, 40, 160, 6), _Limits(2, 24, 100, 4), _Limits(1, 14, 60, 3))
_TIGHTEST = _Limits(1, 8, 60, 2)


def condense(text: str, budget: int) -> str | None:
    """None if the text is not one JSON object or array of a sane depth."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    troubled: set[int] = set()
    try:
        document = json.loads(text, parse_int=_number, parse_float=_number, parse_constant=_number, object_hook=_object)
        _find_trouble(document, troubled, 0)
    except (ValueError, RecursionError):
        return None
    for limits in (*_TIGHTER, _TIGHTEST):
        if cost(written := _write(document, limits, troubled, 0)) <= budget:
            return written
    for troubles in (1000, 100, 10, 1):
        if cost(written) > CEILING:
            written = _write(document, _Limits(1, 8, 60, 2, troubles), troubled, 0)
    return written


def _number(text: str) -> _Number:
    give_way()
    return _Number(text)


def _object(members: dict[str, Any]) -> dict[str, Any]:
    """The parser keeps the interpreter's lock except while it calls a hook."""
    give_way()
    return members


def _find_trouble(value: Any, troubled: set[int], depth: int) -> bool:
    """Note the identity of every string that reports an error, and of all that encloses it."""
    if depth > _DEEPEST:
        raise RecursionError
    if isinstance(value, str):
        # A long text that mentions errors somewhere, such as a README, is not a report of one.
        found = signals.trouble_at(value[:200]) is not None
    elif isinstance(value, list):
        found = sum(_find_trouble(item, troubled, depth + 1) for item in paced(value)) > 0
    elif isinstance(value, dict):
        for key, item in paced(value.items()):
            if key.lower() in ("error", "errors", "err", "exception", "failures") and item and item != _Number("0"):
                _mark_all(item, troubled)
        found = (
            sum(_find_trouble(item, troubled, depth + 1) or id(item) in troubled for item in paced(value.values())) > 0
        )
    else:
        return False
    if found:
        troubled.add(id(value))
    return found


def _mark_all(value: Any, troubled: set[int]) -> None:
    if id(value) not in troubled and isinstance(value, str | list | dict | _Number) and value:
        troubled.add(id(value))
        give_way()
        for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            _mark_all(item, troubled)


def _write(value: Any, limits: _Limits, troubled: set[int], depth: int) -> str:
    matters = id(value) in troubled
    if isinstance(value, _Number):
        return value.text
    if isinstance(value, str):
        return json.dumps(shorten(value, 2000 if matters else limits.characters), ensure_ascii=False)
    if not value or not isinstance(value, list | dict):
        return json.dumps(value)
    is_list = isinstance(value, list)
    if depth >= limits.depth and not matters:
        return f'"{GAP} {len(value)} {"items" if is_list else "keys"}"'
    pieces = []
    ordinary, troubles = limits.items if is_list else limits.keys, limits.troubles
    for key, item in paced(enumerate(value) if isinstance(value, list) else value.items()):
        if id(item) in troubled and troubles:
            troubles -= 1
        elif ordinary:
            ordinary -= 1
        else:
            continue
        name = "" if is_list else json.dumps(shorten(str(key), 400), ensure_ascii=False) + ":"
        pieces.append(name + _write(item, limits, troubled, depth + 1))
    if left := len(value) - len(pieces):
        pieces.append(f'"{GAP} {left} more items"' if is_list else f'"{GAP}":"{left} more keys"')
    return ("[{}]" if is_list else "{{{}}}").format(",".join(pieces))
