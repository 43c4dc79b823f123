"""How many conflicts the detector flags, how often it cries wolf, and what it costs a save.

    python -m benchmarks.conflicts [--pairs FILE.tsv] [--sick SICK_train.txt] [--locomo locomo10.json]

A pairs file has the columns `conflict` (yes or no), `earlier` and `later`. Both sets under data/ are model-labelled.
The held-out one is for measuring only: this prints no error of it, and nobody should tune on it.
"""

import argparse
import csv
import json
import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from memhold.memory.conflicts.detector import Note, contradiction

DATA = Path(__file__).parent / "data"
CANDIDATES = 10

Pair = tuple[bool, str, str]


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def labelled_pairs(path: Path) -> list[Pair]:
    return [(row["conflict"] == "yes", row["earlier"], row["later"]) for row in rows(path)]


def sick_pairs(path: Path) -> list[Pair]:
    return [(row["entailment_judgment"] == "CONTRADICTION", row["sentence_A"], row["sentence_B"]) for row in rows(path)]


def score(name: str, pairs: list[Pair]) -> None:
    total = Counter(conflict for conflict, _, _ in pairs)
    flagged = Counter(conflict for conflict, earlier, later in pairs if contradiction(earlier, later))
    shares = [f"{flagged[kind]}/{total[kind]} ({flagged[kind] / max(total[kind], 1):.1%})" for kind in (True, False)]
    print(f"{name:28} conflicts flagged {shares[0]:20} false alarms {shares[1]}")


def saves(texts: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each text with the earlier ones that share most rare words with it, much as a save finds its candidates."""
    postings: dict[str, list[int]] = defaultdict(list)
    for number, text in enumerate(texts):
        weights: dict[int, float] = defaultdict(float)
        for word in sorted(set(re.findall(r"\w{3,}", text.lower()))):
            for other in postings[word] if len(postings[word]) < 100 else ():
                weights[other] += 1 / math.log(2 + len(postings[word]))
            postings[word].append(number)
        yield text, [texts[other] for other in sorted(weights, key=weights.__getitem__, reverse=True)[:CANDIDATES]]


def replay(name: str, vaults: list[list[str]]) -> None:
    work = [save for texts in vaults for save in saves(texts)]
    started = time.process_time()
    hinted = 0
    for text, candidates in work:
        note = Note(text)
        hinted += sum(contradiction(candidate, note) is not None for candidate in candidates) > 0
    each = (time.process_time() - started) / len(work) * 1000
    print(f"{name:28} saves with a hint {hinted}/{len(work)} ({hinted / len(work):.1%}), {each:.2f} ms of CPU a save")


def conversations(path: Path) -> list[list[str]]:
    samples = [sample["conversation"] for sample in json.loads(path.read_text(encoding="utf-8"))]
    return [
        [f"{turn['speaker']}: {turn['text']}" for n in range(1, 100) for turn in sample.get(f"session_{n}", [])]
        for sample in samples
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pairs", type=Path, action="append", default=[], help="another labelled set")
    parser.add_argument("--sick", type=Path, help="SICK_train.txt")
    parser.add_argument("--locomo", type=Path, help="locomo10.json: chat in which nearly every hint is a false alarm")
    arguments = parser.parse_args()
    for path in [*sorted(DATA.glob("conflicts-*.tsv")), *arguments.pairs]:
        score(path.name, labelled_pairs(path))
    if arguments.sick:
        score("SICK", sick_pairs(arguments.sick))
    development = labelled_pairs(DATA / "conflicts-development.tsv")
    replay("development notes as saves", [list(dict.fromkeys(text for _, *both in development for text in both))])
    if arguments.locomo:
        replay("LoCoMo turns as saves", conversations(arguments.locomo))


if __name__ == "__main__":
    main()
