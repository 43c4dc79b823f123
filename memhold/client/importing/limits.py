"""How much an import will read. docs/import-export.md states these."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    files: int = 500_000
    unpacked_bytes: int = 8 << 30
    archive_depth: int = 3
    # How many times its own size an archive's member may unpack to, once it is larger than `ratio_applies_from`.
    unpacking_ratio: int = 500
    ratio_applies_from: int = 32 << 20
    # Of one JSON record, line or CSV cell.
    record_characters: int = 32 << 20
    # Of the text of one note or document.
    document_characters: int = 16 << 20
    # Of one PDF or Word file, and what converting one document may take.
    document_bytes: int = 100 << 20
    converting_bytes: int = 512 << 20
    converting_seconds: int = 120
