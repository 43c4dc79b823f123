"""How a model copes with notes in six languages, among sixty English ones. They are model-written and model-labelled.

Each is asked for in other words of its own language, and in English.
"""

import argparse
from pathlib import Path
from statistics import mean

from benchmarks import corpora, in_process


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    in_process.add_arguments(parser)
    lines = (Path(__file__).parent / "data/languages.tsv").read_text(encoding="utf-8").splitlines()
    _, contents, own, english = zip(*(line.split("\t") for line in lines[1:]), strict=True)
    notes = corpora.notes()[0]
    with in_process.bench(parser.parse_args()) as bench:
        filled = bench.fill(
            corpora.Vault("languages", [*({"content": text} for text in contents), *notes.memories], [])
        )
        asked = {
            "in their own language": zip(own, filled.ids, strict=False),
            "in English": zip(english, filled.ids, strict=False),
            "the English notes": zip((q.text for q in notes.questions), filled.ids[len(contents) :], strict=True),
        }
        for name, pairs in asked.items():
            answers = [(filled.search(query, limit=5), wanted) for query, wanted in pairs]
            found = mean(wanted in [hit.id for hit in answer.results] for answer, wanted in answers)
            strong = mean(answer.match == "strong" for answer, _ in answers)
            print(f"{name:22} in the top five {found:4.0%}, strong {strong:4.0%} (n={len(answers)})")


if __name__ == "__main__":
    main()
