"""Brings a folder up to date with an export, touching only the files that an export wrote there."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from memhold.errors import Conflict

_OURS = (b"---\nmemhold: ", b"---\r\nmemhold: ")
_FOLDERS = ("memories", "entities", "namespaces")


def update(root: Path, pages: Iterable[tuple[str, str]]) -> dict[str, int]:
    """Unchanged files keep their times. The note of a memory that was forgotten since the last export is removed."""
    _require_ours(root, root / "index.md")
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    stale = {path: path.stat().st_ino for path in _exported_before(root)}
    written, current = 0, set()
    for name, text in pages:
        path, data = root / name, text.encode()
        _require_ours(root, path)
        if not path.exists() or path.read_bytes() != data:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            written += 1
        if stale:
            # Where the file system ignores case, an old name may be another spelling of this one.
            current.add((path.stat().st_ino, str(path).casefold()))
    removed = [path for path, inode in stale.items() if (inode, str(path).casefold()) not in current]
    for path in removed:
        path.unlink()
        with suppress(OSError):
            os.removedirs(path.parent)
    return {"written": written, "removed": len(removed)}


def _exported_before(root: Path) -> Iterator[Path]:
    for top in _FOLDERS:
        if not (root / top).is_symlink():
            for folder, _, names in os.walk(root / top):
                yield from filter(_is_ours, (Path(folder, name) for name in names if name.endswith(".md")))


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(20).startswith(_OURS)


def _require_ours(root: Path, path: Path) -> None:
    inside = [root / part for part in path.relative_to(root).parents[:-1]]
    if any(folder.is_symlink() for folder in inside) or (os.path.lexists(path) and not _is_ours(path)):
        raise Conflict(f"{path} is in the way, and was not written by an export. Move it, or choose another folder.")
