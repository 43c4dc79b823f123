"""What both sides know of the files that `memhold export` writes. docs/import-export.md describes them."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

# Format 2 added `metadata`, `files`, `path`, `url` and `stale`. An export that has none of them is written as format 1.
JSONL_VERSION = 2
MARKDOWN_VERSION = 1

_CHUNK_BYTES = 1 << 16
# What JSON leaves as it is, and a terminal obeys, turns the text's direction, ends a line, or YAML forbids.
_NOT_INERT = re.compile("[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")


def too_new(found: object, known: int) -> str:
    return f"written in export format {str(found)[:20]}, and this memhold reads format {known}; upgrade memhold"


def json_line(record: Mapping[str, object]) -> bytes:
    return f"{inert_json(record)}\n".encode()


def inert_json(value: object) -> str:
    """JSON that is safe to print, and is YAML too. Reading it gives exactly `value`."""
    return _NOT_INERT.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))


def json_lines(records: Iterable[Mapping[str, object]]) -> Iterator[bytes]:
    """A value may be an iterator of records, which is written as a list without being held whole.

    Several lines go in one chunk, because each chunk of a streamed reply costs a change of thread.
    """
    chunk = bytearray()
    for record in records:
        for piece in chain(_pieces(record), [b"\n"]):
            chunk += piece
            if len(chunk) >= _CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
    yield bytes(chunk)


def streamed_fields(record: Mapping[str, object]) -> dict[str, Iterator[Mapping[str, object]]]:
    return {name: value for name, value in record.items() if isinstance(value, Iterator)}


def _pieces(record: Mapping[str, object]) -> Iterator[bytes]:
    streamed = streamed_fields(record)
    yield json_line({name: value for name, value in record.items() if name not in streamed}).removesuffix(b"}\n")
    for name, items in streamed.items():
        yield f', "{name}": ['.encode()
        for index, item in enumerate(items):
            yield b", " if index else b""
            yield from _pieces(item)
        yield b"]"
    yield b"}"


def end_record(memories: int) -> dict[str, object]:
    return {"kind": "end", "memories": memories}
