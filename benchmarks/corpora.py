"""Retrieval sets, read from a path, as vaults of memories with questions.

LoCoMo: Maharana et al., ACL 2024, CC BY-NC 4.0. CoSQA: Huang et al., ACL 2021, C-UDA. Neither is part of this project.
"""

import argparse
import json
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

NOTES = Path(__file__).parents[1] / "tests/memory/search/engineering-notes.tsv"


@dataclass(frozen=True)
class Question:
    """`evidence` are places in the vault's memories. Weights were chosen on the questions marked `tuning`."""

    text: str
    evidence: frozenset[int]
    tuning: bool
    answer: str | None = None


@dataclass(frozen=True)
class Vault:
    """Each memory is the arguments of a `memory_save`."""

    name: str
    memories: list[dict]
    questions: list[Question]


def add_arguments(parser: argparse.ArgumentParser, *, required: bool = False) -> None:
    parser.add_argument("--locomo", type=Path, required=required, help="LoCoMo's locomo10.json")
    parser.add_argument("--cosqa", type=Path, required=required, help="the folder with CoSQA's search files")


def load(arguments: argparse.Namespace) -> dict[str, list[Vault]]:
    found = {"LoCoMo": locomo(arguments.locomo)} if arguments.locomo else {}
    if arguments.cosqa:
        found["CoSQA"] = cosqa(arguments.cosqa)
    return found | {"notes": notes()}


def locomo(path: Path) -> list[Vault]:
    """A vault for each conversation and a memory for each raw turn. Category 5 has no answers, and is left out."""
    vaults = []
    for number, sample in enumerate(json.loads(path.read_text(encoding="utf-8"))):
        conversation = sample["conversation"]
        turns = [(k, turn) for k in range(1, 40) for turn in conversation.get(f"session_{k}", [])]
        places = {turn["dia_id"]: place for place, (_, turn) in enumerate(turns)}
        questions = []
        for item in sample["qa"]:
            cited = re.findall(r"D\d+:\d+", " ".join(item.get("evidence", [])))
            evidence = frozenset(places[name] for name in cited if name in places)
            if evidence and item["category"] != 5:
                questions.append(Question(item["question"], evidence, tuning=number < 5))
        vaults.append(Vault(f"locomo-{number}", [_turn(conversation, k, turn) for k, turn in turns], questions))
    return vaults


def _turn(conversation: dict, session: int, turn: dict) -> dict:
    when = datetime.strptime(conversation[f"session_{session}_date_time"], "%I:%M %p on %d %B, %Y")
    photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    content = f"{turn['speaker']}: {turn['text']}{photo}"
    return {"content": content, "session": f"s{session}", "occurred_at": f"{when.isoformat()}Z"}


def cosqa(folder: Path) -> list[Vault]:
    functions = json.loads((folder / "code_idx_map.txt").read_text(encoding="utf-8"))
    places = {number: place for place, number in enumerate(functions.values())}
    items = json.loads((folder / "cosqa-retrieval-dev-500.json").read_text(encoding="utf-8"))
    questions = [
        Question(item["doc"], frozenset([places[item["retrieval_idx"]]]), tuning=k % 2 == 0)
        for k, item in enumerate(items)
    ]
    return [Vault("cosqa", [{"content": text} for text in functions], questions)]


def notes() -> list[Vault]:
    """Invented engineers' notes with a question each, model-written and model-labelled."""
    vaults = []
    for path in (NOTES, Path(__file__).parent / "data/engineering-notes-held-out.tsv"):
        name, lines = path.stem, path.read_text(encoding="utf-8").splitlines()
        rows = [line.split("\t") for line in lines[1:]]
        memories = [{"title": title, "content": content} for title, content, _ in rows]
        questions = [Question(row[2], frozenset([k]), tuning=not vaults) for k, row in enumerate(rows)]
        vaults.append(Vault(name, memories, questions))
    return vaults
