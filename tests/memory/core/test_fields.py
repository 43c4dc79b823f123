"""Holds every field to what `FIELDS` declares of it, so that a new one cannot be missed anywhere."""

import dataclasses
import json

import apsw
import pytest

from memhold.auth.principals import for_operator
from memhold.memory.core.writer import writing
from memhold.schemas.editing import SaveRequest, UpdateRequest
from memhold.schemas.exporting import ExportedVersion
from memhold.schemas.fields import FIELDS, Are, fields_that
from memhold.schemas.importing import Version
from memhold.schemas.memories import WholeMemory
from memhold.schemas.timeline import TimelineRequest
from memhold.storage import schema
from memhold.storage.accounts import tenants
from memhold.storage.records import Memory
from memhold.storage.sqlite.migrations import migrate
from memhold.storage.vault import memories, namespaces

GIVEN = {
    "namespace": ("shared", "projects/api"),
    "title": ("One", "Two"),
    "content": ("The first text", "The second text"),
    "content_type": ("research", "decision"),
    "tags": (["a"], ["b"]),
    "occurred_at": ("2021-01-01T00:00:00Z", "2022-01-01T00:00:00Z"),
    "expires_at": ("2121-01-01T00:00:00Z", "2122-01-01T00:00:00Z"),
    "session": ("s1", "s2"),
    "key": ("k1", "k2"),
    "metadata": ({"on": 1, "where": ["é", 2.5]}, {"on": True, "where": ["é", 2.5]}),
    "files": (["src/a.py"], ["src/b.py", "docs"]),
}
SYNCED = {"path": "docs/a.md", "url": "https://example.com/docs/a.md", "stale": "src/a.py is gone"}
FIRST, SECOND = ({name: pair[which] for name, pair in GIVEN.items()} for which in (0, 1))
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def shown(agent, memory_id, names):
    """As JSON text, in which true is not 1."""
    memory = agent.ok("memory_get", id=memory_id)
    return json.dumps({name: memory.get(name) for name in names}, sort_keys=True)


def expected(values, names):
    return json.dumps({name: values.get(name) for name in names}, sort_keys=True)


def as_sync(team, memory_id, **fields):
    services = team.server.runtime.services
    with services.store.accounts.read() as tx:
        operator = for_operator(tenants.get(tx, team.id))
    with writing(services, operator, "sync_1") as writer:
        writer.change(memories.get(writer.tx, memory_id), "sync", **fields)


def test_every_model_has_the_declared_fields():
    bookkeeping = {"id", "revision", "seq", "created_at", "updated_at", "author", "editor", "action", "batch"}
    assert {field.name for field in dataclasses.fields(Memory)} - bookkeeping == set(FIELDS)
    for model in (SaveRequest, UpdateRequest):
        assert model.model_fields.keys() & FIELDS == set(fields_that(Are.GIVEN)) == set(GIVEN)
    for model in (ExportedVersion, Version):
        assert model.model_fields.keys() & FIELDS == set(fields_that(Are.EXPORTED))
    assert TimelineRequest.model_fields.keys() & FIELDS == set(fields_that(Are.FILTERED))
    assert FIELDS.keys() - WholeMemory.model_fields == {"superseded_by", "valid_until"}


def test_a_field_is_redacted_and_kept_unless_there_is_a_reason():
    assert FIELDS.keys() - fields_that(Are.UNDONE) == {"source", "valid_until"}
    assert FIELDS.keys() - fields_that(Are.EXPORTED) == {"superseded_by"}
    no_text = {"namespace", "content_type", "pinned", "state", "superseded_by", *fields_that(Are.TIME)}
    assert FIELDS.keys() - fields_that(Are.REDACTED) == no_text


