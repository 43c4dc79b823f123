"""Runs each command of docs/tutorial.md on a new server, and compares what it prints with the page.

After a change of wording, `python -m tests.test_tutorial` writes the new output into the page.
"""

import re
import sys
import tempfile
from pathlib import Path

import pytest

from memhold.local_files import OWNER_KEY
from tests.support.laptops import Laptop
from tests.support.servers import Agent, ProcessServer

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/tutorial.md"
BLOCK = re.compile(r"(?<=```console\n).*?(?=```)", re.DOTALL)
# What differs on each run, and what the page shows for it.
VARYING = {
    r"\d{4}-\d\d-\d\d(T[\d:.]+Z)?": lambda found: "2026-01-12T09:30:00Z" if found[1] else "2026-01-12",
    r"(?<=2026-01-12 )\d\d:\d\d(:\d\d)?": "09:30",
    r"(?<= at )[0-9a-f]{12}\b": "773a9beb458b",
    r"(?<=/invitation/)\S+": "TOKEN",
    r"\b([a-z]+[_-])[0-9a-f]{8,}\b": r"\1ID",
}


def as_run(page, folder):
    """The page, with the output that its commands give now."""
    git = {f"GIT_{who}_{what}": "owner" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    with ProcessServer(folder, MEMHOLD_OPERATOR_KEY=None) as server:
        owner = Agent(server.url, (server.data / OWNER_KEY).read_text().strip())
        path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
        laptop = Laptop(folder / "home", MEMHOLD_DATA=server.data, PORT=server.port, PATH=path, PYTHONPATH=ROOT, **git)
        here = laptop.home

        def run(line):
            nonlocal here
            owner.settle()
            done = laptop.run(["bash", "-c", f"{{ {line.removeprefix('$ ')}; }} 2>&1 && pwd >&2"], cwd=here)
            assert done.returncode == 0, (line, done.stdout)
            here, output = done.stderr.decode().strip(), done.stdout.decode()
            output = output.replace(server.url, "http://127.0.0.1:8502").replace(str(laptop.home), "~")
            for pattern, shown in VARYING.items():
                output = re.sub(pattern, shown, output)
            return f"{line}\n{output}"

        return BLOCK.sub(lambda block: "".join(map(run, re.findall(r"^\$ .*", block[0], re.MULTILINE))), page)


@pytest.mark.services
@pytest.mark.sqlite
def test_the_tutorial_shows_what_its_commands_print(tmp_path):
    assert as_run(PAGE.read_text(), tmp_path).splitlines() == PAGE.read_text().splitlines()


def test_the_readme_opens_with_output_from_the_tutorial():
    (block,) = BLOCK.findall((ROOT / "README.md").read_text())
    assert [command for command in re.split(r"(?m)^(?=\$ )", block) if command not in PAGE.read_text()] == []


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        PAGE.write_text(as_run(PAGE.read_text(), Path(scratch).resolve()))
