"""Work on memories is bounded by bytes."""

import json
import tracemalloc

from memhold.memory.core.writer import PART_BYTES, in_parts
from memhold.memory.transfer.exporting import PAGE_BYTES
from memhold.storage.vault import namespaces

TEXT = "-" * 250_000


def test_a_revision_that_leaves_the_text_alone_does_not_store_it_again(team, ada):
    note = ada.save(TEXT)
    ada.ok("memory_feedback", id=note, verdict="wrong")
    ada.ok("memory_pin", id=note)
    ada.ok("memory_update", id=note, namespace="shared", tags=["moved"])
    assert ada.ok("memory_get", id=note, max_chars=1)["feedback"]["wrong"] == 1
    ada.ok("memory_update", id=note, content="short")
    ada.ok("memory_pin", id=note, pinned=False)
    assert ada.ok("memory_get", id=note)["feedback"]["wrong"] == 0
    with team.server.runtime.services.store.vault(team.id).read() as tx:
        stored = tx.value("SELECT sum(octet_length(content)) FROM revisions")
        assert stored + len("short") == namespaces.usage(tx)[1] == len(TEXT + "short")
    (exported,) = ada.api("POST", "/export/page", {})["memories"]
    assert [revision["content"] for revision in exported["revisions"]] == [TEXT, TEXT, TEXT, "short"]
    assert ada.ok("memory_get", id=note, revision=2)["content"] == TEXT


def test_a_long_history_is_exported_whole_and_undone_in_little_memory(ada, ben):
    note, pins = ada.save(TEXT, namespace="shared"), 2 * PAGE_BYTES // len(TEXT) + 3
    after = ada.save("the next one", namespace="shared")
    for number in range(pins):
        ben.ok("memory_pin", id=note, pinned=number % 2 == 0)
    page = ada.api("POST", "/export/page", {})
    lines = [json.loads(line) for line in ada.client.send("GET", "/api/v1/export").body.splitlines()]
    assert page["next"] == note and lines[1] == page["memories"][0] and lines[2]["id"] == after
    assert [(r["pinned"], r["content"]) for r in lines[1]["revisions"]] == [(n % 2 == 1, TEXT) for n in range(pins)]
    tracemalloc.start()
    try:
        assert ada.api("POST", "/undo", {"agent": "ben-code", "since": "1h"})["memories"] == 1
        assert tracemalloc.get_traced_memory()[1] < pins * len(TEXT)
    finally:
        tracemalloc.stop()


def test_a_bulk_change_is_split_by_bytes(team, ada):
    ids = [ada.save(text) for text in ("a", "-" * PART_BYTES, "=" * PART_BYTES, "b", "c")]
    assert list(in_parts(team.server.runtime.services.store.vault(team.id), ids)) == [ids[:2], ids[2:3], ids[3:]]
