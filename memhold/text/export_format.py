"""What both sides know of the files that `memhold export` writes. docs/import-export.md describes them."""

import json
from collections.abc import Iterable, Iterator, Mapping

JSONL_VERSION = 1
MARKDOWN_VERSION = 1

_CHUNK_BYTES = 1 << 16


def too_new(found: object, known: int) -> str:
    return f"written in export format {str(found)[:20]}, and this memhold reads format {known}; upgrade memhold"


def json_line(record: Mapping[str, object]) -> bytes:
    """Unicode's own line breaks are escaped, since some programs split lines at them."""
    text = json.dumps(record, ensure_ascii=False)
    for mark in "\x85\u2028\u2029":
        text = text.replace(mark, f"\\u{ord(mark):04x}")
    return f"{text}\n".encode()


def json_lines(records: Iterable[Mapping[str, object]]) -> Iterator[bytes]:
    """Several lines to a piece, because each piece of a streamed reply costs a change of thread."""
    chunk = bytearray()
    for record in records:
        chunk += json_line(record)
        if len(chunk) >= _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)


def end_record(memories: int) -> dict[str, object]:
    return {"kind": "end", "memories": memories}
