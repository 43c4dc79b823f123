"""A small disk that a test can fill."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path


class SmallDisk:
    """A file system of its own at `folder`, which only commands run with `prefix` see."""

    def __init__(self, folder):
        self.folder = folder

    def __enter__(self):
        self.folder.mkdir()
        script = 'mount -t tmpfs -o size=16m tmpfs "$0" && echo mounted && exec cat'
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, self.folder]
        self._holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._holder.stdout.readline(), "this needs the right to make user and mount namespaces"
        self.prefix = ["nsenter", f"--target={self._holder.pid}", "--user", "--mount", "--preserve-credentials"]
        self.from_outside = Path(f"/proc/{self._holder.pid}/root{self.folder}")
        self._filler = self.from_outside / "filler"
        return self

    def __exit__(self, *error):
        self._holder.communicate()

    def fill(self):
        with suppress(OSError), self._filler.open("ab", buffering=0) as filler:
            while True:
                filler.write(bytes(4096))

    def leave(self, size):
        os.truncate(self._filler, self._filler.stat().st_size - size)

    def free(self):
        self._filler.unlink()
