"""Replays a real repository's history with a sync after each commit, and scores the notes that end up marked as stale.

Documents are mirrored over the last 200 commits (`--each`), and the mirror is then compared with a fresh sync of the
last commit, by every field that comes from a file. Before those, only the notes are checked, at every 25th commit.

data/stale-notes.tsv has 94 model-written notes on encode/starlette and entireio/cli. They were written from the files
of the first commit, before the later ones were read, though the model may have known Starlette's later history. A
random half was held out. Each was model-labelled by reading the files at the last commit, before sync was run on it.
A note is stale if following it would now mislead, or if the file that it points to was deleted; one whose file was
only renamed is not. Most notes name something in the code, which is the kind that sync can check.
"""

import argparse
import csv
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from memhold.client.retrying import Retrying
from memhold.client.sync.folder import Folder
from memhold.client.sync.run import sync
from tests.support.servers import Agent, ProcessServer

NOTES = Path(__file__).parent / "data/stale-notes.tsv"
HISTORIES = {
    "starlette": ("encode/starlette", "f12c92a21500", "cb8f84f5284d"),
    "entire": ("entireio/cli", "eab37945b207", "f446dcfc09fd"),
}
NAMESPACE = "projects/replayed"
COMPARED = ("path", "url", "title", "content", "content_type", "tags", "metadata", "occurred_at")
STRIDE = 25


def git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def mirror(agent: Agent) -> list[str]:
    records = agent.client.stream("GET", "/export")
    live = (one for one in records if one.get("path") and one["state"] == "live")
    return sorted(repr([one.get(name) for name in COMPARED] + [bool(one.get("superseded"))]) for one in live)


def score(notes: dict[int, dict[str, str]], marks: dict[int, str], half: str, *, show: bool) -> None:
    chosen = {number: note for number, note in notes.items() if note["half"] == half}
    stale, marked = {number for number, note in chosen.items() if note["stale"] == "yes"}, chosen.keys() & marks.keys()
    print(
        f"{half}: {len(chosen)} notes, {len(stale)} stale, {len(marked)} marked, {len(stale & marked)} of them rightly"
    )
    for number in sorted(stale ^ marked) if show else ():
        print(f"  {chosen[number]['id']} {marks.get(number, 'missed')}: {chosen[number]['note']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=HISTORIES)
    parser.add_argument("clone", type=Path, help="a clone of that repository, which is only read")
    parser.add_argument(
        "--each", type=int, default=200, help=f"sync this many last commits; before them every {STRIDE}th"
    )
    parser.add_argument("--show", choices=("development", "held-out"), default="development", help="list its mistakes")
    options = parser.parse_args()
    address, first, last = HISTORIES[options.name]
    with NOTES.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    with tempfile.TemporaryDirectory() as scratch, ProcessServer(Path(scratch) / "server") as server:
        root, agent = Path(scratch) / "checkout", server.team().agent("replay", "ada")
        git(Path(scratch), "clone", "-q", "--shared", "--no-checkout", str(options.clone.resolve()), str(root))
        git(root, "remote", "set-url", "origin", f"https://github.com/{address}.git")
        git(root, "checkout", "-q", first)
        git(root, "checkout", "-q", "-B", "main")
        git(root, "remote", "set-head", "origin", "--delete")
        commits = git(root, "rev-list", "--first-parent", "--reverse", f"{first}..{last}").split()
        earlier, commits = commits[STRIDE : -options.each : STRIDE], commits[-options.each :]
        sync(Retrying(agent.client, None), Folder(root, exclude=["*"]), NAMESPACE)
        notes = {
            agent.save(row["note"], files=row["files"].split(), namespace=NAMESPACE): row
            for row in rows
            if row["repository"] == options.name
        }
        for commit in earlier:
            git(root, "reset", "-q", "--hard", commit)
            sync(Retrying(agent.client, None), Folder(root, exclude=["*"]), NAMESPACE)
        changes: Counter[str] = Counter()
        for commit in commits:
            git(root, "reset", "-q", "--hard", commit)
            summary = sync(Retrying(agent.client, None), Folder(root), NAMESPACE)
            changes.update(summary.counts.model_dump(exclude={"unchanged"}) | {"failed": len(summary.failures)})
        fresh = server.team().agent("fresh", "ada")
        sync(Retrying(fresh.client, None), Folder(root), NAMESPACE)
        replayed, expected = mirror(agent), mirror(fresh)
        print(f"{len(commits)} syncs: {dict(changes)}")
        print(f"{len(replayed)} memories, {'equal to' if replayed == expected else 'DIFFERENT FROM'} a fresh sync")
        for line in sorted(set(replayed) ^ set(expected)):
            print(f"  {line[:100]} … {line[-100:]}")
        marks = {one["id"]: one["stale"] for one in agent.api("GET", "/stale", {"limit": 100})["notes"]}
        for half in ("development", "held-out"):
            score(notes, marks, half, show=half == options.show)
        raise SystemExit(replayed != expected)


if __name__ == "__main__":
    main()
