"""Packs the installed source, without the server's packages, as a wheel (PEP 427). It needs no build tool."""

import base64
import csv
import hashlib
import io
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from memhold import __version__

SERVER_PACKAGES = ("auth", "engine", "memory", "server", "storage")

# A test holds these lists to what the packed source imports, and their bounds to those in pyproject.toml.
REQUIREMENTS = (
    "boltons>=25,<27",
    "chardet>=7.8,<8",
    "click>=8.2,<9",
    "httpx2>=2.18,<3",
    "markdown-it-py>=4,<5",
    "platformdirs>=4,<5",
    "pydantic>=2.12,<3",
    "pydantic-core>=2.41,<3",
    "python-dateutil>=2.9,<5",
    "pyyaml>=6,<7",
    "tomlkit>=0.13,<1",
    "tzdata>=2025; sys_platform == 'win32'",
)
EXTRAS = {
    "anthropic": ("anthropic>=2.25,<3",),
    "langgraph": ("langgraph>=1.3,<2",),
    "readers": (
        "apsw>=3.51.3,<4",
        "beautifulsoup4>=4.13,<5",
        "google-re2>=1.1,<2",
        "lxml>=6,<7",
        "mammoth>=1.11,<2",
        "markdownify>=1.2,<2",
        "pypdfium2>=5,<6",
        "rich>=14,<16",
    ),
}

_INFO = f"memhold-{__version__}.dist-info"
_PACKAGE = Path(__file__).parents[2]
_SUFFIXES = (".py", ".pyi", ".md", ".typed", ".json", ".toml", ".txt", ".yaml")


@dataclass(frozen=True)
class Wheel:
    """`build` tells apart two wheels of one version. The client finds it in its own metadata, in the file BUILD."""

    content: bytes
    build: str


def source_files() -> dict[str, Path]:
    """By their names in the wheel."""
    tops = [path for path in _PACKAGE.iterdir() if path.name not in SERVER_PACKAGES]
    files = [path for top in tops for path in (top, *top.rglob("*")) if path.suffix in _SUFFIXES]
    return dict(sorted((path.relative_to(_PACKAGE.parent).as_posix(), path) for path in files))


@cache
def wheel() -> Wheel:
    """The same source gives the same bytes, on every node."""
    files = {name: path.read_bytes() for name, path in source_files().items()}
    files[f"{_INFO}/METADATA"] = _metadata().encode()
    files[f"{_INFO}/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: memhold\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{_INFO}/entry_points.txt"] = b"[console_scripts]\nmemhold = memhold.__main__:main\n"
    build = hashlib.sha256(_record(files)).hexdigest()[:12]
    files[f"{_INFO}/BUILD"] = build.encode()
    files[f"{_INFO}/RECORD"] = _record(files)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return Wheel(packed.getvalue(), build)


def _metadata() -> str:
    lines = [
        "Metadata-Version: 2.4",
        "Name: memhold",
        f"Version: {__version__}",
        "Summary: The light client of memhold: its commands for a laptop, its hooks and its Python library.",
        "License-Expression: MIT",
        "Requires-Python: >=3.11",
        *(f"Requires-Dist: {requirement}" for requirement in REQUIREMENTS),
    ]
    for extra, requirements in EXTRAS.items():
        lines += [f"Provides-Extra: {extra}", *(f"Requires-Dist: {one}; extra == '{extra}'" for one in requirements)]
    return "\n".join(lines) + "\n"


def _record(files: dict[str, bytes]) -> bytes:
    record = io.StringIO()
    writer = csv.writer(record, lineterminator="\n")
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        writer.writerow([name, f"sha256={digest}", len(content)])
    writer.writerow([f"{_INFO}/RECORD", "", ""])
    return record.getvalue().encode()
