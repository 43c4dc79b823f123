"""How much condensing saves on the output of real tools, and whether the errors survive.

python -m benchmarks.condensing [--keep DIR] [--show]     DIR keeps the outputs, and gives them again next time
"""

import argparse
import re
import tempfile
import time
from pathlib import Path

from benchmarks.tool_outputs import SAMPLES, Sample
from memhold.text.condense import condense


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    print("| output | kind | bytes | condensed | saved | errors and names kept | CPU ms |\n" + "|---" * 7 + "|")
    for name, sample in SAMPLES.items():
        if not sample.available():
            print(f"| {name} | not run: no {sample.program} |")
            continue
        output = output_of(name, sample, arguments.keep)
        started = time.process_time()
        text, kind = condense(output)
        spent = time.process_time() - started
        before, after = len(output.encode()), len(text.encode())
        expected = sample.expected(output)
        lost = [line for line in expected if line not in text]
        kept = f"{len(expected) - len(lost)} of {len(expected)}"
        print(f"| {name} | {kind} | {before:,} | {after:,} | {1 - after / before:.1%} | {kept} | {spent * 1000:.0f} |")
        for line in lost:
            print(f"    lost: {line}")
        if arguments.show:
            print(text, end="\n\n")


if __name__ == "__main__":
    main()
