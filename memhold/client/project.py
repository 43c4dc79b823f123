"""Finds the project that a folder belongs to. Reads git's files itself: starting git would double a hook's time."""

import re
import unicodedata
import zlib
from pathlib import Path
from typing import NamedTuple

from memhold.errors import Invalid

PROJECT_FILE = ".memhold.toml"
KINDS = ("decision", "correction", "fix", "preference", "handoff")
# A preference is personal and a handoff quotes its author's prompts, so sharing either takes naming it.
TEAM_KINDS = frozenset({"decision", "correction", "fix"})
_VERSION = 1
_MAX_NAME = 48


class Project(NamedTuple):
    name: str
    root: Path
    shared: frozenset[str] = frozenset()
    capture: bool = True
    problem: str | None = None
    """Why the project file was ignored. Captures then stay private."""

    @property
    def namespace(self) -> str:
        return f"projects/{self.name}"

    @property
    def tag(self) -> str:
        """Ties a private memory to the project."""
        return f"project:{self.name}"


def find_project(folder: Path) -> Project | None:
    """The nearest project file inside the checkout decides; without one, the name of the checkout's remote does."""
    root = checkout_root(folder)
    if root is None:
        return None
    folder = folder.resolve()
    inside = [place for place in (folder, *folder.parents) if place.is_relative_to(root)]
    file = next((place / PROJECT_FILE for place in inside if (place / PROJECT_FILE).is_file()), None)
    name = _remote_name(root) or _slug(_common_dir(root).parent.name)
    if file is None:
        return Project(name, root)
    try:
        return _read_project_file(file, name, root)
    except Invalid as error:
        return Project(name, root, problem=f"{file} is ignored: {error.message}")


def checkout_root(folder: Path) -> Path | None:
    """None also for a folder that has been deleted, or that this user may not enter."""
    try:
        folder = folder.resolve()
        return next((place for place in (folder, *folder.parents) if (place / ".git").exists()), None)
    except OSError:
        return None


def current_branch(root: Path) -> str | None:
    head = _read(_git_dir(root) / "HEAD").strip()
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else None


def keep_out_of_git(file: Path) -> None:
    """Lists the file in its checkout's own ignore list, which is not committed."""
    if root := checkout_root(file.parent):
        relative = (file.parent.resolve() / file.name).relative_to(root).as_posix()
        pattern = "/" + re.sub(r"([\\*?\[])", r"\\\1", relative)
        exclude = _common_dir(root) / "info/exclude"
        if pattern not in _read(exclude).splitlines():
            exclude.parent.mkdir(exist_ok=True)
            with exclude.open("a", encoding="utf-8") as lines:
                lines.write(f"\n{pattern}\n")


def _read_project_file(file: Path, default_name: str, root: Path) -> Project:
    import tomllib

    try:
        raw = file.read_bytes()
        settings = tomllib.loads(raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"))
    except (OSError, ValueError) as error:
        raise Invalid(f"it cannot be read as TOML ({error}).") from None
    if settings.pop("version", _VERSION) != _VERSION:
        raise Invalid(f"this memhold reads version {_VERSION} only. Upgrade memhold.")
    name = settings.pop("project", default_name)
    share = settings.pop("share", False)
    capture = settings.pop("capture", True)
    if settings:
        raise Invalid(f"{min(settings)!r} is not a setting. Use project, share, capture and version.")
    if not isinstance(name, str) or not name.strip():
        raise Invalid('project must be a name, as in project = "billing".')
    if isinstance(share, bool):
        share = list(TEAM_KINDS) if share else []
    if not isinstance(share, list) or any(kind not in KINDS for kind in share):
        raise Invalid(f"share must be true, false or a list out of {', '.join(KINDS)}.")
    if not isinstance(capture, bool):
        raise Invalid("capture must be true or false.")
    return Project(_slug(name.removeprefix("projects/")), root, frozenset(share), capture)


def _remote_name(root: Path) -> str | None:
    urls: dict[str, str] = {}
    remote = None
    for line in _read(_common_dir(root) / "config").splitlines():
        line = line.strip()
        if line.startswith("["):
            remote = line.split('"')[1] if line.lower().startswith('[remote "') else None
        elif remote and line.partition("=")[0].strip().lower() == "url":
            urls.setdefault(remote, line.partition("=")[2].split(" #")[0].split(" ;")[0].strip(' "'))
    url = urls.get("origin") or next(iter(urls.values()), "")
    path = url.replace("\\", "/").partition("?")[0].rstrip("/").removesuffix(".git").rstrip("/")
    # Only the last part of the path is kept, so a password in the URL goes nowhere.
    name = path.replace(":", "/").rpartition("/")[2].rpartition("@")[2]
    return _slug(name.replace("%20", " ")) if name else None


def _slug(name: str) -> str:
    letters = "".join(char for char in unicodedata.normalize("NFKD", name.lower()) if not unicodedata.combining(char))
    slug = re.sub(r"[^a-z0-9._-]+", "-", letters).strip("._-")
    if slug and len(slug) <= _MAX_NAME and letters.isascii():
        return slug
    # Names that would lose letters must not fall together.
    return f"{slug[: _MAX_NAME - 9] or 'project'}-{zlib.crc32(letters.encode(errors='replace')):08x}"


def _git_dir(root: Path) -> Path:
    """In a worktree or a submodule, `.git` is a file that points to the real folder."""
    pointer = _read(root / ".git").strip()
    return root / pointer.removeprefix("gitdir:").strip() if pointer.startswith("gitdir:") else root / ".git"


def _common_dir(root: Path) -> Path:
    git_dir = _git_dir(root)
    return (git_dir / _read(git_dir / "commondir").strip()).resolve()


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""
