"""Recall@10 with each ranking signal turned off in turn. The notes, being few, are scored on the first result."""

import argparse
from statistics import mean

from benchmarks import corpora, in_process
from benchmarks.recall import shares
from memhold.engine.ranking.weights import WEIGHTS

# The rest (title, identifier, verbatim, favoured, standing) serve needs that these sets do not have; tests cover them.
SIGNALS = (
    "words",
    "meaning",
    "keywords",
    "subject",
    "date",
    "when",
    "length",
    "context",
    "reply",
    "session",
    "heading",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    in_process.add_arguments(parser)
    parser.add_argument("--only", nargs="+", choices=[*SIGNALS, "code"], default=[*SIGNALS, "code"])
    arguments = parser.parse_args()
    with in_process.bench(arguments) as bench:
        sets = {name: [(v, bench.fill(v)) for v in vaults] for name, vaults in corpora.load(arguments).items()}
        print("| without |", " | ".join(f"{name}, tuning | held out" for name in sets), "|")
        for signal in ("nothing", *arguments.only):
            weights = {name: 0.0 if signal in name.split(":") else weight for name, weight in WEIGHTS.items()}
            cells = []
            for name, vaults in sets.items():
                scored = [
                    (question.tuning, share)
                    for vault, filled in vaults
                    for question, share in zip(
                        vault.questions, shares(vault, filled, weights, 1 if name == "notes" else 10), strict=True
                    )
                ]
                parts = ([share for tuning, share in scored if tuning == wanted] for wanted in (True, False))
                cells += [f"{mean(part):.3f}" for part in parts if part]
            print(f"| {signal} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
