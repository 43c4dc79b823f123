"""How many conflicts the detector flags, and how often it raises a false alarm.

    python -m benchmarks.conflicts [--pairs FILE.tsv] [--sick SICK_train.txt] [--locomo locomo10.json]

A pairs file has the columns `conflict` (yes or no), `earlier` and `later`. Both sets under data/ are model-labelled.
The held-out one is for measuring only: this prints no error of it, and nobody should tune on it.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.in_process import Bench
from memhold.clock import system_clock
from memhold.engine.contradictions.detector import contradiction
from memhold.engine.models.model import DEFAULT_MODEL
from memhold.engine.search_engine import SearchEngine
from memhold.memory.core.services import Services
from memhold.memory.editing import save
from memhold.schemas.editing import SaveReply
from memhold.storage.sqlite.store import SqliteStore
from tests.support.conflict_pairs import DATA, Pair, labelled_pairs, rows


def sick_pairs(path: Path) -> list[Pair]:
    return [(row["entailment_judgment"] == "CONTRADICTION", row["sentence_A"], row["sentence_B"]) for row in rows(path)]


def score(name: str, pairs: list[Pair], flags: list[bool]) -> None:
    total = Counter(conflict for conflict, _, _ in pairs)
    flagged = Counter(conflict for (conflict, _, _), flag in zip(pairs, flags, strict=True) if flag)
    shares = [f"{flagged[kind]}/{total[kind]} ({flagged[kind] / max(total[kind], 1):.1%})" for kind in (True, False)]
    print(f"{name:36} conflicts flagged {shares[0]:20} false alarms {shares[1]}")


@contextmanager
def empty_vault() -> Iterator[Callable[[str], SaveReply]]:
    """Gives a function that saves a text. Hints need no model, so none is started."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        store = SqliteStore(folder)
        services = Services(store, system_clock, SearchEngine(store, system_clock, DEFAULT_MODEL, folder))
        principal = Bench(services, folder).tenant("bench")
        try:
            yield lambda text: save.save(services, principal, save.SaveRequest(content=text, namespace="shared"))
        finally:
            store.close()


def hinted(pairs: list[Pair]) -> list[bool]:
    """Whether the reply to saving each later note names its earlier one, in a vault with every earlier note."""
    with empty_vault() as store:
        ids = [store(earlier).id for _, earlier, _ in pairs]
        replies = [store(later) for _, _, later in pairs]
    return [any(hint.id == own for hint in reply.conflicts) for own, reply in zip(ids, replies, strict=True)]


def false_alarms(texts: list[str]) -> None:
    with empty_vault() as store:
        flagged = sum(bool(store(text).conflicts) for text in texts)
    print(f"LoCoMo turns: {flagged} of {len(texts)} saves got a hint")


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
    sets = {path.name: labelled_pairs(path) for path in [*sorted(DATA.glob("conflicts-*.tsv")), *arguments.pairs]}
    if arguments.sick:
        sets["SICK"] = sick_pairs(arguments.sick)
    for name, pairs in sets.items():
        score(f"{name}, by pairs", pairs, [contradiction(earlier, later) is not None for _, earlier, later in pairs])
        score(f"{name}, as saves", pairs, hinted(pairs))
    if arguments.locomo:
        false_alarms([text for texts in conversations(arguments.locomo) for text in texts])


if __name__ == "__main__":
    main()
