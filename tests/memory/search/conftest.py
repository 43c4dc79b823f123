import pytest

from benchmarks import corpora


@pytest.fixture(scope="session")
def notes():
    return corpora.notes()[0]


@pytest.fixture(scope="session")
def engineer(server, notes):
    """An agent with sixty engineers' notes, in `ids`. Tests that share it save nothing."""
    agent = server.team().agent("eve-code", "eve")
    agent.ids = [agent.save(**memory) for memory in notes.memories]
    agent.settle()
    return agent
