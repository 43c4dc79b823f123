"""Is the answer found, is it shown, and is `match` honest?

A set is a JSON file: {"memories": [the arguments of a save, ...], "questions": [{"query", "evidence", "answer"}, ...]}.
`evidence` holds places in `memories`, and is empty if no answer is stored. `answer` is optional, and counts only if the
first evidence holds its very words. A question with evidence is asked twice: as it is, and with the evidence forgotten.
Every second question, from the second on, is held out. The invented engineers' notes are always measured, too; their
unanswered questions name a note's subject in its own words, and ask for something that it does not say.
"""

import argparse
import json
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

from benchmarks import corpora, in_process
from benchmarks.corpora import Question, Vault
from memhold.memory.editing import forget, update
from memhold.schemas.editing import ForgetRequest, UpdateRequest

Figures = dict[str, list[tuple[bool, float]]]


def read(path: Path) -> Vault:
    given = json.loads(path.read_text(encoding="utf-8"))
    questions = [
        Question(item["query"], frozenset(item["evidence"]), k % 2 == 0, _answer(item, given["memories"]))
        for k, item in enumerate(given["questions"])
    ]
    return Vault(path.stem, given["memories"], questions)


def _answer(item: dict, memories: list[dict]) -> str | None:
    stated = "answer" in item and plain(item["answer"]) in plain(memories[item["evidence"][0]]["content"])
    return item["answer"] if stated else None


def notes() -> list[Vault]:
    lines = (Path(__file__).parent / "data/engineering-notes-unanswered.tsv").read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t") for line in lines[1:]]
    vaults = []
    for vault in corpora.notes():
        tuning = vault.questions[0].tuning
        unanswered = [Question(text, frozenset(), tuning) for name, text in rows if name == vault.name]
        vaults.append(replace(vault, questions=[*vault.questions, *unanswered]))
    return vaults


def plain(text: str) -> str:
    words = re.findall(r"[^\W_]+", text.lower())
    return f" {' '.join(words)} "


def ask(filled: in_process.Filled, question: Question) -> dict[str, float]:
    reply, right = filled.search(question.text), {filled.ids[place] for place in question.evidence}
    if not right:
        return {"strong, never stored": reply.match == "strong"}
    found = [result for result in reply.results if result.id in right]
    figures = {
        "first": bool(found) and found[0] is reply.results[0],
        "in the top ten": bool(found),
        "characters of snippets": sum(len(result.snippet) for result in reply.results),
        "strong": reply.match == "strong",
    }
    if question.answer:
        figures["answer shown"] = any(plain(question.answer) in plain(result.snippet) for result in found)
    for memory_id in right:
        forget.forget(filled.services, filled.principal, ForgetRequest(id=memory_id))
    try:
        return figures | {"strong, evidence forgotten": filled.search(question.text).match == "strong"}
    finally:
        for memory_id in right:
            update.update(filled.services, filled.principal, UpdateRequest(id=memory_id, restore=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="*")
    in_process.add_arguments(parser)
    arguments = parser.parse_args()
    with in_process.bench(arguments) as bench:
        for name, vaults in {**{path.stem: [read(path)] for path in arguments.sets}, "notes": notes()}.items():
            figures: Figures = defaultdict(list)
            for vault in vaults:
                filled = bench.fill(vault)
                for question in vault.questions:
                    for figure, value in ask(filled, question).items():
                        figures[figure].append((question.tuning, value))
            print(name)
            for figure, values in figures.items():
                every, held_out = [value for _, value in values], [value for tuning, value in values if not tuning]
                parts = [("all", every), ("held out", held_out)]
                print(
                    f"  {figure:27}", *(f"{part} {mean(of):.2f} (n={len(of)})" for part, of in parts if of), flush=True
                )


if __name__ == "__main__":
    main()
