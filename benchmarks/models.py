"""Compares models on one sample of every set: is the answer found, and is `match` honest?

python -m benchmarks.models --locomo FILE --cosqa FOLDER manuals.json bugs.json --model NAME [--url URL]

The last files are in the format of `benchmarks.answers`. The sample is fixed, and small enough to embed often:
- LoCoMo: the sixth and seventh conversations, and every second question.
- Every other set: up to 60 evenly spaced questions, all held out if the set has that many; their evidence; and evenly
  spaced other memories, which fill the vault to 150,000 characters, or add 50,000 if that is more.
- Notes: the held-out half of the invented ones.
Small vaults make every figure higher than on the whole set, so compare rows, and nothing else.

Each question is asked twice: as it is, and with its evidence forgotten. A row has each set's mean reciprocal rank,
then means over the sets: recall@10, `strong` with the evidence and without it, and CPU milliseconds for a search.
"""

import argparse
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

from benchmarks import answers, corpora, in_process
from benchmarks.corpora import Question, Vault
from memhold.engine.models.options import EndpointOptions, ModelOptions
from memhold.memory.editing import forget, update
from memhold.schemas.editing import ForgetRequest, UpdateRequest

QUESTIONS = 60
CHARACTERS = 150_000


def sample(vault: Vault) -> Vault:
    answered = [question for question in vault.questions if question.evidence]
    held_out = [question for question in answered if not question.tuning]
    chosen = held_out if len(held_out) >= QUESTIONS else answered
    questions = chosen[:: max(1, len(chosen) // QUESTIONS)][:QUESTIONS]
    kept = {place for question in questions for place in question.evidence}
    sizes = [len(memory["content"]) for memory in vault.memories]
    room = max(CHARACTERS - sum(sizes[place] for place in kept), CHARACTERS // 3)
    places = sorted(kept | set(range(0, len(sizes), max(1, sum(sizes) // room))))
    moved = [replace(q, evidence=frozenset(map(places.index, q.evidence))) for q in questions]
    return Vault(f"{vault.name}-sample", [vault.memories[place] for place in places], moved)


def samples(arguments: argparse.Namespace) -> dict[str, list[Vault]]:
    found = {}
    if arguments.locomo:
        found["LoCoMo"] = [replace(v, questions=v.questions[::2]) for v in corpora.locomo(arguments.locomo)[5:7]]
    if arguments.cosqa:
        found["CoSQA"] = [sample(corpora.cosqa(arguments.cosqa)[0])]
    return found | {path.stem: [sample(answers.read(path))] for path in arguments.sets} | {"notes": corpora.notes()[1:]}


def ask(filled: in_process.Filled, question: Question) -> dict[str, float]:
    right = {filled.ids[place] for place in question.evidence}
    began = time.process_time()
    reply = filled.search(question.text)
    took = time.process_time() - began
    if reply.degraded:
        raise SystemExit(reply.degraded)
    ids = [result.id for result in reply.results]
    for memory_id in right:
        forget.forget(filled.services, filled.principal, ForgetRequest(id=memory_id))
    try:
        without = filled.search(question.text).match
    finally:
        for memory_id in right:
            update.update(filled.services, filled.principal, UpdateRequest(id=memory_id, restore=True))
    return {
        "rank": next((1 / place for place, found in enumerate(ids, 1) if found in right), 0),
        "recall@10": len(right.intersection(ids)) / len(right),
        "strong": reply.match == "strong",
        "strong without": without == "strong",
        "ms": 1000 * took,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="*")
    parser.add_argument("--url", help="an embeddings endpoint that serves --model")
    parser.add_argument("--reranker")
    corpora.add_arguments(parser)
    in_process.add_arguments(parser)
    arguments = parser.parse_args()
    options = ModelOptions(
        EndpointOptions(arguments.url, timeout=30) if arguments.url else None, reranker=arguments.reranker
    )
    means = defaultdict(list)
    with in_process.bench(arguments, options) as bench:
        for name, vaults in samples(arguments).items():
            figures = []
            for vault in vaults:
                filled = bench.fill(vault)
                figures += [ask(filled, question) for question in vault.questions]
            for figure in figures[0]:
                means[figure].append(mean(one[figure] for one in figures))
            memories = sum(len(vault.memories) for vault in vaults)
            latest = ", ".join(f"{figure} {values[-1]:.2f}" for figure, values in means.items())
            print(f"{name}: {memories} memories, {len(figures)} questions, {latest}", flush=True)
    cells = [*means.pop("rank"), *map(mean, means.values())]
    print(f"| {Path(arguments.model).name} |", " | ".join(f"{cell:.2f}" for cell in cells), "|")


if __name__ == "__main__":
    main()
