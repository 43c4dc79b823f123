"""The files behind a path: itself, a folder's, an archive's, or standard input. Nothing is unpacked by its own name."""

import gzip
import io
import lzma
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from memhold.client.importing.entries import Failed, Skipped, Unreadable
from memhold.client.importing.limits import Limits

_CLUTTER = {"__MACOSX", "node_modules", "__pycache__", "Thumbs.db", "desktop.ini"}
# zipfile raises RuntimeError for a password, NotImplementedError (one of those) for a method, ValueError for an offset.
_READ_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass
class Source:
    """One file, which can be read any number of times."""

    name: str
    size: int
    opener: Callable[[], IO[bytes]]
    path: Path | None = None
    # Changes when the content does.
    stamp: str = ""
    position: int = 0

    def open(self) -> IO[bytes]:
        self.position = 0
        return io.BufferedReader(_Metered(self), 1 << 16)

    def start(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)


class _Metered(io.RawIOBase):
    """Counts what is read, for the progress bar, and turns every way that reading fails into one."""

    _stream: IO[bytes] | None = None

    def __init__(self, source: Source) -> None:
        self._source = source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            self._stream = self._stream or self._source.opener()
            data = self._stream.read(len(buffer))
        except _READ_ERRORS as error:
            raise Unreadable(f"cannot be read: {_cause(error)}") from error
        buffer[: len(data)] = data
        self._source.position += len(data)
        return len(data)

    def close(self) -> None:
        if self._stream:
            self._stream.close()
        super().close()


def _cause(error: Exception) -> str:
    if "password" in str(error):
        return "it needs a password; unpack the archive first"
    return getattr(error, "strerror", None) or str(error) or "it is cut short"


def _is_clutter(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or name in _CLUTTER


class Sources(ExitStack):
    """Finds sources, and holds the archives and temporary files behind them until it is closed."""

    def __init__(self, limits: Limits | None = None) -> None:
        super().__init__()
        self._limits = limits or Limits()
        self._files = 0
        self._unpacked = 0

    def of_path(self, path: Path) -> list[Source | Skipped | Failed]:
        if path.is_dir():
            return list(self._folder(path))
        try:
            if not path.is_file():
                with path.open("rb") as pipe:
                    return self.of_stream(pipe, path.name)
            return list(self._expand(on_disk(path, path.name), 0))
        except OSError as error:
            raise Unreadable(f"Cannot read {path}: {_cause(error)}.") from error

    def of_stream(self, stream: IO[bytes], name: str = "standard input") -> list[Source | Skipped | Failed]:
        path = self._scratch()
        checksum = 0
        with path.open("wb") as copy:
            while chunk := stream.read(1 << 20):
                checksum = zlib.crc32(chunk, checksum)
                copy.write(chunk)
        return list(self._expand(Source(name, path.stat().st_size, lambda: path.open("rb"), path, str(checksum)), 0))

    def _scratch(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="memhold-"))) / "file"

    def _folder(self, root: Path) -> Iterator[Source | Skipped | Failed]:
        errors: list[OSError] = []
        for folder, folders, files in os.walk(root, onerror=errors.append):
            folders[:] = sorted(name for name in folders if not _is_clutter(name))
            linked = [name for name in folders if Path(folder, name).is_symlink()]
            for path in (Path(folder, name) for name in sorted(files + linked) if not _is_clutter(name)):
                name = os.fsencode(path.relative_to(root).as_posix()).decode(errors="replace")
                # A link in a folder from elsewhere could point at any file of the user's.
                if path.is_symlink() or not path.is_file():
                    yield Skipped(name, "a symbolic link or special file")
                else:
                    yield from self._expand(on_disk(path, name), 0)
        for error in errors:
            yield Failed(str(error.filename), f"cannot be read: {_cause(error)}")

    def _expand(self, source: Source, depth: int) -> Iterator[Source | Skipped | Failed]:
        self._files += 1
        if self._files > self._limits.files:
            raise Unreadable(f"There are more than {self._limits.files:,} files. Import a part at a time.")
        try:
            magic = source.start(4)
            if magic not in (b"PK\x03\x04", b"PK\x05\x06") and not magic.startswith(b"\x1f\x8b"):
                yield source
            elif depth >= self._limits.archive_depth:
                yield Failed(source.name, f"archives are nested more than {depth} deep; unpack it first")
            elif magic.startswith(b"PK"):
                yield from self._zip(source, depth)
            else:
                yield from self._expand(self._gunzip(source), depth + 1)
        except Unreadable as error:
            if self._files > self._limits.files:
                raise
            yield Failed(source.name, error.message)
        except _READ_ERRORS as error:
            yield Failed(source.name, f"the archive is damaged or incomplete ({_cause(error)}); download it again")

    def _zip(self, source: Source, depth: int) -> Iterator[Source | Skipped | Failed]:
        path = source.path
        if path is None:
            path = self._scratch()
            with source.open() as stream, path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        archive = self.enter_context(zipfile.ZipFile(path))
        if {"[Content_Types].xml", "META-INF/manifest.xml"} & set(archive.namelist()):
            is_word = any(name.startswith("word/document") for name in archive.namelist())
            archive.close()
            yield source if is_word else Skipped(source.name, "an office document; save it as CSV, PDF or Word first")
            return
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            inner = PurePosixPath(member.filename.replace("\\", "/").lstrip("/"))
            if member.filename.endswith(("/", "\\")) or any(_is_clutter(part) for part in inner.parts):
                continue
            name = f"{source.name}/{inner}"
            try:
                # zipfile gives no more than the size that a member declares, so that size can be trusted.
                self._admit(member.file_size, member.file_size, member.compress_size)
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise Unreadable("its compression method cannot be read in bounded steps; unpack the zip first")
            except Unreadable as error:
                yield Failed(name, error.message)
                continue
            found = Source(name, member.file_size, partial(archive.open, member), stamp=str(member.CRC))
            yield from self._expand(found, depth + 1)

    def _gunzip(self, source: Source) -> Source:
        path, size = self._scratch(), 0
        with source.open() as packed, gzip.open(packed) as stream, path.open("wb") as copy:
            while chunk := stream.read(1 << 20):
                size += len(chunk)
                self._admit(len(chunk), size, source.size)
                copy.write(chunk)
        return Source(source.name.removesuffix(".gz"), size, lambda: path.open("rb"), path, source.stamp)

    def _admit(self, added: int, size: int, packed_size: int) -> None:
        if size > self._limits.ratio_applies_from and size > packed_size * self._limits.unpacking_ratio:
            ratio = self._limits.unpacking_ratio
            raise Unreadable(f"unpacks to over {ratio} times its size; if you trust it, unpack it first")
        if self._unpacked + added > self._limits.unpacked_bytes:
            most = self._limits.unpacked_bytes >> 30
            raise Unreadable(f"archives unpack to over {most} GB; if you trust them, unpack them")
        self._unpacked += added


def on_disk(path: Path, name: str) -> Source:
    status = path.stat()
    return Source(name, status.st_size, lambda: path.open("rb"), path, f"{path.resolve()} {status.st_mtime_ns}")