def test_fields_are_revised_restored_undone_and_cleared(team, ada, ben):
    note = ada.ok("memory_save", **FIRST)["id"]
    assert shown(ada, note, GIVEN) == expected(FIRST, GIVEN)
    for name, value in SECOND.items():
        assert ben.ok("memory_update", id=note, **{name: value})["status"] == "updated", name
    assert shown(ada, note, GIVEN) == expected(SECOND, GIVEN)
    ben.ok("memory_update", id=note, restore_revision=1)
    assert shown(ada, note, GIVEN) == expected(
        SECOND | {name: FIRST[name] for name in fields_that(Are.RESTORED)}, GIVEN
    )
    ben.ok("memory_update", id=note, **dict.fromkeys(set(fields_that(Are.CLEARABLE)) - {"expires_at"}, ""))
    cleared = ada.ok("memory_get", id=note)
    assert [cleared[name] for name in ("tags", "key", "metadata", "files")] == [[], None, {}, []]
    ada.api("POST", "/undo", {"agent": "ben-code", "since": "1h", "apply": True})
    assert shown(ada, note, GIVEN) == expected(FIRST, GIVEN)


def test_only_sync_sets_its_fields(team, ada):
    note = ada.save("A page", namespace="shared", metadata={"team": "web"})
    for name, value in SYNCED.items():
        assert name in ada.refused("memory_update", id=note, **{name: value})
    as_sync(team, note, **SYNCED)
    found = ada.call("memory_search", query="page")
    assert found.data["results"][0].items() >= (SYNCED | {"metadata": {"team": "web"}}).items()
    assert all(value in found.text for value in (*SYNCED.values(), "team=web"))
    ada.api("POST", "/undo", {"batch": "sync_1", "apply": True})
    assert not ada.ok("memory_get", id=note).keys() & SYNCED


def test_fields_go_through_proposals_and_offers(team, ada, ben):
    admin = team.admin()
    team.grant("user:ben", "shared", "propose")
    note = ben.ok("memory_save", **FIRST)["id"]
    admin.ok("memory_review", action="approve", id=note)
    assert shown(ada, note, GIVEN) == expected(FIRST, GIVEN)
    emptying = ben.ok("memory_update", id=note, metadata={}, files=[])["proposal"]
    assert 'clears="metadata, files"' in admin.call("memory_review", id=emptying).text
    private = ben.ok("memory_save", **SECOND | {"namespace": "users/ben"})["id"]
    offered = ben.ok("memory_review", action="offer", id=private, namespace="shared")["id"]
    admin.ok("memory_review", action="approve", id=offered)
    assert shown(ada, offered, fields_that(Are.OFFERED)) == expected(SECOND, fields_that(Are.OFFERED))


def test_fields_go_through_export_and_import(server, team, ada, cli, tmp_path):
    ada.save("Plain")
    assert ada.api("POST", "/export/page", {})["header"]["version"] == 1
    note = ada.ok("memory_save", **FIRST)["id"]
    ada.ok("memory_update", id=note, **SECOND | {"namespace": "shared"})
    as_sync(team, note, **SYNCED)
    assert ada.api("POST", "/export/page", {})["header"]["version"] == 2
    cli.text(ada, "export", tmp_path / "all.jsonl")
    there = server.team().agent("ada-code", "ada")
    cli.text(there, "import", tmp_path / "all.jsonl")
    assert shown(there, note, [*GIVEN, *SYNCED]) == shown(ada, note, [*GIVEN, *SYNCED])
    assert there.ok("memory_get", id=note, revision=1).items() >= FIRST.items()


def test_every_text_is_redacted_on_import(ada):
    item = dict.fromkeys(fields_that(Are.REDACTED), f"https://example.com/{SECRET}")
    item["metadata"] = {"password": "hunter2-Xy9-long", SECRET: [SECRET, 7], "rank": 3, "quote": 'said "no"'}
    run = ada.api("POST", "/imports/begin", {"source": "test"})
    (note,) = ada.api("POST", "/imports/items", {"import_id": run["import_id"], "items": [item]})["ids"]
    memory = ada.ok("memory_get", id=note)
    assert SECRET not in str(memory) and "hunter2" not in str(memory)
    assert (memory["metadata"]["rank"], memory["metadata"]["quote"]) == (3, 'said "no"')


