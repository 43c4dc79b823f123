"""Memories written straight into a vault, for tests of the storage itself."""

from memhold.storage.records import Author, Memory
from memhold.storage.vault import counters, memories

ADA = Author("ada", None, "u_ada")


def add(tx, content, **fields):
    usual = {"namespace": "shared", "title": "", "content_type": "note", "author": ADA, "editor": ADA}
    times = dict.fromkeys(("occurred_at", "created_at", "updated_at"), 1_700_000_000.123)
    return memories.insert(tx, Memory(id=counters.advance(tx, "id"), content=content, **usual | times | fields))
