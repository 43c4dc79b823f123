"""The commit messages that say why a change was made, as memories with their dates and files."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import Any

from memhold.client.retrying import Post
from memhold.client.sync.folder import Folder, fingerprint
from memhold.schemas.importing import BatchReply, BeginReply
from memhold.text.paths import normalise
from memhold.text.quoting import shorten

MOST = 200
_EXAMINED = 5000
_MOST_FILES = 20
_LONGEST = 4000
_AT_ONCE = 100
_START = "\x01"
_REASON = re.compile(
    r"\b(?:because|so that|otherwise|in order to|due to|instead of|rather than|to (?:avoid|prevent|allow)|the reason"
    r"|caus(?:ed|es|ing)|led to|leads to|which meant|why:|since (?:the|it|we|this|that|they|there)\b)|, so \w",
    re.I,
)
# Trailers name people, and comments are a pull request's template.
_NOT_THE_MESSAGE = re.compile(r"^[A-Z][a-z]+(?:-[A-Za-z]+)+: .*$|<!--.{0,2000}?-->|^-{3,}$", re.M)


def reasoned(folder: Folder, limit: int = MOST) -> list[dict[str, Any]]:
    """Items for an import, newest first. They cite the files that the commit changed and that still exist."""
    items: list[dict[str, Any]] = []
    for header, paths in _log(folder):
        commit, at, author, message = header.split("\n", 3)
        subject, _, body = message.encode(errors="replace").decode().partition("\n")
        body = re.sub(r"\n{3,}", "\n\n", _NOT_THE_MESSAGE.sub("", body[: 4 * _LONGEST].replace("\r", ""))).strip()
        if author.endswith("[bot]") or not _REASON.search(" ".join(body.split())):
            continue
        items.append(
            {
                "title": shorten(subject, 300),
                "content": shorten(f"{subject}\n\n{body}", _LONGEST),
                "tags": ["commit"],
                "occurred_at": int(at),
                "files": _citable(folder, paths),
                "metadata": {"commit": commit},
                "source": "git",
            }
        )
        if len(items) == limit:
            break
    return items


def bring_in(post: Post, namespace: str, items: Sequence[dict[str, Any]]) -> tuple[int, int, str]:
    """As one import, which adds none twice. Returns how many were new, how many were refused, and its id."""
    begin = {"source": fingerprint("commits", namespace), "label": "commit messages", "namespace": namespace}
    run = {"import_id": BeginReply.model_validate(post("/imports/begin", begin)).import_id}
    imported = failed = 0
    for start in range(0, len(items), _AT_ONCE):
        batch = run | {"namespace": namespace, "items": items[start : start + _AT_ONCE]}
        reply = BatchReply.model_validate(post("/imports/items", batch))
        imported, failed = imported + reply.imported, failed + len(reply.failures)
    post("/imports/finish", run)
    return imported, failed, str(run["import_id"])


def _log(folder: Folder) -> Iterator[tuple[str, list[str]]]:
    if not (folder.git and folder.git.head):
        return
    shown = (f"--format={_START}%H%n%at%n%an%n%B", "--encoding=UTF-8", "--name-only", "--no-renames", "--no-merges")
    header, paths = "", list[str]()
    with closing(folder.git.log(*shown, f"-{_EXAMINED}", "HEAD", "--", *filter(None, [folder.scope]))) as fields:
        for field in fields:
            if field.startswith(_START):
                if header:
                    yield header, paths
                header, paths = field[1:], []
            else:
                paths.append(field.removeprefix("\n"))
    if header:
        yield header, paths


def _citable(folder: Folder, paths: list[str]) -> list[str]:
    """None for a sweeping change, which is about no file in particular."""
    found = []
    for path in paths if len(paths) <= _MOST_FILES else ():
        with suppress(ValueError):
            found += [normalise(path)] if folder.git and path in folder.git.tracked else []
    return found
