"""Times the first sync of a large repository against an unchanged one, and measures the command's memory.

The repository is made of the Markdown files under a folder, copied as often as it takes, each copy with a line of its
own. Server and command are processes of their own. The unchanged syncs run while the server is still embedding.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from tests.support.repositories import Repository
from tests.support.servers import Agent, ProcessServer, clean_environment


def timed(agent: Agent, root: Path, label: str) -> float:
    environment = clean_environment(root.parent, MEMHOLD_URL=agent.client.url, MEMHOLD_TOKEN=agent.token)
    started = time.perf_counter()
    command = [sys.executable, "-m", "memhold", "sync", "--json"]
    with subprocess.Popen(command, cwd=root, env=environment, stdout=subprocess.PIPE) as process:
        result = json.load(process.stdout)
        _, _, usage = os.wait4(process.pid, 0)
    seconds, megabytes = time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    counts = {name: result[name] for name in ("added", "updated", "unchanged", "skipped", "failed") if result[name]}
    print(
        f"{label}: {seconds:.2f} s, {usage.ru_utime + usage.ru_stime:.2f} s of its own CPU, {megabytes:.0f} MB {counts}"
    )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", type=Path, help="a folder with Markdown files, such as a clone of superfly/docs")
    parser.add_argument("--files", type=int, default=5000)
    options = parser.parse_args()
    originals = sorted([*options.documents.rglob("*.md"), *options.documents.rglob("*.markerb")])
    with tempfile.TemporaryDirectory() as scratch, ProcessServer(Path(scratch) / "server") as server:
        repository, size = Repository(Path(scratch) / "large", {}), 0
        for number, original in enumerate(islice(cycle(originals), options.files)):
            text = original.read_bytes() + f"\n\nCopy {number}.\n".encode()
            repository.write({f"docs/{number // 50}/page-{number}.md": text})
            size += len(text)
        repository.commit()
        print(f"{options.files:,} files from {len(originals):,} originals, {size / 1e6:.1f} MB")
        agent = server.team().agent("ci", "ada")
        first = timed(agent, repository.root, "first")
        unchanged = statistics.median(timed(agent, repository.root, "unchanged") for _ in range(3))
        repository.commit({"docs/0/page-0.md": "# Edited"})
        timed(agent, repository.root, "one edit")
        print(f"an unchanged sync takes 1/{first / unchanged:.0f} of the first")
        server.kill()


if __name__ == "__main__":
    main()
