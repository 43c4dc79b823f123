"""One of an editor's files: read as it was saved, and written back the same way."""

import codecs
import difflib
import os
from pathlib import Path

from memhold.client.editors.jsonc import JsonDocument
from memhold.client.editors.toml import TomlDocument
from memhold.client.whole_file import replacing
from memhold.errors import Conflict, Invalid

Document = JsonDocument | TomlDocument

# Notepad and PowerShell write these, and the file is written back with the same one.
_ENCODING_BY_BOM = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class SettingsFile:
    """Raises `Invalid` if the file cannot be read or parsed. A missing file reads as an empty one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._raw = self._read()
        self._bom = next((bom for bom in _ENCODING_BY_BOM if self._raw.startswith(bom)), b"")
        self._encoding = _ENCODING_BY_BOM.get(self._bom, "utf-8")
        try:
            text = self._raw[len(self._bom) :].decode(self._encoding)
        except UnicodeDecodeError:
            raise Invalid("it is not UTF-8 text") from None
        self.document: Document = TomlDocument(text) if path.suffix == ".toml" else JsonDocument(text)
        self._before = self.document.text

    @property
    def changed(self) -> bool:
        return self.document.text != self._before

    def diff(self) -> str:
        """Without context lines, which could show another server's key."""
        lines = difflib.unified_diff(self._before.splitlines(), self.document.text.splitlines(), n=0, lineterm="")
        return "\n".join(line for line in list(lines)[2:] if not line.startswith("@@"))

    def check_writable(self) -> None:
        nearest = next(place for place in (self.path.resolve(), *self.path.resolve().parents) if place.exists())
        if not os.access(nearest, os.W_OK):
            raise Invalid("it is read-only")

    def write(self) -> None:
        """In one step, keeping the file's permissions, and through a symbolic link rather than over it."""
        self.path.resolve().parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path, keep_mode=True) as file:
            file.write(self._bom + self.document.text.encode(self._encoding))
            # The slow part comes first, so that the file has next to no time to change after the check.
            file.flush()
            os.fsync(file.fileno())
            if self._read() != self._raw:
                raise Conflict(f"{self.path} changed while it was being edited. Close the editor and try again.")

    def _read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise Invalid(f"it cannot be read ({error.strerror})") from None
