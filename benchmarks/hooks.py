"""How long each hook takes beside a bare interpreter: python -m benchmarks.hooks [--runs N].

The commands are those that `memhold setup` writes. Each run is a new turn of one conversation, with a decision to
capture, against a real server on loopback.
"""

import argparse
import json
import os
import random
import resource
import shlex
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.support.laptops import Chat, Laptop, acting_as
from tests.support.servers import ProcessServer

BARE = "bare interpreter"
LIMIT = 2.5
NOTES = Path(__file__).parents[1] / "tests/memory/search/engineering-notes.tsv"
SETTINGS = ".claude/settings.json"


class Stopwatch:
    """Wall-clock time, and the processor time of the command alone."""

    def __init__(self, laptop: Laptop) -> None:
        self._laptop = laptop
        self.wall: dict[str, list[float]] = defaultdict(list)
        self.processor: dict[str, list[float]] = defaultdict(list)

    def run(self, name: str, command: list[str], stdin: bytes = b"") -> None:
        used, start = _processor_seconds(), time.perf_counter()
        done = self._laptop.run(command, stdin)
        self.wall[name].append(time.perf_counter() - start)
        self.processor[name].append(_processor_seconds() - used)
        if done.returncode or done.stderr:
            raise SystemExit(f"{name} failed, so its time would mean nothing: {done.stderr.decode()}")


def _processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def turn(watch: Stopwatch, chat: Chat, prompt: str, reply: str) -> None:
    def hook(name: str, **fields: str) -> None:
        common = {"session_id": chat.session, "transcript_path": str(chat.transcript), "cwd": str(chat.cwd)}
        command = shlex.split(chat.settings["hooks"][name][0]["hooks"][0]["command"])
        watch.run(name, command, json.dumps({"hook_event_name": name, **common, **fields}).encode())

    watch.run(BARE, [sys.executable, "-c", "import json, http.client"])
    hook("SessionStart", source="startup")
    hook("UserPromptSubmit", prompt=prompt)
    chat.record("user", prompt)
    chat.record("assistant", reply)
    hook("Stop", last_assistant_message=reply)
    hook("SessionEnd", reason="other")


def measure(folder: Path, runs: int) -> Stopwatch:
    notes = [max(line.split("\t"), key=len) for line in NOTES.read_text(encoding="utf-8").splitlines()[1:]]
    with ProcessServer(folder / "server") as server:
        login = server.team().agent("ada-cli", "ada", manage=True)
        for note in notes:
            login.save(note, namespace="projects/heron", content_type="decision")
        login.settle()
        laptop = Laptop(folder / "laptop")
        laptop.memhold("setup", "claude-code", **acting_as(login)).check_returncode()
        chat = Chat(laptop, "benchmark", laptop.checkout("heron", "share = true"), SETTINGS)
        turn(Stopwatch(laptop), chat, "Warm the caches up", "They are warm.")
        watch, chance = Stopwatch(laptop), random.Random(0)
        for number in range(runs):
            prompt = f"We decided to use Tool{number} for job{number}. {chance.choice(notes)}"
            turn(watch, chat, prompt, f"I set up job{number} and its tests pass. Next: the documentation.")
        return watch


def _cell(times: dict[str, list[float]], name: str) -> str:
    median = statistics.median(times[name])
    return f"{median * 1000:.0f} ms, {median / statistics.median(times[BARE]):.1f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder:
        watch = measure(Path(folder), runs)
    print(f"Medians of {runs} runs on {os.cpu_count()} cores; the target is at most {LIMIT} times the first row.")
    print(f"{'':18}{'wall clock':>20}{'own processor time':>22}")
    for name in watch.wall:
        print(f"{name:18}{_cell(watch.wall, name):>20}{_cell(watch.processor, name):>22}")


if __name__ == "__main__":
    main()
