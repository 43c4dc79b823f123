"""Release 0.1.0, taken from git, and what it answered.

`python -m tests.compatibility.release` records the answers again. Do so only after adding calls to the scenario.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.compatibility.expectations import expectation
from tests.compatibility.scenario import PARTS
from tests.support.s3 import S3Server
from tests.support.servers import OPERATOR_KEY, ProcessServer, clean_environment

COMMIT = "bd0ca40728ba9a63d13f399fcf2164fe42b0365e"
HERE = Path(__file__).parent
RECORDED = HERE / "0.1.0"
RUNS = 3


def recorded(name):
    return json.loads((RECORDED / f"{name}.json").read_text())


class Release:
    def __init__(self, folder):
        self._folder = folder
        archive = subprocess.check_output(["git", "archive", COMMIT, "memhold"], cwd=HERE.parents[1])
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        # These put the release's `memhold` ahead of the checkout's.
        self.variables = {"PYTHONPATH": folder, "PYTHONSAFEPATH": 1}

    def python(self, *arguments):
        environment = clean_environment(self._folder, **self.variables)
        return subprocess.check_output([sys.executable, *arguments], env=environment, text=True)

    def replies(self, part, server):
        """The scenario, with the release's command line."""
        return json.loads(self.python(HERE / "scenario.py", part, server.url, OPERATOR_KEY))


def _write(name, entries):
    """One line for each tool, route or command."""
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(entries.items()))
    (RECORDED / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _run(release, part, variables):
    with tempfile.TemporaryDirectory() as folder, ProcessServer(folder, **release.variables, **variables) as server:
        return release.replies(part, server)


def _record(release, part):
    if part == "backups":
        with S3Server() as s3:
            runs = [_run(release, part, s3.variables()) for _ in range(RUNS)]
    else:
        runs = [_run(release, part, {}) for _ in range(RUNS)]
    _write(part, expectation(runs))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as source:
        release = Release(Path(source))
        _write("surface", json.loads(release.python(HERE / "surface.py")))
        for part in sys.argv[1:] or PARTS:
            _record(release, part)
