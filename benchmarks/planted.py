"""How often a planted fact is in the top five, among 10 to 10,000 other memories: alone, and inside a long memory.

The facts are the hundred engineering notes, which also compete with each other. Each is asked for by three of its
words, and by its question. The sixty tuning questions avoid the note's words; the forty held out are plainly put.
"""

import argparse
import random
from dataclasses import replace
from statistics import mean

from benchmarks import corpora, in_process
from memhold.auth.access import Access
from memhold.engine import analyzer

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
    facts = [memory for vault in corpora.notes() for memory in vault.memories]
    questions = [question for vault in corpora.notes() for question in vault.questions]

    memories = [memory | {"namespace": "alone"} for memory in facts]
    for memory in facts:
        first = chance.randrange(len(turns) - TURNS_AROUND)
        around = [turn.partition(": ")[2] for turn in turns[first : first + TURNS_AROUND]]
        around.insert(chance.randint(0, TURNS_AROUND), memory["content"])
        memories.append({"content": " ".join(around), "namespace": "inside"})
    for k, text in enumerate(chance.sample(filler, SIZES[-1])):
        memories.append({"content": text, "namespace": f"filler-{next(size for size in SIZES if k < size)}"})
    asked = {"three words": {}, "plain question": {}, "reworded question": {}}
    for k, (memory, question) in enumerate(zip(facts, questions, strict=True)):
        asked["reworded question" if question.tuning else "plain question"][k] = question.text
        words = [word[0] for word in analyzer.words(memory["content"]) if word[0].lower() not in analyzer.STOP_WORDS]
        asked["three words"][k] = " ".join(chance.sample(words, 3))

    with in_process.bench(arguments) as bench:
        filled = bench.fill(corpora.Vault("planted", memories, []))
        for place, where in enumerate(("alone", "inside")):
            wanted = filled.ids[place * len(facts) :]
            for size in SIZES:
                access = Access(operator=True, only=(where, *(f"filler-{n}" for n in SIZES if n <= size)))
                narrowed = replace(filled, principal=replace(filled.principal, access=access))
                found = {
                    form: mean(
                        wanted[k] in [hit.id for hit in narrowed.search(query, limit=5).results]
                        for k, query in queries.items()
                    )
                    for form, queries in asked.items()
                }
                print(f"{where:6} among {size:6,}:", ", ".join(f"{form} {share:.0%}" for form, share in found.items()))


if __name__ == "__main__":
    main()
