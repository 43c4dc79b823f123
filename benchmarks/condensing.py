"""How much condensing saves on the output of real tools, and whether the errors survive.

python -m benchmarks.condensing [--keep DIR] [--show]     DIR keeps the outputs, and gives them again next time

All the outputs are then saved to one vault, among ordinary notes, and each error line and name is searched for.
"""

import argparse
import re
import tempfile
import time
from pathlib import Path

from benchmarks import in_process
from memhold.memory.editing.save import SaveRequest, save
from memhold.memory.search.find import search
from memhold.schemas.search import SearchRequest
from memhold.text.condense import condense
from tests.support.tool_outputs import SAMPLES, Sample

NOTES = Path(__file__).parents[1] / "tests/memory/search/engineering-notes.tsv"


def output_of(name: str, sample: Sample, keep: Path | None) -> str:
    kept = keep / (re.sub(r"\W+", "-", name) + ".txt") if keep else None
    if kept and kept.exists():
        return kept.read_text()
    with tempfile.TemporaryDirectory() as folder:
        output = sample.run(Path(folder))
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(output)
    return output


def measure_saving(outputs: dict[str, str], show: bool) -> None:
    print("| output | kind | bytes | condensed | saved | errors and names kept | CPU ms |\n" + "|---" * 7 + "|")
    for name, output in outputs.items():
        started = time.process_time()
        text, kind = condense(output)
        spent = time.process_time() - started
        before, after = len(output.encode()), len(text.encode())
        expected = SAMPLES[name].expected(output)
        lost = [line for line in expected if line not in text]
        kept = f"{len(expected) - len(lost)} of {len(expected)}"
        print(f"| {name} | {kind} | {before:,} | {after:,} | {1 - after / before:.1%} | {kept} | {spent * 1000:.0f} |")
        for line in lost:
            print(f"    lost: {line}")
        if show:
            print(text, end="\n\n")


def measure_search(outputs: dict[str, str], arguments: argparse.Namespace) -> None:
    """Several outputs share a planted name, so any of them that holds the query word for word is a right first hit."""
    notes = [line.split("\t")[1] for line in NOTES.read_text().splitlines()[1:]]
    with in_process.bench(argparse.Namespace(**vars(arguments) | {"keep": None})) as bench:
        services, principal = bench.services, bench.tenant("outputs")

        def saved(content: str) -> int:
            return save(services, principal, SaveRequest(content=content, condense=True)).id

        for note in notes:
            saved(note)
        ids = {name: saved(output) for name, output in outputs.items()}
        services.search.await_idle(600)
        asked = found = first = 0
        for name, output in outputs.items():
            for query in SAMPLES[name].expected(output):
                hits = [hit.id for hit in search(services, principal, SearchRequest(query=query)).results]
                holders = {ids[other] for other, text in outputs.items() if query in text}
                asked, found, first = asked + 1, found + (ids[name] in hits), first + bool(holders & set(hits[:1]))
                if ids[name] not in hits or hits[0] not in holders:
                    print(f"    not first, for {name}: {query}")
    print(f"Among {len(notes) + len(ids)} memories: {found} of {asked} found in ten results, {first} first")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    in_process.add_arguments(parser)
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    outputs = {}
    for name, sample in SAMPLES.items():
        if sample.available():
            outputs[name] = output_of(name, sample, arguments.keep)
        else:
            print(f"Not run: {name}, which needs {sample.program}")
    measure_saving(outputs, arguments.show)
    measure_search(outputs, arguments)


if __name__ == "__main__":
    main()
