"""File names that are safe on Linux, macOS and Windows, and inside Obsidian's links."""

import re
import unicodedata

_MOST_BYTES = 100
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def safe_name(text: str) -> str:
    kept = (
        char if char.isalnum() or char in "-_,.'+&" or unicodedata.category(char)[0] == "M" else " " for char in text
    )
    name = " ".join(unicodedata.normalize("NFC", "".join(kept)).split())
    name = name.encode()[:_MOST_BYTES].decode(errors="ignore").strip(" .").lstrip("- .")
    return f"_{name}" if _RESERVED.fullmatch(name) or not name else name


def heading_of(title: str, content: str) -> str:
    return " ".join((title.strip() or content.lstrip()[:300].partition("\n")[0][:80]).split())


def note_path(namespace: str, heading: str, memory_id: int) -> str:
    """Without `.md`. The id keeps names apart, also where the file system ignores case."""
    folders = "/".join(safe_name(part[:_MOST_BYTES]) for part in namespace.split("/"))
    return f"memories/{folders}/{safe_name(heading)} ({memory_id})"


def namespace_path(namespace: str) -> str:
    """No namespace holds a `+`, so no two share a page."""
    name = namespace.replace("/", "+")
    return f"namespaces/{'+' * bool(name.startswith('.') or _RESERVED.fullmatch(name))}{name}"
