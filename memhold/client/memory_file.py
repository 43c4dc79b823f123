"""Keeps a primer in a Markdown file, for tools that read files but have no hooks."""

import os
from pathlib import Path

from memhold.client.checkout import keep_out_of_git
from memhold.client.whole_file import replacing
from memhold.errors import Invalid

BEGIN, END = "<!-- memhold:begin (`memhold context --write` replaces this part) -->", "<!-- memhold:end -->"


def write_primer(path: Path, primer: str) -> None:
    """Keeps whatever else the file holds. Stored text cannot forge a marker, since its angle brackets are escaped."""
    try:
        is_new = not path.exists()
        old = "" if is_new else path.read_bytes().decode()
        before, begun, rest = old.partition(BEGIN)
        _, ended, after = rest.partition(END)
        if begun and not ended:
            raise Invalid(f"{path} lacks the line {END}, so it was left untouched. Put that line back.")
        if not (is_new or os.access(path, os.W_OK)):
            raise Invalid(f"{path} is read-only, so it was left untouched. Name another file.")
        newline = "\r\n" if "\r\n" in old else "\n"
        if not begun:
            before, after = (before.rstrip("\r\n") + newline * 2 if before else ""), newline
        block = f"{BEGIN}\n{primer}\n{END}".replace("\n", newline)
        with replacing(path, keep_mode=True) as file:
            file.write((before + block + after).encode())
        if is_new:
            keep_out_of_git(path)  # a primer holds its reader's private memories
    except UnicodeDecodeError:
        raise Invalid(f"{path} is not UTF-8 text, so it was left untouched. Convert it, or name another.") from None
    except OSError as error:
        raise Invalid(f"Cannot write {error.filename or path}: {error.strerror}. Name another file.") from None
