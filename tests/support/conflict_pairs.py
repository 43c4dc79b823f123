"""Reads the model-labelled pairs of notes that do or do not conflict."""

import csv
from pathlib import Path

DATA = Path(__file__).parents[2] / "benchmarks" / "data"

Pair = tuple[bool, str, str]


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def labelled_pairs(path: Path) -> list[Pair]:
    return [(row["conflict"] == "yes", row["earlier"], row["later"]) for row in rows(path)]
