"""Asks the server which project a checkout's repository is, since two repositories can have the same name.

The answer is kept for a day, so that a hook seldom starts git or makes this request.
"""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from memhold.client import checkout
from memhold.client.http import Client, Refused
from memhold.client.private_files import read_record, write_record
from memhold.client.project import Project, slug
from memhold.errors import Invalid, MemholdError

Repository = dict[str, Any]

_KEEP_SECONDS = 86400
_LONGEST_ADDRESS = 1000


def confirmed(project: Project, folder: Path, ask: Callable[[Repository], str], git_seconds: float = 30) -> Project:
    """The project under the team's name for it. Answers are kept in `folder`, which is one agent's on one server.

    If the server has never answered, the project keeps its repository's own name, and says what to ask later.
    """
    if project.named_in_file:
        return project
    remotes, common = checkout.remotes(project.root), checkout.common_dir(project.root)
    # A first commit, or the rest of a shallow clone's history, can change the answer.
    history = [(common / name).exists() for name in ("logs/HEAD", "shallow")]
    path = folder / "projects" / f"{hashlib.sha256(ascii([common, remotes, history]).encode()).hexdigest()[:24]}.json"
    kept: dict[str, Any] = {}
    with suppress(MemholdError, OSError):
        kept = read_record(path) or {}
    if "name" in kept and 0 <= time.time() - kept.get("at", 0) < _KEEP_SECONDS:
        return project._replace(name=kept["name"])
    repository = kept.get("repository") or _describe(project, remotes, git_seconds)
    try:
        name = ask(repository) if repository else project.name
    except MemholdError:
        return project._replace(name=kept["name"]) if "name" in kept else project._replace(unconfirmed=repository)
    with suppress(OSError):
        write_record(path, {"name": name, "at": time.time(), "repository": repository})
    return project._replace(name=name)


def ask_server(client: Client, repository: Repository) -> str:
    try:
        return str(client.request("POST", "/repositories", repository)["project"])
    except Refused as refusal:
        if refusal.code != Invalid.code:
            raise
        return str(repository["name"])  # a server that is too old to have the route


def _describe(project: Project, remotes: list[str], git_seconds: float) -> Repository | None:
    """None if the history is too long to read in time: without its first commit, a fork would pass for a stranger."""
    try:
        first_commit = _first_commit(project.root, git_seconds)
    except TimeoutError:
        return None
    owner = [part for part in remotes[0].split("/") if part != "_git"][-2:-1] if remotes else []
    return {
        "name": project.name,
        "qualified_name": slug("-".join([*owner, project.name])),
        "remotes": [address[-_LONGEST_ADDRESS:].encode(errors="replace").decode() for address in remotes],
        "first_commit": first_commit,
    }


def _first_commit(root: Path, seconds: float) -> str | None:
    """None without git, before the first commit, and in a shallow clone, whose history starts anywhere."""
    import subprocess

    if (checkout.common_dir(root) / "shallow").exists():
        return None
    command = ["git", f"--git-dir={checkout.git_dir(root)}", "rev-list", "--max-parents=0", "--first-parent", "HEAD"]
    try:
        done = subprocess.run([*command, "--"], stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    except OSError:
        return None
    return done.stdout.decode().strip() or None
