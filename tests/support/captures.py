"""Scores what the stop hook captures from the model-labelled conversations."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from memhold.client.hooks.capture import captures_in
from memhold.client.hooks.conversation import Conversation
from memhold.client.hooks.transcript import Message

FOLDER = Path(__file__).parents[2] / "benchmarks" / "conversations"


@dataclass
class Example:
    name: str
    messages: list[Message] = field(default_factory=list)
    labels: list[tuple[str, list[str]]] = field(default_factory=list)


@dataclass
class Score:
    conversations: int = 0
    labels: int = 0
    right: int = 0
    right_kind: int = 0
    wrong: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)

    @property
    def precision(self) -> float:
        return self.right / (self.right + len(self.wrong))

    @property
    def recall(self) -> float:
        return self.right / self.labels


def examples(path: Path) -> Iterator[Example]:
    for block in path.read_text(encoding="utf-8").split("\n=== ")[1:]:
        name, *lines = block.splitlines()
        example = Example(name)
        for line in lines:
            if line.startswith(("U: ", "A: ")):
                example.messages.append(Message("user" if line[0] == "U" else "assistant", line[3:]))
            elif line.startswith("+ "):
                kind, phrases = line[2:].split(": ", 1)
                example.labels.append((kind, phrases.lower().split(" | ")))
            else:
                last = example.messages[-1]
                example.messages[-1] = last._replace(text=f"{last.text}\n{line}")
        yield example


def score(name: str) -> Score:
    """Each label can be claimed once, so a second capture of the same thing counts as wrong."""
    result = Score()
    for example in examples(FOLDER / f"{name}.txt"):
        result.conversations += 1
        result.labels += len(example.labels)
        open_labels = list(example.labels)
        for capture, _ in captures_in(example.messages, Conversation()):
            label = next((label for label in open_labels if all(p in capture.text.lower() for p in label[1])), None)
            if label is None:
                result.wrong.append(f"{example.name}: {capture.kind}: {capture.text}")
                continue
            open_labels.remove(label)
            result.right += 1
            result.right_kind += label[0] == capture.kind
        result.missed += [f"{example.name}: {kind}: {phrases}" for kind, phrases in open_labels]
    return result
