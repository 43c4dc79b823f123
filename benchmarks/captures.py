"""What an agent saves when a hook asks it to, on real conversations. One model is the agent, and another grades.

    python -m benchmarks.captures tasks FOLDER --transcripts DIR [--set held-out]
    (give FOLDER/AGENT.md to a model that has seen nothing else)
    python -m benchmarks.captures items FOLDER
    (give FOLDER/GRADER.md to another)
    python -m benchmarks.captures score FOLDER [--show]

DIR is a checkout of the branch entire/checkpoints/v1 of github.com/entireio/cli, where that project's developers
publish their Claude Code transcripts. A hash of each conversation's id puts it in the tuning or the held-out set. A
task is one of a set's first 30 conversations in which the hook would ask: the conversation up to that stop, cut to
fit and without the model's thinking, and then the request. The agent also gets the server's instructions and tool list.

The grader first lists what it would keep from a conversation. Only then does it label the saves, among which are the
hook's own (plans, rules and the fallback handoff), without being told which are whose. Neither model sees the
repository, so "the code does not say it" is judged from the edits and commits in the conversation.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks import transcripts
from tests.support.servers import ThreadServer

TASKS = 30
TASK_CHARS = 27_000
INSTRUCTIONS = Path(__file__).parent / "data"
_HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}


def write_tasks(folder: Path, source: Path, name: str, characters: int) -> None:
    for part in ("tasks", "hook", "saves", "items", "keep", "labels"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    number = seen = 0
    for seen, path in enumerate(transcripts.conversations(source, name), 1):  # noqa: B007
        if replay := transcripts.replay(path):
            number += 1
            text = f"{transcripts.written_out(replay.entries, characters)}\n[STOP HOOK FEEDBACK]\n{replay.request}\n"
            (folder / f"tasks/{number:02}.txt").write_text(text, encoding="utf-8", errors="replace")
            _write(folder / f"hook/{number:02}.json", replay.saves)
        if number == TASKS:
            break
    with tempfile.TemporaryDirectory() as data, ThreadServer(Path(data)) as server:
        agent = server.team().agent("ada-claude-code", "ada")
        offer = {"instructions": agent.rpc("initialize", _HELLO).get("instructions")}
        (folder / "tools.json").write_text(json.dumps(offer | agent.rpc("tools/list")), encoding="utf-8")
    for role in ("agent", "grader"):
        text = (INSTRUCTIONS / f"captures-{role}.md").read_text(encoding="utf-8")
        (folder / f"{role.upper()}.md").write_text(text.replace("FOLDER", str(folder.resolve())), encoding="utf-8")
    print(f"{number} tasks: the hook asks in {number} of the set's first {seen} conversations.")


def write_items(folder: Path) -> None:
    """The agent's saves and the hook's, shuffled together. The agent's handoff replaces the hook's, as in use."""
    sources = {}
    for task in _tasks(folder):
        own = _read(folder / f"saves/{task}.json")
        hooks = [
            save
            for save in _read(folder / f"hook/{task}.json")
            if not _is_handoff(save) or not any(map(_is_handoff, own))
        ]
        saves = [("agent", save) for save in own] + [("plan" if _is_plan(save) else "hook", save) for save in hooks]
        random.Random(task).shuffle(saves)
        sources[task] = {str(n): [source, _is_handoff(save)] for n, (source, save) in enumerate(saves, 1)}
        shown = ("content_type", "title", "content")
        items = {n: {name: save.get(name) for name in shown} for n, (_, save) in enumerate(saves, 1)}
        _write(folder / f"items/{task}.json", items)
    _write(folder / "hook/sources.json", sources)


def score(folder: Path, show: bool) -> None:
    sources, counts = _read(folder / "hook/sources.json"), Counter[tuple[str, str]]()
    for task in _tasks(folder):
        items, labels, keep = (_read(folder / f"{part}/{task}.json") for part in ("items", "labels", "keep"))
        if labels["items"].keys() != items.keys() or len(labels["covered_by"]) != len(keep):
            raise SystemExit(f"The labels of task {task} do not match its items, or its list of what to keep.")
        for number, label in labels["items"].items():
            source, is_handoff = sources[task][number]
            counts[f"{source} {'handoffs' if is_handoff else 'saves'}", label] += 1
            if show and label not in ("keep", "true"):
                print(f"{task} {source}, {label}: {items[number]['content']}\n")
        for fact, numbers in zip(keep, labels["covered_by"], strict=True):
            by = {sources[task][str(number)][0] for number in numbers}
            counts[
                "what the grader would keep", "by the agent" if "agent" in by else "by a hook" if by else "missed"
            ] += 1
            if show and not by:
                print(f"{task} missed: {fact}\n")
    for group in sorted({group for group, _ in counts}):
        found = {label: count for (each, label), count in counts.most_common() if each == group}
        total = sum(found.values())
        print(f"{group} ({total}): " + ", ".join(f"{label} {n} ({n / total:.0%})" for label, n in found.items()))


def _is_handoff(save: dict[str, Any]) -> bool:
    return save.get("content_type") == "handoff"


def _is_plan(save: dict[str, Any]) -> bool:
    return str(save["content"]).startswith("Accepted plan:")


def _tasks(folder: Path) -> list[str]:
    return sorted(path.stem for path in (folder / "tasks").glob("*.txt"))


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _write(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=1), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=("tasks", "items", "score"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--transcripts", type=Path)
    parser.add_argument("--set", choices=transcripts.SETS, default="tuning")
    parser.add_argument("--characters", type=int, default=TASK_CHARS, help="the most for one conversation")
    parser.add_argument("--show", action="store_true", help="list the mistakes; not for the held-out set")
    options = parser.parse_args()
    if options.step == "tasks":
        source = options.transcripts or parser.error("tasks needs --transcripts")
        write_tasks(options.folder, source, options.set, options.characters)
    elif options.step == "items":
        write_items(options.folder)
    else:
        score(options.folder, options.show)


if __name__ == "__main__":
    main()
