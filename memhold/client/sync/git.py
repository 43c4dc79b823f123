"""Asks git about a checkout and its history. It changes nothing, and fetches nothing."""

import os
import subprocess
from collections.abc import Collection, Generator
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memhold.client import config
from memhold.errors import Invalid

_REGULAR_FILE = "100"
_LONGEST_WALK = 20_000
_RECENT = 2000
_MOST_PATH_ARGUMENTS = 50
_OPTIONS = ("--literal-pathspecs", "-c", "log.showSignature=false", "-c", "log.follow=false")
# A git hook that runs `memhold sync` inherits these, which could point at another repository than the folder's.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class Commit(NamedTuple):
    id: str
    at: int


class Tracked(NamedTuple):
    """`sparse` says that a sparse checkout leaves the file out."""

    blob: str
    sparse: bool


class Git:
    """Answers are kept, so make a new one when the checkout may have changed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._exists: dict[str, bool] = {}
        inherited = {name: value for name, value in config.environment().items() if name not in _LOCATIONS}
        self._environment = inherited | {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}

    @cached_property
    def tracked(self) -> dict[str, Tracked]:
        """Regular files only: neither symbolic links nor submodules."""
        done = self._run("ls-files", "-z", "--stage", "-t")
        if done.returncode:
            raise Invalid(f"git cannot read {self.root}: {done.stderr.decode(errors='replace').strip()}")
        found = {}
        for entry in _fields(done.stdout):
            facts, _, path = entry.partition("\t")
            tag, mode, blob, _ = facts.split()
            if mode.startswith(_REGULAR_FILE):
                found[path] = Tracked(blob, tag == "S")
        return found

    def vendored(self, paths: Collection[str]) -> set[str]:
        """Those that .gitattributes marks as `linguist-vendored`."""
        given = b"\0".join(map(os.fsencode, paths))
        found = _fields(self._run("check-attr", "-z", "--stdin", "linguist-vendored", given=given).stdout)
        return {path for path, value in zip(found[::3], found[2::3], strict=True) if value in ("set", "true")}

    @cached_property
    def head(self) -> Commit | None:
        return next(iter(self._commits("-1", "HEAD", "--")), None)

    @cached_property
    def uncommitted(self) -> set[str]:
        if self.head is None:
            return set(self.tracked)
        return set(_fields(self._run("diff", "-z", "--name-only", "--no-renames", "HEAD", "--").stdout))

    @cached_property
    def is_shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    @cached_property
    def first_commit(self) -> str | None:
        return None if self.is_shallow else self.text("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")

    @cached_property
    def history(self) -> list[Commit]:
        """The branch's own commits, newest first."""
        return self._commits(f"-{_LONGEST_WALK}", "HEAD", "--")

    @cached_property
    def deleted(self) -> set[str]:
        """The files that the branch's recent commits have deleted or renamed, and the folders that held them."""
        recent = f"{self.history[_RECENT].id}..HEAD" if len(self.history) > _RECENT else "HEAD"
        shown = ("--first-parent", "-m", "--diff-filter=D", "--no-renames", "--name-only", "--format=")
        files = {field.removeprefix("\n") for field in self.log(*shown, recent, "--")}
        return {path[:end] for path in files for end, sign in enumerate(f"{path}/") if sign == "/"}

    def changes_to(self, path: str, limit: int) -> list[Commit]:
        return self._commits(f"-{limit}", "HEAD", "--", path)

    def has(self, revision: str) -> bool:
        if revision not in self._exists:
            self._exists[revision] = not self._run("cat-file", "-e", revision).returncode
        return self._exists[revision]

    def is_ancestor(self, earlier: str, later: str) -> bool:
        """Also True for one and the same commit, and False if either is unknown."""
        return not self._run("merge-base", "--is-ancestor", earlier, later).returncode

    def files_at(self, commit: str) -> list[str]:
        return _fields(self._run("ls-tree", "-r", "-z", "--name-only", commit).stdout)

    def content_at(self, commit: str, path: str, limit: int) -> bytes | None:
        """None if the file was not there, or is larger than `limit`."""
        with self._start("cat-file", "blob", f"{commit}:{path}") as process:
            content = process.stdout.read(limit + 1) if process.stdout else b""
        return None if process.returncode or len(content) > limit else content

    def renames(self, *commits: str) -> dict[str, str]:
        """Old and new paths between two commits, or between one and the working tree."""
        found = _fields(self._run("diff", "-z", "--name-status", "-M", "--diff-filter=R", *commits, "--").stdout)
        return dict(zip(found[1::3], found[2::3], strict=True))

    def last_changed(self, paths: Collection[str]) -> dict[str, int]:
        """When the branch last changed each file's content or name."""
        wanted, found, at = set(paths), dict[str, int](), 0
        narrowed = paths if len(paths) <= _MOST_PATH_ARGUMENTS else ()
        walk = ("--first-parent", "-m", "--root", f"-{_LONGEST_WALK}", "--raw", "--no-renames", "--format=%ct")
        with closing(self.log(*walk, "HEAD", "--", *narrowed)) as fields:
            while len(found) < len(wanted) and (field := next(fields, None)) is not None:
                if not field.lstrip().startswith(":"):
                    at = int(field or at)
                elif (path := next(fields)) in wanted and len(set(field.split()[2:4])) == 2:
                    found.setdefault(path, at)
        return found

    def log(self, *arguments: str) -> Generator[str]:
        """The NUL-separated fields of `git log -z`, read as far as the caller iterates."""
        with self._start("log", "-z", *arguments) as process:
            rest = b""
            try:
                while process.stdout and (chunk := process.stdout.read(1 << 16)):
                    *whole, rest = (rest + chunk).split(b"\0")
                    yield from map(os.fsdecode, whole)
            finally:
                process.kill()

    def text(self, *arguments: str) -> str | None:
        done = self._run(*arguments)
        return None if done.returncode else done.stdout.decode(errors="replace").strip() or None

    def _commits(self, *arguments: str) -> list[Commit]:
        lines = (self.text("rev-list", "--first-parent", "--timestamp", *arguments) or "").splitlines()
        return [Commit(commit, int(at)) for at, commit in map(str.split, lines)]

    def _run(self, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                ["git", *_OPTIONS, *arguments], cwd=self.root, env=self._environment, input=given, capture_output=True
            )
        except FileNotFoundError:
            raise Invalid(f"{self.root} is a git checkout, but git is not installed. Install it.") from None

    def _start(self, *arguments: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            ["git", *_OPTIONS, *arguments],
            cwd=self.root,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
