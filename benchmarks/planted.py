"""How often a planted fact is in the top five, among 10 to 10,000 other memories: alone, and inside a long memory.

The facts are the sixty engineering notes. Each is asked for by its paraphrased question, and by three of its words.
"""

import argparse
import random
from dataclasses import replace
from statistics import mean

from benchmarks import corpora, in_process
from memhold.auth.access import Access
from memhold.memory.search import analyzer

SIZES = (10, 100, 1000, 10_000)
TURNS_AROUND = 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser, required=True)
    in_process.add_arguments(parser)
    arguments = parser.parse_args()
    chance = random.Random(0)
    turns = [memory["content"] for vault in corpora.locomo(arguments.locomo) for memory in vault.memories]
    filler = turns + [memory["content"] for memory in corpora.cosqa(arguments.cosqa)[0].memories]
    notes = corpora.notes()[0]

    memories = [memory | {"namespace": "alone"} for memory in notes.memories]
    for memory in notes.memories:
        first = chance.randrange(len(turns) - TURNS_AROUND)
        around = [turn.partition(": ")[2] for turn in turns[first : first + TURNS_AROUND]]
        around.insert(chance.randint(0, TURNS_AROUND), memory["content"])
        memories.append({"content": " ".join(around), "namespace": "inside"})
    for k, text in enumerate(chance.sample(filler, SIZES[-1])):
        memories.append({"content": text, "namespace": f"filler-{next(size for size in SIZES if k < size)}"})
    asked = {"question": [question.text for question in notes.questions], "three words": []}
    for memory in notes.memories:
        words = [word[0] for word in analyzer.words(memory["content"]) if word[0].lower() not in analyzer.STOP_WORDS]
        asked["three words"].append(" ".join(chance.sample(words, 3)))

    with in_process.bench(arguments) as bench:
        filled = bench.fill(corpora.Vault("planted", memories, []))
        for place, where in enumerate(("alone", "inside")):
            for size in SIZES:
                access = Access(operator=True, only=(where, *(f"filler-{n}" for n in SIZES if n <= size)))
                narrowed = replace(filled, principal=replace(filled.principal, access=access))
                found = {
                    form: mean(
                        wanted in [hit["id"] for hit in narrowed.search(query, limit=5)["results"]]
                        for query, wanted in zip(queries, filled.ids[place * len(queries) :], strict=False)
                    )
                    for form, queries in asked.items()
                }
                print(f"{where:6} among {size:6,}:", ", ".join(f"{form} {share:.0%}" for form, share in found.items()))


if __name__ == "__main__":
    main()
