"""Compares a folder with its mirror by digests, without reading any file as a document."""

import hashlib
import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from memhold.client.sync.folder import Folder, fingerprint
from memhold.client.sync.mirror import Mirror

# Raise it when files are read differently, so that the next sync reads them all again.
_READING = 1


@dataclass
class Plan:
    """`moves` has the old path of each of `changed` that was moved. `skipped` are known to hold no document."""

    digests: dict[str, str] = field(default_factory=dict)
    changed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    moves: dict[str, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)

    def token(self, path: str) -> str:
        """Stands for this version of a file that holds no document."""
        return fingerprint(path, self.digests[path])


def compare(folder: Folder, mirror: Mirror, link: str | None) -> Plan:
    """The link is part of each digest, since every memory holds it."""
    plan, salt, root = Plan(), f"{_READING} {link}\0".encode(), f"{folder.root}{os.sep}"
    for path, spelling in folder.documents.items():
        try:
            plan.digests[path] = digest = _digest(root + spelling, salt)
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            plan.unchanged += [path] if path in mirror.files and folder.is_sparse(spelling) else []
            continue
        except OSError as error:
            plan.unreadable[path] = f"cannot be read ({error.strerror})"
            continue
        if path in mirror.files:
            (plan.unchanged if mirror.files[path].digest == digest else plan.changed).append(path)
        else:
            (plan.skipped if plan.token(path) in mirror.skipped else plan.changed).append(path)
    present = {*plan.digests, *plan.unchanged, *plan.unreadable}
    gone = [path for path in mirror.files if path.startswith(folder.scope) and path not in present]
    plan.moves = _moves(folder, mirror, plan, gone)
    plan.gone = sorted(set(gone) - set(plan.moves.values()))
    return plan


def _digest(file: str, salt: bytes) -> str:
    digest = hashlib.sha256(salt)
    with open(file, "rb", buffering=0) as stream:
        while chunk := stream.read(1 << 16):
            digest.update(chunk)
    return digest.hexdigest()[:24]


def _moves(folder: Folder, mirror: Mirror, plan: Plan, gone: list[str]) -> dict[str, str]:
    """By git's own judgement, or else by equal content. Without history, also by a name that only one file has."""
    new = [path for path in plan.changed if path not in mirror.files]
    if not (new and gone):
        return {}
    moves: dict[str, str] = {}
    since = next((sync.source.commit for sync in mirror.syncs if sync.counts), None)  # the last that finished
    has_history = bool(folder.git and since and folder.git.has(since))
    if folder.git and since and has_history:
        renamed, arrived = folder.git.renames(since), set(new)
        moves = {renamed[old]: old for old in gone if renamed.get(old) in arrived}

    def pair(old_key: Callable[[str], object], new_key: Callable[[str], object]) -> None:
        taken = set(moves.values())
        olds = _alone_by(old_key, (path for path in gone if path not in taken))
        news = _alone_by(new_key, (path for path in new if path not in moves))
        moves.update({path: olds[key] for key, path in news.items() if key in olds})

    name = posixpath.basename
    pair(lambda path: (mirror.files[path].digest, name(path)), lambda path: (plan.digests[path], name(path)))
    pair(lambda path: mirror.files[path].digest, plan.digests.get)
    if not has_history:
        pair(name, name)
    return moves


def _alone_by(key: Callable[[str], object], paths: Iterable[str]) -> dict[object, str]:
    groups = defaultdict(list)
    for path in paths:
        groups[key(path)].append(path)
    return {value: group[0] for value, group in groups.items() if len(group) == 1}
