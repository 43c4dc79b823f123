"""Precision and recall of what the stop hook captures: python -m benchmarks.captures [--show SET]."""

import argparse

from tests.support.captures import FOLDER, score


def main() -> None:
    names = sorted(path.stem for path in FOLDER.glob("*.txt"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", choices=names, help="score this set only, and list its mistakes")
    show = parser.parse_args().show
    for name in [show] if show else names:
        result = score(name)
        print(
            f"{name}: {result.conversations} conversations, {result.labels} labels; "
            f"precision {result.precision:.0%} ({result.right}/{result.right + len(result.wrong)}), "
            f"recall {result.recall:.0%}, same kind {result.right_kind}/{result.right}"
        )
        if show:
            print(*(f"  wrong  {line}" for line in result.wrong), *(f"  missed {m}" for m in result.missed), sep="\n")


if __name__ == "__main__":
    main()
