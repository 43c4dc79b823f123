from pathlib import Path
from typing import NamedTuple

import pytest


class Notes(NamedTuple):
    """Each memory is the arguments of a save, and is the answer to the question in the same place."""

    memories: list[dict]
    questions: list[str]


@pytest.fixture(scope="session")
def notes():
    lines = (Path(__file__).parent / "engineering-notes.tsv").read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t") for line in lines[1:]]
    return Notes([{"title": title, "content": content} for title, content, _ in rows], [row[2] for row in rows])


@pytest.fixture(scope="session")
def engineer(server, notes):
    """An agent with sixty engineers' notes, in `ids`. Tests that share it save nothing."""
    agent = server.team().agent("eve-code", "eve")
    agent.ids = [agent.save(**memory) for memory in notes.memories]
    agent.settle()
    return agent
