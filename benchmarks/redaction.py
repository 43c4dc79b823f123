"""How many invented secrets are removed, how often clean text is changed, and what it costs.

python -m benchmarks.redaction [--data DIR]     DIR holds cosqa/code_idx_map.txt and locomo/locomo10.json
"""

import argparse
import json
import random
import sysconfig
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from memhold.text.secrets import redact
from tests.support.invented_secrets import AWKWARD, HEX, MAKERS, PLACES, SURROUNDINGS, build

SIZE = 256 * 1024


def measure_misses(rng: random.Random, each: int) -> None:
    """A secret counts as removed only if exactly it was replaced, with the text around it intact."""
    shaped = [(place, make(rng)) for make in MAKERS.values() for place in SURROUNDINGS for _ in range(each)]
    placed = [(place, build(parts, rng)) for place, parts in PLACES.items() for _ in range(each * 8)]
    for name, cases in ((f"{len(MAKERS)} shapes of key", shaped), (f"{len(PLACES)} telling places", placed)):
        missed = []
        for place, secret in cases:
            text, kinds = redact(place.format(secret))
            if not kinds or text != place.format(f"[redacted: {kinds[0]}]"):
                missed.append(place.format(secret))
        print(f"{name}: {len(cases) - len(missed)} of {len(cases)} removed exactly")
        for text in missed[:5]:
            print(f"    missed {text[:100]!r}")


def clean_sets(data: Path | None, rng: random.Random) -> Iterator[tuple[str, list[str]]]:
    identifiers = [f"Fixed in {build([(HEX, length)], rng)}" for length in (7, 12, 40, 64) for _ in range(1000)]
    yield "hashes and UUIDs", identifiers + [f"request {uuid.UUID(bytes=rng.randbytes(16))}" for _ in range(1000)]
    library = Path(sysconfig.get_path("stdlib"))
    sources = [path for path in sorted(library.rglob("*.py")) if not {"test", "site-packages"} & set(path.parts)]
    yield "Python standard library files", [path.read_text(errors="replace") for path in sources]
    if data:
        yield "CoSQA functions", list(json.loads((data / "cosqa/code_idx_map.txt").read_text()))
        talks = [sample["conversation"] for sample in json.loads((data / "locomo/locomo10.json").read_text())]
        sessions = [session for talk in talks for session in talk.values() if isinstance(session, list)]
        yield "LoCoMo turns", [turn["text"] for session in sessions for turn in session]


def measure_false_alarms(name: str, texts: list[str]) -> None:
    started = time.process_time()
    changed = [result.text for result in map(redact, texts) if result.kinds]
    each = (time.process_time() - started) / len(texts)
    print(f"{name}: {len(changed)} of {len(texts)} changed, {each * 1e6:.0f} µs of CPU each")
    for text in changed[:10]:
        at = text.index("[redacted: ")
        print(f"    {text[max(0, at - 50) : at + 40]!r}")


def measure_worst_case() -> None:
    costs = {}
    for unit in AWKWARD:
        started = time.process_time()
        redact(unit * (SIZE // len(unit)))
        costs[unit] = time.process_time() - started
    worst = max(costs, key=costs.__getitem__)
    print(f"slowest of {len(costs)} awkward texts of 256 kB: {costs[worst] * 1000:.0f} ms of CPU ({worst!r} repeated)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    measure_misses(rng, each=25)
    for name, texts in clean_sets(arguments.data, rng):
        measure_false_alarms(name, texts)
    measure_worst_case()


if __name__ == "__main__":
    main()
