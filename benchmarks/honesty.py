"""How often `match` is `strong`: for a vault's own questions, and for those of each other set.

Of another set with many questions, every fifth is asked.
"""

import argparse
from statistics import mean

from benchmarks import corpora, in_process


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    in_process.add_arguments(parser)
    arguments = parser.parse_args()
    sets = corpora.load(arguments)
    with in_process.bench(arguments) as bench:
        for name, vaults in sets.items():
            filled = [bench.fill(vault) for vault in vaults]
            for asking, others in sets.items():
                questions = [(k, question) for k, other in enumerate(others) for question in other.questions]
                if asking != name and len(questions) > 400:
                    questions = questions[::5]
                # Foreign questions are dealt round the vaults.
                answers = [
                    filled[k if asking == name else n % len(filled)].search(question.text)
                    for n, (k, question) in enumerate(questions)
                ]
                strong = mean(answer.match == "strong" for answer in answers)
                shown = mean(len(answer.results) for answer in answers)
                print(f"{name:7} vault, {asking:7} questions: {strong:6.1%} strong, {shown:4.1f} results")


if __name__ == "__main__":
    main()
