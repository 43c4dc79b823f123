"""Evidence recall@10 with default settings: the mean share of a question's evidence among the first ten results."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from benchmarks import corpora, in_process
from benchmarks.systems import PEERS_HELP, SYSTEMS, System
from memhold.engine.ranking.weights import WEIGHTS, Weights


def shares(vault: corpora.Vault, filled: in_process.Filled, weights: Weights = WEIGHTS, top: int = 10) -> list[float]:
    found = []
    for question in vault.questions:
        ids = [hit.id for hit in filled.search(question.text, weights).results][:top]
        found.append(mean(filled.ids[place] in ids for place in question.evidence))
    return found


def split(vaults: Sequence[corpora.Vault], found: Sequence[float]) -> str:
    tuning = [question.tuning for vault in vaults for question in vault.questions]
    parts = {"all": found}
    for name, wanted in (("tuning", True), ("held out", False)):
        parts[name] = [share for share, flag in zip(found, tuning, strict=True) if flag == wanted]
    return "  ".join(f"{name} {mean(part):.3f} (n={len(part)})" for name, part in parts.items() if part)


def shares_over_mcp(vault: corpora.Vault, system: System) -> list[float]:
    with system:
        connection = system.connect()
        ids = [system.save(connection, memory) for memory in vault.memories]
        system.settle(connection)
        tops = [system.search(connection, question.text)[:10] for question in vault.questions]
    return [mean(ids[place] in top for place in q.evidence) for q, top in zip(vault.questions, tops, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    in_process.add_arguments(parser)
    parser.add_argument("--over-mcp", choices=SYSTEMS, help="measure this server, a fresh one for each vault")
    parser.add_argument("--peers", type=Path, help=PEERS_HELP)
    arguments = parser.parse_args()
    if arguments.over_mcp:
        if arguments.over_mcp != "memhold" and not arguments.peers:
            parser.error("a peer needs --peers")
        for name, vaults in corpora.load(arguments).items():
            found = []
            for vault in vaults:
                with tempfile.TemporaryDirectory() as folder:
                    found += shares_over_mcp(vault, SYSTEMS[arguments.over_mcp](Path(folder), arguments.peers))
            print(f"{name:8} {split(vaults, found)}", flush=True)
        return
    with in_process.bench(arguments) as bench:
        for name, vaults in corpora.load(arguments).items():
            found = [share for vault in vaults for share in shares(vault, bench.fill(vault))]
            print(f"{name:8} {split(vaults, found)}", flush=True)


if __name__ == "__main__":
    main()
