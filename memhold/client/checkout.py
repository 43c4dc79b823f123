"""Reads a git checkout's own files, since starting git would double a hook's time."""

import re
from pathlib import Path


def checkout_root(folder: Path) -> Path | None:
    """None also for a folder that has been deleted, or that this user may not enter."""
    try:
        folder = folder.resolve()
        return next((place for place in (folder, *folder.parents) if (place / ".git").exists()), None)
    except OSError:
        return None


def current_branch(root: Path) -> str | None:
    head = _read(git_dir(root) / "HEAD").strip()
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else None


def keep_out_of_git(file: Path) -> None:
    """Lists the file in its checkout's own ignore list, which is not committed."""
    if root := checkout_root(file.parent):
        relative = (file.parent.resolve() / file.name).relative_to(root).as_posix()
        pattern = "/" + re.sub(r"([\\*?\[])", r"\\\1", relative)
        exclude = common_dir(root) / "info/exclude"
        if pattern not in _read(exclude).splitlines():
            exclude.parent.mkdir(exist_ok=True)
            with exclude.open("a", encoding="utf-8") as lines:
                lines.write(f"\n{pattern}\n")


def remotes(root: Path) -> list[str]:
    """The addresses of `origin` (or else the first remote) and `upstream`. Others may be unrelated repositories."""
    urls: dict[str, str] = {}
    remote = None
    for line in _read(common_dir(root) / "config").splitlines():
        line = line.strip()
        if line.startswith("["):
            remote = line.split('"')[1] if line.lower().startswith('[remote "') else None
        elif remote and line.partition("=")[0].strip().lower() == "url":
            urls.setdefault(remote, line.partition("=")[2].split(" #")[0].split(" ;")[0].strip(' "'))
    main = urls.get("origin") or next(iter(urls.values()), "")
    return [address for address in dict.fromkeys(map(_address, (main, urls.get("upstream", "")))) if address]


def _address(url: str) -> str:
    """HOST/OWNER/NAME, the same for a repository's SSH and HTTPS URLs, and without any user or password."""
    path = url.replace("\\", "/").partition("?")[0].rstrip("/").removesuffix(".git")
    _, has_scheme, path = path.rpartition("://")
    path = path.rpartition("@")[2]
    if has_scheme:
        path = re.sub(r"^([^/]*):\d+(?=/)", r"\1", path)
    return "/".join(filter(None, re.split("[/:]", path))).replace("%20", " ").lower()


def git_dir(root: Path) -> Path:
    """In a worktree or a submodule, `.git` is a file that points to the real folder."""
    pointer = _read(root / ".git").strip()
    return root / pointer.removeprefix("gitdir:").strip() if pointer.startswith("gitdir:") else root / ".git"


def common_dir(root: Path) -> Path:
    """The folder that all of a repository's worktrees share."""
    own = git_dir(root)
    return (own / _read(own / "commondir").strip()).resolve()


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""
