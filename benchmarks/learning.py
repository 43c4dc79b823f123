"""What a save's `related` and the prompt hook bring, on real decision records and real prompts.

    python -m benchmarks.learning --records DIR --transcripts DIR [--set held-out] [--keywords] [--show]

`--records` holds checkouts of alphagov/govuk-aws, arachne-framework/architecture, adr/madr, npryce/adr-tools and
thomvaill/log4brains, in folders named OWNER+NAME. Their 97 decision records are saved whole, each repository as one
project. `--transcripts` is a checkout of the branch entire/checkpoints/v1 of entireio/cli, whose developers publish
their Claude Code conversations.

All labels are a model's, and were written before the weights were fitted to them.

- `related-saves.tsv`: saves that contradict a record, or one of the short decisions below, in other words; and saves
  about the same project that concern no record. The model wrote both, and they are compared as plain notes.
- `related-saves-held-out.tsv`: more of the same, with all those on log4brains. No weight or threshold has seen them.
- `prompts.tsv`: real prompts, by the hash of their text. The model read about 550, taken in the order of that hash,
  and labelled those that are clearly a governed task or filler. Filler has no subject, or only asks to commit, push or
  review. The same model then wrote the list of small-talk words, so that list is not independent of either half.
- `prompts-decisions.tsv`: the decisions that govern those prompts, written by the model from entireio/cli's manual.
- `prompts-for-records.tsv`: tasks that the records govern, written by the model.
- `prompts-short-rules.tsv`: one-line rules without titles, and tasks of a few words. The model invented both.

A hash puts each prompt in the tuning or the held-out half. A task counts if one of its decisions is among the three
that the hook adds. Filler is tried in its own project, and in five others.
"""

import argparse
import csv
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks import in_process, transcripts
from benchmarks.corpora import Vault
from memhold.client.hooks import matching, prose
from memhold.memory.briefing.recall import recall
from memhold.memory.conflicts import hints
from memhold.memory.conflicts.related import related_to
from memhold.schemas.recall import RecallRequest
from memhold.storage.vault.pairs import Brief

Names = dict[int, tuple[str, str]]

DATA = Path(__file__).parent / "data"
REPOSITORIES = {
    "govuk": "alphagov+govuk-aws",
    "arachne": "arachne-framework+architecture",
    "madr": "adr+madr",
    "tools": "npryce+adr-tools",
}
HELD_OUT_REPOSITORY = "thomvaill+log4brains"
_RECORD_FOLDERS = ("docs/architecture/decisions", "docs/decisions", "doc/adr", ".")
_NUMBERED = re.compile(r"(?:adr-)?(\d{3,4})-.*\.md")


def rows(name: str) -> list[dict[str, str]]:
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def half(text: str) -> str:
    return transcripts.SETS[int(digest(text), 16) % 2]


def standing(records: Path) -> Iterator[tuple[tuple[str, str], dict[str, str]]]:
    """Each memory, with its project and the name that the labels use."""
    for project, repository in REPOSITORIES.items():
        folder = next(place for name in _RECORD_FOLDERS if (place := records / repository / name).is_dir())
        for path in sorted(folder.iterdir()):
            if number := _NUMBERED.fullmatch(path.name):
                yield (project, number[1]), _record(path)
    for pattern in ("docs/adr/2*.md", "packages/*/docs/adr/2*.md"):
        for path in sorted((records / HELD_OUT_REPOSITORY).glob(pattern)):
            if "Status: superseded" not in (record := _record(path))["content"]:
                yield ("brains", "-".join(path.stem.split("-")[1:3])), record
    for row in rows("prompts-decisions.tsv"):
        yield ("entire", row["name"]), {"title": row["title"], "content": row["content"]}
    for row in rows("prompts-short-rules.tsv"):
        yield ("shop", row["name"]), {"content": row["content"]}


def _record(path: Path) -> dict[str, str]:
    text = path.read_text(encoding="utf-8")
    title = re.search(r"^# +(.*)", text, re.MULTILINE)
    return {"title": title[1].strip() if title else "", "content": text}


