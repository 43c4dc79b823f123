"""Import against single saves, its effect on another tenant's searches, and the client's memory on a large export.

Everything goes through `memhold serve` and `memhold import`, each a process of its own. The texts are invented.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path

from tests.support.servers import Agent, ProcessServer, clean_environment

SEARCH_PAUSE = 0.1


class Prose:
    """Sentences of made-up words, as unevenly frequent as real ones."""

    def __init__(self) -> None:
        self._chance = chance = random.Random(1)
        syllables = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
        self._words = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(20_000)]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self._words) + 1)))

    def sentence(self, words: int) -> str:
        return " ".join(self._chance.choices(self._words, cum_weights=self._weights, k=words)).capitalize() + "."

    def memory(self, number: int) -> dict[str, object]:
        return {"content": f"{self.sentence(24)} Ticket OPS-{number}.", "tags": [f"area{number % 50}"]}


class Import:
    """The command, running."""

    def __init__(self, agent: Agent, path: Path, *options: str) -> None:
        environment = clean_environment(path.parent, MEMHOLD_URL=agent.client.url, MEMHOLD_TOKEN=agent.token)
        self._started = time.perf_counter()
        command = [sys.executable, "-m", "memhold", "import", str(path), "--json", *options]
        self._process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE)
        self.seconds = self.peak_megabytes = 0.0

    def running(self) -> bool:
        finished, status, usage = os.wait4(self._process.pid, os.WNOHANG)
        if finished:
            self.seconds = time.perf_counter() - self._started
            self._process.returncode = os.waitstatus_to_exitcode(status)
            self.peak_megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return not finished

    def imported(self) -> int:
        while self._process.returncode is None and self.running():
            time.sleep(0.05)
        output = self._process.stdout.read()
        assert self._process.returncode == 0, output
        return json.loads(output)["imported"]


def search_times(agent: Agent, prose: Prose, go_on: Callable[[], bool]) -> Iterator[float]:
    while go_on():
        query, started = prose.sentence(5), time.perf_counter()
        agent.search(query)
        yield (time.perf_counter() - started) * 1000
        time.sleep(SEARCH_PAUSE)


def for_a_while() -> Callable[[], bool]:
    until = time.monotonic() + 8
    return lambda: time.monotonic() < until


def percentiles(times: list[float]) -> tuple[float, float]:
    return statistics.median(times), statistics.quantiles(times, n=20)[-1]


def measure_rate(server: ProcessServer, prose: Prose, memories: int, saves: int) -> None:
    neighbour, importer = server.team().agent("neighbour"), server.team().agent("importer")
    neighbour.save("The model is loaded.")
    neighbour.settle()
    singles = [prose.memory(number) for number in range(saves)]
    started = time.perf_counter()
    for memory in singles:
        neighbour.save(**memory)
    single_rate = saves / (time.perf_counter() - started)
    neighbour.settle()
    usual = percentiles(list(search_times(neighbour, prose, for_a_while())))

    path = server.folder / "memories.jsonl"
    path.write_text("".join(json.dumps(prose.memory(number)) + "\n" for number in range(memories)))
    run = Import(importer, path)
    during = percentiles(list(search_times(neighbour, prose, run.running)))
    assert run.imported() == memories
    ticket = f"OPS-{memories - 1}"
    found = ticket in importer.ok("memory_search", query=ticket, limit=1)["results"][0]["snippet"]
    afterwards = percentiles(list(search_times(neighbour, prose, for_a_while())))

    rate = memories / run.seconds
    print(f"single saves over MCP      {single_rate:8,.0f} a second")
    print(f"import of {memories:<16,} {rate:8,.0f} a second ({run.seconds:.1f} s), {rate / single_rate:.1f} times that")
    print(f"last one found at once     {'yes' if found else 'NO':>8}")
    print(f"other tenant's search      median {usual[0]:.1f} ms, 95th percentile {usual[1]:.1f} ms")
    for name, (median, slow) in (("during the import", during), ("while it is embedded", afterwards)):
        print(f"  {name:24} median {median / usual[0]:.1f} times that, 95th percentile {slow / usual[1]:.1f} times")


def measure_memory(server: ProcessServer, prose: Prose, megabytes: int, store: bool) -> None:
    path = server.folder / "conversations.json"
    sentences = [prose.sentence(15) for _ in range(5000)]
    chance = random.Random(2)
    with path.open("w") as file:
        number = 0
        while file.tell() < megabytes * 1e6:
            texts = [" ".join(chance.sample(sentences, chance.choice([1, 3, 30]))) for _ in range(20)]
            messages = [
                {"uuid": f"{number}-{at}", "sender": "human", "text": text, "content": [{"type": "text", "text": text}]}
                for at, text in enumerate(texts)
            ]
            file.write(("," if number else "[") + json.dumps({"uuid": f"c{number}", "chat_messages": messages}))
            number += 1
        file.write("]")
    run = Import(server.team().agent("chats"), path, *([] if store else ["--dry-run"]))
    count, how = run.imported(), "imported" if store else "sent as a dry run"
    print(f"{megabytes} MB chat export: {count:,} messages {how} in {run.seconds:.0f} s")
    print(f"client's peak memory       {run.peak_megabytes:8.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=100_000, help="0 leaves this part out")
    parser.add_argument("--saves", type=int, default=1000)
    parser.add_argument("--chat-megabytes", type=int, default=500, help="0 leaves this part out")
    parser.add_argument("--store-chat", action="store_true", help="store the chat export too, which takes minutes")
    options = parser.parse_args()
    prose = Prose()
    # First, because a child's peak starts from this process's size.
    if options.chat_megabytes:
        with tempfile.TemporaryDirectory() as folder, ProcessServer(folder) as server:
            measure_memory(server, prose, options.chat_megabytes, options.store_chat)
    if options.memories:
        with tempfile.TemporaryDirectory() as folder, ProcessServer(folder) as server:
            measure_rate(server, prose, options.memories, options.saves)


if __name__ == "__main__":
    main()