def test_metadata_and_files_count_towards_the_quota_until_erased(team, ada):
    def used():
        with team.server.runtime.services.store.vault(team.id).read() as tx:
            return namespaces.usage(tx)[1]

    ada.save("stays")
    note = ada.save("text", metadata={"é": "x" * 900}, files=["a.py"])
    assert used() == len('staystext["a.py"]') + len('{"é":""}'.encode()) + 900
    team.server.operator.api("PATCH", f"/tenants/{team.name}", {"max_bytes": 1500})
    assert "quota" in ada.refused("memory_update", id=note, metadata={"more": "y" * 900})
    ada.ok("memory_update", id=note, namespace="shared", metadata={"small": 1})
    ada.ok("memory_forget", id=note, erase=True)
    assert used() == len("stays")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"metadata": {"a": {"b": 1}}}, "a string, a number"),
        ({"metadata": {"a": [[1]]}}, "a string, a number"),
        ({"metadata": {"$or": 1}}, "$ not first"),
        ({"metadata": {"a": "\0"}}, "NUL"),
        ({"metadata": {"a": 2**60}}, "too large"),
        ({"metadata": '{"a": NaN}'}, "not finite"),
        ({"metadata": '{"a": "\\ud800"}'}, "surrogate"),
        ({"metadata": {"a": "é" * 9000}}, "the limit is 16,384"),
        ({"metadata": "north"}, "JSON object"),
        ({"files": ["/home/ada/api/a.py"]}, "relative to the repository"),
        ({"files": ["../a.py"]}, "inside the repository"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(given, cause):
    with pytest.raises(Exception, match=r"`(metadata|files)") as refusal:
        SaveRequest.parse({"content": "text", **given})
    assert cause in refusal.value.message


def test_the_same_text_is_a_duplicate_only_if_its_metadata_agrees(ada):
    first, second = (ada.save("Shipped", metadata={"order": number}) for number in (1, 2))
    assert first != second == ada.save("Shipped", metadata={"order": 2, "by": "air"}, files=["a.py"])
    merged = ada.ok("memory_get", id=second)
    assert (merged["metadata"], merged["files"]) == ({"order": 2, "by": "air"}, ["a.py"])


def test_the_command_line_gives_shows_and_clears_them(ada, cli):
    options = ("--metadata", "zip=01234", "--metadata", '{"rank": 3}', "--file", ".\\src\\a.py", "--file", "src/a.py")
    note = cli.json(ada, "save", "text", *options)["id"]
    memory = cli.json(ada, "get", note)
    assert (memory["metadata"], memory["files"]) == ({"zip": "01234", "rank": 3}, ["src/a.py"])
    assert "zip=01234" in cli.text(ada, "get", note)
    cli.text(ada, "update", note, "--metadata", "", "--file", "")
    assert shown(ada, note, ["metadata", "files"]) == '{"files": [], "metadata": {}}'


def test_a_tag_is_the_same_with_and_without_its_hash(ada):
    note = ada.save("Prices are cached", tags=["#Cache", "cache", "c#"])
    assert ada.ok("memory_get", id=note)["tags"] == ["Cache", "c#"]
    assert ada.search("prices", tags=["cache"]) == ada.timeline(tags=["#CACHE"]) == [note]


def test_a_tag_that_version_1_indexed_with_its_hash_is_found_without():
    vault = apsw.Connection(":memory:")
    for _, sql in schema.scripts("vault", 1, "sqlite"):
        vault.execute(sql).fetchall()
    vault.pragma("user_version", 1)
    vault.executemany("INSERT INTO memory_tags VALUES (?, ?)", [(1, "#cache"), (2, "#cache"), (2, "cache"), (2, "c#")])
    migrate(vault, "vault")
    assert vault.execute("SELECT * FROM memory_tags ORDER BY 1, 2").fetchall() == [
        (1, "cache"),
        (2, "c#"),
        (2, "cache"),
    ]
