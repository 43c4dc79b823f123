"""Reads the `metadata` filter, which is written as in MongoDB: `{"region": "north", "rank": {"$lt": 5}}`."""

import math
import re
from collections.abc import Mapping
from typing import Any

from memhold.errors import Invalid
from memhold.schemas.base import LARGEST_ID
from memhold.storage import facets
from memhold.storage.facets import AllOf, AnyOf, Condition, Holds, Not, Within

MOST_TESTS = 50
MOST_VALUES = 1000
_DEEPEST = 5
_BOUNDS = ("$gt", "$gte", "$lt", "$lte")
_OPERATORS = ", ".join(("$eq", "$ne", "$in", "$nin", *_BOUNDS, "$exists"))
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def condition_of(given: Mapping[str, Any]) -> Condition:
    condition = _all_of(given, 0)
    tests = _tests_in(condition)
    if len(tests) > MOST_TESTS:
        raise _refusal(f"has {len(tests)} conditions, and the limit is {MOST_TESTS}. Use $in for a choice of values")
    if (values := sum(len(test.values) for test in tests if isinstance(test, Holds))) > MOST_VALUES:
        raise _refusal(f"has {values:,} values, and the limit is {MOST_VALUES:,}")
    return condition


def _all_of(given: Mapping[str, Any], depth: int) -> Condition:
    if depth > _DEEPEST:
        raise _refusal(f"nests $or and $and more than {_DEEPEST} deep")
    found: list[Condition] = []
    for key, wanted in given.items():
        if key in ("$or", "$and"):
            if not (wanted and isinstance(wanted, list) and all(isinstance(part, dict) for part in wanted)):
                raise _refusal(f'needs a list of objects after {key}, such as [{{"a": 1}}, {{"b": 2}}]')
            parts = tuple(_all_of(part, depth + 1) for part in wanted)
            found.append(AnyOf(parts) if key == "$or" else AllOf(parts))
        elif key.startswith("$") or _UNSTORABLE.search(key):
            raise _refusal(f"has {key[:40]!a} where a key, $or or $and belongs")
        elif isinstance(wanted, dict):
            found += _operators(key, wanted)
        else:
            found.append(_equal(key, wanted))
    return AllOf(tuple(found))


def _operators(key: str, wanted: Mapping[str, Any]) -> list[Condition]:
    if not wanted:
        raise _refusal(f"has an empty object under {key[:40]!a}. Give a value, or one of {_OPERATORS}")
    found: list[Condition] = []
    for operator, value in wanted.items():
        if operator in ("$eq", "$ne"):
            test = _equal(key, value)
        elif operator in ("$in", "$nin"):
            if not isinstance(value, list):
                raise _refusal(f"needs a list after {operator}")
            test = Holds(key, tuple(_encoded(key, item) for item in value)) if value else AnyOf(())
        elif operator == "$exists":
            if not isinstance(value, bool):
                raise _refusal("needs true or false after $exists")
            test = facets.exists(key) if value else Not(facets.exists(key))
        elif operator in _BOUNDS:
            continue
        else:
            raise _refusal(f"has the unknown operator {operator[:40]!a} under {key[:40]!a}. Known: {_OPERATORS}")
        found.append(Not(test) if operator in ("$ne", "$nin") else test)
    if bounds := {operator: wanted[operator] for operator in _BOUNDS if operator in wanted}:
        found.append(_within(key, bounds))
    return found


def _equal(key: str, value: object) -> Condition:
    """A stored list equals each of its items. A list asks for all of its own, and null for no value."""
    if value is None or value == []:
        return Not(facets.exists(key))
    items = value if isinstance(value, list) else [value]
    return AllOf(tuple(Holds(key, (_encoded(key, item),)) for item in items))


def _within(key: str, bounds: Mapping[str, object]) -> Within:
    """Numbers compare with numbers only, and texts with texts."""
    texts = {operator: _encoded(key, value) for operator, value in bounds.items()}
    types = set(map(facets.of_same_type, texts.values()))
    if len(types) > 1 or any(isinstance(value, bool) for value in bounds.values()):
        raise _refusal(f"needs numbers, or else texts, as the bounds of {key[:40]!a}")
    low, high = types.pop()
    for operator, text in texts.items():
        edge = facets.just_after(text) if operator in ("$gt", "$lte") else text
        low, high = (max(low, edge), high) if operator.startswith("$gt") else (low, min(high, edge))
    return Within(key, low, high)


def _encoded(key: str, value: object) -> str:
    if isinstance(value, str) and not _UNSTORABLE.search(value):
        return facets.encoded(value)
    if (isinstance(value, int) and abs(value) <= LARGEST_ID) or (isinstance(value, float) and math.isfinite(value)):
        return facets.encoded(value)
    raise _refusal(f"compares {key[:40]!a} with something that is not a text, a boolean or a number that JSON carries")


def _tests_in(condition: Condition) -> list[Condition]:
    if isinstance(condition, Not):
        return _tests_in(condition.condition)
    if isinstance(condition, AllOf | AnyOf) and condition.conditions:
        return [test for part in condition.conditions for test in _tests_in(part)]
    return [condition]


def _refusal(problem: str) -> Invalid:
    return Invalid(f"The `metadata` filter {problem}.")