def fill(bench: in_process.Bench, records: Path) -> tuple[in_process.Filled, Names]:
    named = dict(standing(records))
    memories = [
        fields | {"namespace": f"projects/{project}", "content_type": "decision"}
        for (project, _), fields in named.items()
    ]
    filled = bench.fill(Vault("learning", memories, []))
    return filled, dict(zip(filled.ids, named, strict=True))


def measure_saves(filled: in_process.Filled, names: Names, wanted: str, show: bool) -> None:
    """Nothing is stored, so that one save cannot sway the next."""
    found, alarms = [], []
    for row in rows("related-saves.tsv" if wanted == "tuning" else "related-saves-held-out.tsv"):
        project, record, text = row["project"], row["contradicts"], row["text"]
        subject = Brief(0, f"projects/{project}", "", text, len(text), 0, None, b"")
        around = hints.surroundings(filled.services, filled.principal, subject)
        shown = [names[memory.id][1] for memory in related_to(filled.services, filled.principal, around)]
        (alarms if record == "-" else found).append(bool(shown) if record == "-" else record in shown)
        if show and (bool(shown) if record == "-" else record not in shown):
            print(f"  {record:10} {shown} {text}")
    print(f"contradictions whose record is in the reply: {_share(found)}")
    print(f"unrelated saves that get anything: {_share(alarms)}")


def measure_prompts(filled: in_process.Filled, names: Names, prompts: dict[str, str], wanted: str, show: bool) -> None:
    def brought(prompt: str, project: str) -> list[tuple[str, str]]:
        if not (asked := matching.queries(prose.clean(prompt))):
            return []
        request = RecallRequest(queries=tuple(asked), namespace=f"projects/{project}")
        return [names[hit.id] for hit in recall(filled.services, filled.principal, request).results]

    cases = [("real tasks", "entire", row["decisions"], prompts[row["prompt"]]) for row in rows("prompts.tsv")]
    cases += [("tasks for records", *row.values()) for row in rows("prompts-for-records.tsv")]
    rules = rows("prompts-short-rules.tsv")
    cases += [("short tasks", "shop", row["name"], row[task]) for row in rules for task in ("task", "other task")]
    outcomes, strays = defaultdict(list), 0
    for kind, project, labels, text in (case for case in cases if half(case[3]) == wanted):
        shown = brought(text, project)
        strays += sum(home != project for home, _ in shown)
        if labels == "-":
            outcomes["filler that gets anything"].append(is_wrong := bool(shown))
            outcomes["the same in other projects"] += [bool(brought(text, other)) for other in (*REPOSITORIES, "shop")]
        else:
            is_wrong = not any(name in labels.split() for _, name in shown)
            outcomes[f"{kind} that get their decision"].append(not is_wrong)
        if show and is_wrong:
            print(f"  {labels:10} {[name for _, name in shown]} {' '.join(text.split())[:150]}")
    for measure, results in sorted(outcomes.items()):
        print(f"{measure}: {_share(results)}")
    print(f"memories of another project: {strays}")


def _share(results: list[bool]) -> str:
    return f"{sum(results)} of {len(results)} ({sum(results) / len(results):.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", type=Path, required=True)
    parser.add_argument("--transcripts", type=Path, required=True)
    parser.add_argument("--set", choices=transcripts.SETS, default="tuning")
    parser.add_argument("--keywords", action="store_true", help="as when the model is missing")
    parser.add_argument("--show", action="store_true", help="list what goes wrong")
    in_process.add_arguments(parser)
    arguments = parser.parse_args()
    prompts = {digest(prompt): prompt for prompt in transcripts.prompts(arguments.transcripts)}
    with in_process.bench(arguments) as bench:
        filled, names = fill(bench, arguments.records)
        if arguments.keywords:
            bench.services.search.embedder.model = None
        measure_saves(filled, names, arguments.set, arguments.show)
        measure_prompts(filled, names, prompts, arguments.set, arguments.show)


if __name__ == "__main__":
    main()
