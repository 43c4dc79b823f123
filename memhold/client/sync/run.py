"""One sync, from comparing the folder with its mirror to checking the notes that cite it."""

from collections.abc import Callable

from memhold.client.retrying import Post
from memhold.client.sync import guards
from memhold.client.sync.folder import Folder
from memhold.client.sync.mirror import Mirror
from memhold.client.sync.plan import Plan, compare
from memhold.client.sync.staleness import NoteCheck
from memhold.client.sync.summary import Summary
from memhold.client.sync.tree import Tree
from memhold.errors import MemholdError
from memhold.schemas.sync import Check, Source

_CHECKS_AT_ONCE = 100
_CITATIONS_AT_ONCE = 500


def sync(
    post: Post,
    folder: Folder,
    namespace: str,
    *,
    dry_run: bool = False,
    force: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Summary:
    """`progress` is told how many files have been read, and of how many."""
    mirror = Mirror(post, namespace)
    source = folder.source(mirror.last)
    if not force:
        guards.check_source(folder, source, mirror.syncs, mirror.files)
    plan = compare(folder, mirror, source.link)
    if not force:
        guards.check_removals(folder, plan.gone, mirror.files, mirror.last)
    summary = Summary(namespace, dry_run, dict.fromkeys(plan.unchanged, "unchanged"), commit=source.commit)
    summary.failures |= folder.unnameable | plan.unreadable
    summary.skipped += plan.skipped
    try:
        if not dry_run and (plan.changed or plan.gone or mirror.is_unfinished or _is_news(source, mirror)):
            mirror.begin(source)
        _mirror_files(folder, mirror, plan, source, summary, progress)
        # An empty checkout says nothing about the files that notes cite, and a side branch nothing yet.
        if force or (folder.paths and not source.side_branch):
            _check_notes(folder, mirror, source, summary)
        if mirror.batch:
            mirror.finish(summary.counts, [plan.token(path) for path in summary.skipped])
    except MemholdError as error:
        if mirror.batch:
            error.message += f" The sync ({mirror.batch}) is unfinished: run it again to resume it."
        raise
    changed = set(summary.files.values()) - {"unchanged"}
    summary.batch = mirror.batch if changed or summary.marked or summary.cleared or mirror.is_unfinished else None
    summary.warnings = list(dict.fromkeys([*_warnings(folder, plan, source), *summary.warnings]))
    return summary


def _is_news(source: Source, mirror: Mirror) -> bool:
    """Even a commit that changes no document is recorded, so that an older one is known as such."""
    return mirror.last is None or (source.commit, source.branch) != (mirror.last.commit, mirror.last.branch)


def _mirror_files(
    folder: Folder, mirror: Mirror, plan: Plan, source: Source, summary: Summary, progress: Callable[[int, int], None]
) -> None:
    if plan.changed or plan.gone or mirror.is_unfinished:
        from memhold.client.sync.sending import Sender  # the readers take longer to load than an unchanged sync takes

        Sender(folder, mirror, plan, source.link, summary, progress).run()
    summary.files |= dict.fromkeys(plan.gone, "removed")
    if not summary.dry_run:
        mirror.remove(plan.gone)


def _check_notes(folder: Folder, mirror: Mirror, source: Source, summary: Summary) -> None:
    tree, waiting = Tree(folder), list[Check]()

    def send() -> None:
        if waiting and not summary.dry_run:
            mirror.begin(source)
            mirror.record(waiting)
        waiting.clear()

    for note in mirror.notes():
        check = NoteCheck(note, tree, mirror.syncs).run()
        stale = check.stale if check else note.stale
        summary.stale += bool(stale)
        summary.cleared += bool(note.stale and not stale)
        if stale and not note.stale:
            summary.marked[note.id] = stale
        waiting += [check] if check else []
        if len(waiting) >= _CHECKS_AT_ONCE or sum(len(one.findings.citations) for one in waiting) > _CITATIONS_AT_ONCE:
            send()
    send()


def _warnings(folder: Folder, plan: Plan, source: Source) -> list[str]:
    warnings = []
    if source.side_branch:
        warnings.append(f"This is not {folder.main_branch}, whose next sync replaces what this one mirrored.")
    if not folder.documents:
        tracked = " that git tracks" if folder.git else ""
        warnings.append(f"There are no documents{tracked} here. See `include` in docs/sync.md for other formats.")
    if git := folder.git:
        drafts = [path for path in plan.changed if folder.documents[path] in git.uncommitted]
        warnings += [f"This includes changes that are not committed, as in {path}." for path in drafts[:1]]
    return warnings
