"""A folder's files as a note may cite them: finding one by a mention, reading it, and following it when it is gone."""

import json
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

from memhold.client.sync.folder import Folder

# A larger file is only checked for being there.
LARGEST_FILE = 2 << 20
UNCOMMITTED = "uncommitted changes"
_MOST_RENAMES = 10


class Names:
    """The files and folders of one version of a repository."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.files = set(paths)

    @cached_property
    def folders(self) -> set[str]:
        found = {path.rpartition("/")[0] for path in self.files}
        return {folder[:end] for folder in found for end, sign in enumerate(f"{folder}/") if sign == "/" and end}

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.files:
            found[path.rpartition("/")[2]].append(path)
        return found

    def __contains__(self, path: str) -> bool:
        return path in self.files or path in self.folders

    def meant_by(self, mention: str) -> str | None:
        """The file or folder with that path, or else the only file whose path ends so."""
        if mention.rstrip("/") in self:
            return mention.rstrip("/")
        alike = [path for path in self.by_name.get(posixpath.basename(mention), ()) if path.endswith(f"/{mention}")]
        return alike[0] if len(alike) == 1 else None


class Tree:
    """The working tree, and through git the versions before it."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self.git = folder, folder.git
        self.names_at = lru_cache(4)(lambda commit: Names(self.git.files_at(commit) if self.git else ()))
        self.text = lru_cache(8)(self._text)
        self.text_at = lru_cache(8)(self._text_at)

    @cached_property
    def names(self) -> Names:
        return Names(self._folder.paths)

    def exists(self, path: str) -> bool:
        if path in self.names.folders:
            return True
        if self.git and path not in self.git.tracked and (self._folder.root / path).is_dir():
            return False  # only ignored files are left in it
        return self._folder.is_sparse(path) or (self._folder.root / path).exists()

    def blob(self, path: str) -> str | None:
        """None if the file differs from its last commit, or a sparse checkout leaves it out."""
        tracked = self.git.tracked.get(path) if self.git and path not in self.git.uncommitted else None
        return tracked.blob[:16] if tracked and not tracked.sparse else None

    def where(self, commit: str | None) -> str:
        """How a reason ends. Without a commit, the change has not been committed."""
        if commit:
            return f" in commit {commit[:12]}"
        head = self.git and self.git.head
        return f" in {UNCOMMITTED} after commit {head.id[:12]}" if head else ""

    def follow(self, path: str, blob: str | None) -> tuple[str | None, str | None]:
        """For a file or folder that is gone: its path now, or else None and the commit that deleted it, if any did."""
        git, commit, first = self.git, None, path
        for _ in range(_MOST_RENAMES):
            if not (git and git.head):
                break
            if git.has(f"HEAD:{path}"):
                commit, renames = None, git.renames("HEAD")
            elif last := git.changes_to(path, 1):
                commit, renames = last[0].id, git.renames(f"{last[0].id}^", last[0].id)
            else:
                commit = git.head.id if git.is_shallow or blob else None
                break
            if not (moved := renames.get(path) or _moved_folder(path, renames)):
                return None, commit
            if self.exists(path := moved):
                return path, None
        # Without history, it is known by its content or by a name that no other file has.
        same = [name for name, file in git.tracked.items() if file.blob.startswith(blob)] if git and blob else []
        alike = same or self.names.by_name.get(posixpath.basename(first), [])
        return (alike[0], None) if len(alike) == 1 and alike[0] != first else (None, commit)

    def _text(self, path: str) -> str | None:
        """None for a folder, and for a file that is too large or cannot be read."""
        if path not in self.names.files:
            return None
        try:
            with (self._folder.root / path).open("rb") as stream:
                return _decoded(stream.read(LARGEST_FILE + 1))
        except OSError:
            return None

    def _text_at(self, commit: str, path: str) -> str | None:
        content = self.git.content_at(commit, path, LARGEST_FILE) if self.git else None
        return None if content is None else _decoded(content)


def _decoded(content: bytes) -> str | None:
    return None if len(content) > LARGEST_FILE else content.decode(json.detect_encoding(content), errors="replace")


def _moved_folder(folder: str, renames: dict[str, str]) -> str | None:
    """Where most of its files went."""
    inside = ((old.removeprefix(folder), new) for old, new in renames.items() if old.startswith(f"{folder}/"))
    places = Counter(new.removesuffix(rest) for rest, new in inside if new.endswith(rest))
    return places.most_common(1)[0][0] if places else None
