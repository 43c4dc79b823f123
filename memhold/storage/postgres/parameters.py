"""The values that SQLite takes, as libpq sends them. They travel apart from the SQL."""

from typing import Any

from psycopg.pq import Format

from memhold.errors import Invalid

_INFERRED, _BYTEA, _INT8, _INT4, _FLOAT8 = 0, 17, 20, 23, 701
_TEXT, _BINARY = int(Format.TEXT), int(Format.BINARY)


def encode(value: Any) -> tuple[bytes | None, int, int]:
    """Its bytes, type and format. A tuple is an array, of the type of whatever it is compared with."""
    if isinstance(value, str):
        return _text(value), _INFERRED, _TEXT
    if isinstance(value, int):  # functions such as substr take no bigint
        return b"%d" % value, _INT4 if abs(value) < 2**31 else _INT8, _TEXT
    if isinstance(value, float):
        return float.__repr__(value).encode(), _FLOAT8, _TEXT
    if value is None:
        return None, _INFERRED, _TEXT
    if isinstance(value, tuple):
        items = [str(item) if type(item) is int else _item(item) for item in value]
        return _text(f"{{{','.join(items)}}}"), _INFERRED, _TEXT
    return bytes(memoryview(value)), _BYTEA, _BINARY


def _item(value: Any) -> str:
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    data, _, form = encode(value)
    return "NULL" if data is None else f'"\\\\x{data.hex()}"' if form == _BINARY else data.decode()


def _text(text: str) -> bytes:
    if "\0" in text:  # libpq would cut it short there
        raise Invalid("Text may not hold a NUL character.")
    return text.encode()
