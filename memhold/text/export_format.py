"""The versions of what `memhold export` writes. docs/import-export.md describes both formats."""

JSONL_VERSION = 1
MARKDOWN_VERSION = 1


def too_new(found: object, known: int) -> str:
    return f"written in export format {str(found)[:20]}, and this memhold reads format {known}; upgrade memhold"
