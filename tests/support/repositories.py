"""Real git repositories, and syncing them."""

import os
import subprocess

from memhold.client.retrying import Retrying
from memhold.client.sync.folder import Folder
from memhold.client.sync.run import sync

NAMESPACE = "projects/billing"


class Repository:
    """Each commit is dated a day after the one before, from January 2024."""

    def __init__(self, root, files=None, remote="git@github.com:acme/billing.git"):
        self.root, self.time = root, 1_704_100_000
        if files is not None:
            root.mkdir(parents=True)
            self.git("init", "-q", "-b", "main", "--template=")
            if remote:
                self.git("remote", "add", "origin", remote)
            self.commit(files)

    def git(self, *arguments):
        who = {f"GIT_{role}_{name}": "a@example.com" for role in ("AUTHOR", "COMMITTER") for name in ("NAME", "EMAIL")}
        when = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{self.time} +0000")
        command = ["git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root, env=os.environ | who | when, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """A file's text, or None to delete it."""
        for path, text in files.items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink() if text is None else file.write_bytes(text if isinstance(text, bytes) else text.encode())

    def commit(self, files=(), message="Change"):
        self.write(dict(files))
        self.time += 86400
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def move(self, old, new):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        (self.root / old).rename(self.root / new)

    def clone(self, root, *options):
        self.git("clone", "-q", "--template=", *options, self.root.as_uri(), root)
        copy = Repository(root)
        copy.time = self.time
        copy.git("remote", "set-url", "origin", self.git("remote", "get-url", "origin"))
        return copy

    def sync(self, agent, namespace=NAMESPACE, post=None, **options):
        return sync(post or Retrying(agent.client, None), Folder(self.root), namespace, **options)


def changes(summary):
    return {path: what for path, what in summary.files.items() if what != "unchanged"}


def mirrored(agent, namespace=NAMESPACE):
    """The live synced memories by path. Of a file in parts, the first."""
    results = agent.ok("memory_timeline", namespace=namespace, limit=100)["results"]
    return {one["path"]: one for one in results if one.get("path") and one.get("metadata", {}).get("part", 1) < 2}


class Recording:
    """A `Post` that keeps what it is given, and can fail at the nth call of a path."""

    def __init__(self, agent, fail_at=(None, 0)):
        self._post, self._fail_at, self.calls = Retrying(agent.client, None), fail_at, []

    def __call__(self, path, body):
        self.calls.append((path, body))
        if self._fail_at == (path, [called for called, _ in self.calls].count(path)):
            raise KeyboardInterrupt
        return self._post(path, body)
