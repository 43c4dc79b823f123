"""The Node packages that package.json pins. They are installed on first use, by tests marked `services`."""

import fcntl
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Taken before the tests get a home of their own, since npm finds its registry and its cache through the real one.
_NPM_ENVIRONMENT = dict(os.environ)


@cache
def node_modules():
    assert shutil.which("npm"), "Node.js 22 is not on PATH: run .ci/install-services"
    folder, manifest = ROOT / "node_modules", ROOT / "package.json"
    stamp = folder / ".installed"
    with manifest.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != manifest.read_text():
            command = ["npm", "install", "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund"]
            done = subprocess.run(command, cwd=ROOT, env=_NPM_ENVIRONMENT, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            stamp.write_text(manifest.read_text())
    return folder


def script(path, *arguments):
    """The command that runs a script of this repository."""
    node_modules()
    return ["node", str(path), *map(str, arguments)]
