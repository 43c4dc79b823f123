"""Compares models on every set: is the answer found, and is `match` honest?

python -m benchmarks.models --locomo FILE --cosqa FOLDER manuals.json bugs.json --model NAME [--url URL]

The last files are in the format of `benchmarks.answers`. The invented notes are always measured, too. Embedding all
five sets takes the default model five minutes, which `--keep` saves the next time.

Each question is asked twice: as it is, and with its evidence forgotten. A row has each set's mean reciprocal rank,
then means over the sets: recall@10, `strong` with the evidence and without it, and CPU milliseconds for a search.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean

from benchmarks import answers, corpora, in_process
from benchmarks.corpora import Question
from memhold.engine.models.options import EndpointOptions, ModelOptions
from memhold.memory.editing import forget, update
from memhold.schemas.editing import ForgetRequest, UpdateRequest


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
    sets = corpora.load(arguments) | {path.stem: [answers.read(path)] for path in arguments.sets}
    means = defaultdict(list)
    with in_process.bench(arguments, options) as bench:
        for name, vaults in sets.items():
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
