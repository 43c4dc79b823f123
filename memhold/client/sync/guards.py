"""Stops a sync that would overwrite or empty the mirror by accident. `--force` passes over all of it."""

from collections.abc import Collection, Sequence

from memhold.client.sync.folder import Folder
from memhold.client.sync.git import Git
from memhold.errors import Conflict
from memhold.schemas.sync import Source, SyncView

# A sync may always remove this many files, as long as it leaves one.
FEW = 10


class Refusal(Conflict):
    def __init__(self, reason: str, remedy: str) -> None:
        super().__init__(f"Nothing was synced: {reason}. {remedy}, or add --force if you mean it.")
        self.reason = reason


class NotTheLatest(Refusal):
    """It is the right repository, but a fork of it, on another branch or at an older commit."""


def check_source(folder: Folder, source: Source, syncs: Sequence[SyncView], held: Collection[str]) -> None:
    """`syncs` are the mirror's, newest first, and `held` its paths."""
    if not held:
        return
    last = syncs[0].source if syncs else None
    known = last is not None and bool(set(source.fingerprints) & set(last.fingerprints))
    # Without a record or a first commit to go by, as for a folder that has moved, the files have to vouch for it.
    if not known and ((last and last.commit) or 2 * len(folder.documents.keys() & set(held)) <= len(held)):
        other = f"{last.name}, which is another repository or folder" if last else "another repository or folder"
        raise Refusal(f"this namespace mirrors {other}", "Choose another with --namespace")
    if last and last.link and source.name != last.name:
        reason = f"this namespace mirrors {last.name}, and {source.name} is a fork of it or its new address"
        raise NotTheLatest(reason, "Add that as the remote `upstream`")
    if folder.git:
        _check_branch(folder, folder.git, source, last)
        if last and last.commit and not (last.side_branch and not source.side_branch):
            _check_commit(folder.git, source, last, [sync.source.commit for sync in syncs])


def check_removals(folder: Folder, gone: Collection[str], held: Collection[str], last: Source | None) -> None:
    """Deletions that were committed after the last sync are meant, however many, unless nothing would be left."""
    held = [path for path in held if path.startswith(folder.scope)]
    if gone and not any((folder.root / path).exists() or folder.is_sparse(path) for path in folder.documents.values()):
        raise Refusal(f"there is no document here, so the mirror's {len(gone):,} would be retired", "Check the folder")
    if len(gone) <= max(FEW, len(held) / 2):
        return
    git = folder.git
    if git and last and last.commit and git.is_ancestor(last.commit, "HEAD"):
        gone = set(gone) - (set(git.files_at(last.commit)) - set(git.files_at("HEAD")))
    if len(gone) > max(FEW, len(held) / 2):
        reason = f"{len(gone):,} of the mirror's {len(held):,} files are missing or excluded, and would be retired"
        raise Refusal(reason, "Check the folder")


def _check_branch(folder: Folder, git: Git, source: Source, last: Source | None) -> None:
    followed = last.branch if last and not last.side_branch else None
    stated = folder.selection.branch
    names = [stated] if stated else list(filter(None, [followed or folder.main_branch, last.branch if last else None]))
    if source.branch in names or not names:
        return
    # If nothing here says where the branch is, a detached HEAD that carries on from the last sync will do.
    unplaced = source.branch is None and not folder.refs_of(names[0])
    if unplaced and last and last.commit and git.is_ancestor(last.commit, "HEAD"):
        return
    here = f"the branch {source.branch}" if source.branch else "a commit that is not on it"
    raise NotTheLatest(f"the mirror follows {names[0]}, and this checkout is on {here}", f"Sync from {names[0]}")


def _check_commit(git: Git, source: Source, last: Source, synced: Sequence[str | None]) -> None:
    mirrored, published = str(last.commit), f"refs/remotes/origin/{source.branch}"
    if source.commit == mirrored or git.is_ancestor(mirrored, "HEAD"):
        return
    lead = (source.committed_at or 0) - (last.committed_at or 0)
    if git.has(mirrored) and not git.is_shallow:
        # Neither behind it nor behind the remote: the history was rewritten, as by an amend or a rebase.
        newer = lead >= 0 and not git.is_ancestor("HEAD", mirrored) and not git.is_ancestor(mirrored, published)
    elif git.is_shallow:
        newer = lead >= 0 and source.commit not in synced
    else:
        # Someone synced a commit that was never pushed as it was.
        newer = lead > 0 and git.is_ancestor("HEAD", published)
    if not newer:
        raise NotTheLatest(f"the mirror is at commit {mirrored[:12]}, and this checkout is older", "Pull first")
