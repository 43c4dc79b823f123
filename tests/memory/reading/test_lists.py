"""Lists load only the start of each memory, so that large ones cannot take the server's RAM."""

import tracemalloc

import pytest

from memhold.memory.core.fields import CONTENT_BYTES

pytestmark = pytest.mark.slow


def test_lists_of_large_memories_take_little_memory(own_server):
    agent = own_server.team().agent("ada-code", "ada")
    padding = " " * (CONTENT_BYTES - 100)
    ids = [agent.save(f"Decision {n} on OPS-7{padding}ends", content_type="decision") for n in range(16)]
    for other in ids[1:]:
        agent.ok("memory_link", source_id=ids[0], target_id=other)
    lists = {
        "profile": lambda: agent.ok("profile_get")["decisions"],
        "primer": lambda: agent.ok("memory_context")["ids"],
        "timeline": lambda: agent.timeline(limit=100),
        "related": lambda: agent.ok("memory_related", id=ids[0], limit=50)["results"],
    }
    agent.settle()
    for name, listed in lists.items():
        listed()  # the first call imports and builds what it needs
        tracemalloc.start()
        try:
            assert len(listed()) > 5, name
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert peak < len(ids) * CONTENT_BYTES / 4, name
