"""The folder that is synced: a checkout, a part of one, or a folder outside git."""

import hashlib
import os
import platform
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from memhold.client import checkout
from memhold.client.project import PROJECT_FILE
from memhold.client.sync import links
from memhold.client.sync.git import Git
from memhold.client.sync.selection import is_vendored, read_selection
from memhold.errors import Invalid
from memhold.schemas.sync import Source
from memhold.text.paths import normalise

_USUAL_BRANCHES = ("main", "master")
# The hidden folders that are read outside git, where nothing else says which files are the user's own.
_HIDDEN_BUT_READ = (".cursor", ".clinerules", ".github")


def fingerprint(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]


class Folder:
    """As it is at one moment. Paths are from `root`, which in a checkout is the repository's, and begin with `scope`.

    Without `given`, it is the project that the working directory lies in.
    """

    def __init__(self, given: Path | None, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> None:
        place = (given or Path()).resolve()
        if not place.is_dir():
            raise Invalid(f"{given} is not a folder. For a single file, use `memhold import`.")
        self.root, self.scope = place, ""
        self.git: Git | None = None
        home = place
        if root := checkout.checkout_root(place):
            git, inside = Git(root), [one for one in (place, *place.parents) if one.is_relative_to(root)]
            nearest = next((one for one in inside if (one / PROJECT_FILE).is_file()), root)
            scope = _prefix(place if given else nearest, root)
            # A folder that git knows nothing of, such as an ignored one, is a folder like any other.
            if not scope or not given or any(path.startswith(scope) for path in git.tracked):
                self.root, self.scope, self.git, home = root, scope, git, nearest
        chosen = read_selection(home / PROJECT_FILE, _prefix(home, self.root))
        self.selection = replace(chosen, include=(*chosen.include, *include), exclude=(*chosen.exclude, *exclude))
        self.unnameable: dict[str, str] = {}

    @cached_property
    def paths(self) -> list[str]:
        """Every file, as the file system spells it."""
        if self.git:
            return list(self.git.tracked)
        found = []
        for folder, folders, names in os.walk(self.root, onerror=_unreadable):
            prefix = _prefix(Path(folder), self.root)
            folders[:] = [name for name in folders if self._is_entered(name)]
            found += [prefix + name for name in names if not os.path.islink(os.path.join(folder, name))]
        return sorted(found)

    @cached_property
    def documents(self) -> dict[str, str]:
        """The files to mirror: each one's path in memhold, and its own spelling. Also fills `unnameable`."""
        chosen = [path for path in self.paths if path.startswith(self.scope) and self.selection.takes(path)]
        if self.git and ".gitattributes" in self.git.tracked:
            vendored = self.git.vendored(chosen)
            chosen = [path for path in chosen if path not in vendored or self.selection.is_included(path)]
        found: dict[str, str] = {}
        for path in chosen:
            try:
                if found.setdefault(normalise(path), path) != path:
                    self.unnameable[path] = "its name differs from another file's only in how it is encoded"
            except ValueError as error:
                self.unnameable[path] = f"its name {error}"
        return found

    def is_sparse(self, path: str) -> bool:
        tracked = self.git.tracked.get(path) if self.git else None
        return bool(tracked and tracked.sparse and not (self.root / path).exists())

    @cached_property
    def branch(self) -> str | None:
        """None outside git, and with a detached HEAD."""
        name = self.git and self.git.text("symbolic-ref", "--quiet", "HEAD")
        return name.removeprefix("refs/heads/") if name else None

    @cached_property
    def stated_branch(self) -> str | None:
        """The main branch, if the project file or the remote says which it is."""
        remote = self.git and self.git.text("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
        return self.selection.branch or (remote.removeprefix("refs/remotes/origin/") if remote else None)

    @cached_property
    def main_branch(self) -> str | None:
        if self.stated_branch or self.branch in _USUAL_BRANCHES:
            return self.stated_branch or self.branch
        return next((name for name in _USUAL_BRANCHES if self.refs_of(name)), None)

    def refs_of(self, branch: str) -> list[str]:
        refs = (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}")
        return [ref for ref in refs if self.git and self.git.has(ref)]

    def source(self, last: Source | None) -> Source:
        """`last` is the last sync's, and supplies what a shallow clone, or one without a remote, cannot tell."""
        if not self.git:
            return Source(name=_label(self.root.name), fingerprints=(fingerprint(platform.node(), str(self.root)),))
        remotes, head = checkout.remotes(self.root), self.git.head
        signs = [fingerprint(sign) for sign in (*remotes, self.git.first_commit) if sign]
        known = last if last and set(signs) & set(last.fingerprints) else None
        branch = self.branch or self._branch_holding_head(known)
        followed = self.selection.branch or (known.branch if known and not known.side_branch else self.main_branch)
        site = self._site(self.git, known)
        # A clone of a clone has no address of its own.
        name, link = (known.name, known.link) if known else (_label(self.root.name), None)
        if site:
            name, link = _label(site.partition("://")[2]), links.template(site, followed or branch or "HEAD")
        return Source(
            name=name,
            fingerprints=tuple(dict.fromkeys([*signs, *(known.fingerprints if known else ())]))[:16],
            branch=branch and _label(branch),
            side_branch=followed not in (None, branch),
            commit=head and head.id,
            committed_at=head and head.at,
            link=link,
        )

    def _site(self, git: Git, known: Source | None) -> str | None:
        """The repository's page. A fork's clone goes by `upstream`, if that is what the mirror follows."""
        origin = git.text("config", "remote.origin.url") or git.text("ls-remote", "--get-url")
        sites = list(filter(None, map(links.site, filter(None, [origin, git.text("config", "remote.upstream.url")]))))
        for site in sites:
            if known and site.casefold().endswith(f"://{known.name.casefold()}"):
                return f"{site.partition('://')[0]}://{known.name}"
        return next(iter(sites), None)

    def _branch_holding_head(self, known: Source | None) -> str | None:
        """A detached HEAD, as in many CI systems, counts as on the branch whose history it is part of."""
        names = [self.selection.branch, known.branch if known else None, self.main_branch]
        for name in filter(None, dict.fromkeys(names)):
            if any(self.git and self.git.is_ancestor("HEAD", ref) for ref in self.refs_of(name)):
                return name
        return None

    def _is_entered(self, name: str) -> bool:
        usual = (not name.startswith(".") or name in _HIDDEN_BUT_READ) and not is_vendored(name)
        return usual or any(name in pattern for pattern in self.selection.include)


def _prefix(folder: Path, root: Path) -> str:
    return "" if folder == root else f"{folder.relative_to(root).as_posix()}/"


def _label(text: str) -> str:
    return text.encode(errors="replace").decode()[-200:]


def _unreadable(error: OSError) -> None:
    """Passing over it would retire all that it holds."""
    raise Invalid(f"{error.filename} cannot be read: {error.strerror}.")
