"""Turns the values that SQLite takes into ones that psycopg sends with the same meaning."""

from typing import Any

from psycopg.types.numeric import Int4, Int8

from memhold.errors import Invalid


def adapt(value: Any) -> Any:
    """A tuple becomes an array. Flags and enumerations become their plain values, as they do in SQLite."""
    if isinstance(value, str):
        if "\0" in value:
            raise Invalid("Text may not hold a NUL character.")
        return str(value)
    if isinstance(value, int):
        # psycopg would pick smallint, in which sums overflow; and functions such as substr take no bigint.
        return Int4(value) if abs(value) < 2**31 else Int8(value)
    if isinstance(value, float):
        return float(value)
    if isinstance(value, tuple):
        return [int(item) if isinstance(item, int) else adapt(item) for item in value]
    return None if value is None else memoryview(value).tobytes()
