import gzip
import json

import pytest

from tests.client.importing import samples
from tests.client.importing.samples import JAN_5, NINE, lines, linked, read, read_one, write, zipped


@pytest.mark.parametrize("name", samples.EVERY_TEXT_FORMAT)
def test_each_format_is_told_by_its_content_in_any_encoding(tmp_path, name):
    text = samples.encoded(samples.EVERY_TEXT_FORMAT[name]).decode()
    clean = read_one(tmp_path, text)
    assert (clean.formats, clean.failed) == ([name], [])
    assert clean.items
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"):
        assert read_one(tmp_path, text.replace("\n", "\r\n").encode(encoding)).items == clean.items


def test_chatgpt_follows_the_branch_that_was_shown(tmp_path):
    found = read_one(tmp_path, samples.CHATGPT, "conversations.json")
    assert [(item.content, item.occurred_at, item.session, item.source) for item in found.items] == [
        ("I drink tea", NINE, "c1", "chatgpt, by user"),
        ("Green or black?", JAN_5, "c1", "chatgpt, by assistant"),
    ]
    assert len(found.skipped) == 2


def test_a_split_chatgpt_zip_names_its_bad_conversations(tmp_path):
    loop = {"title": "Loop", "current_node": "a", "mapping": samples.chatgpt_node("a", "a", "user", "Round")}
    files = {
        "conversations-000.json": samples.CHATGPT,
        "conversations-001.json": [{"title": "Bad", "mapping": "oops"}, loop, {"title": "None", "mapping": None}],
        "message_feedback.json": [{"id": "f", "content": "{}"}],
        "chat.html": "<html>I drink tea</html>",
    }
    found = read_one(tmp_path, zipped(files), "export.zip")
    assert found.texts == ["I drink tea", "Green or black?"]
    assert [failure.place for failure in found.failed] == [
        "export.zip/conversations-001.json, conversation 1",
        "export.zip/conversations-001.json, conversation 2",
    ]


def test_claude_ai_gives_a_memory_for_each_message(tmp_path):
    found = read_one(tmp_path, samples.CLAUDE_AI, "conversations.json")
    assert [(item.content, item.occurred_at, item.session) for item in found.items] == [
        ("I drink tea", NINE, "c1"),
        ("Green or black?", JAN_5, "c1"),
    ]
    assert [skipped.reason for skipped in found.skipped] == ["an empty conversation"]


@pytest.mark.parametrize("content", [samples.CLAUDE_MEMORIES, [samples.CLAUDE_MEMORIES]])
def test_claude_ai_memories_as_an_object_or_an_array(tmp_path, content):
    assert read_one(tmp_path, content, "memories.json").texts == ["Ada drinks tea.", "Uses SQLite.", "Ben cycles."]


def test_claude_ai_manifest_asks_for_the_zips(tmp_path):
    manifest = {"files": [{"filename": "conversations-000.zip", "url": "https://example.com/1"}]}
    assert "download the zips first" in read_one(tmp_path, manifest, "manifest.json").failed[0].reason
    projects = [{"uuid": "p", "name": "Heron", "prompt_template": "Be brief", "docs": [{"content": "A plan"}]}]
    parts = {"conversations-000.zip": zipped({"c.json": samples.CLAUDE_AI}), "projects.json": projects}
    found = read(write(tmp_path, parts))
    assert (found.texts, found.failed) == (["I drink tea", "Green or black?", "Be brief", "A plan"], [])


def test_claude_code_keeps_only_what_was_said(tmp_path):
    found = read_one(tmp_path, samples.TRANSCRIPT + '\n{"type": "user", "mess', "s1.jsonl")
    assert [(item.content, item.session, item.occurred_at) for item in found.items] == [
        ("Use SQLite", "s1", NINE),
        ("Agreed.", "s1", NINE),
    ]
    assert (len(found.skipped), found.failed) == (4, [])


def test_the_reference_server_keeps_relations_as_text_and_links(tmp_path):
    found = read_one(tmp_path, samples.GRAPH, "memory.json")
    assert found.texts == ["Ada (person)\n- Drinks tea\n- works at Acme", "Acme (company)"]
    assert linked(found) == [("Ada", "works_at", "Acme")]


@pytest.mark.parametrize(
    "content",
    [
        {"results": [samples.MEM0_ROW]},
        {"kind": "mem0_oss_qdrant_export", "records": [samples.MEM0_ROW]},
        [samples.MEM0_ROW],
    ],
)
def test_mem0(tmp_path, content):
    (item,) = read_one(tmp_path, content).items
    assert (item.content, item.occurred_at, item.session, item.source) == ("Drinks tea", NINE, "r1", "mem0, by ada")


def test_openmemory_leaves_out_what_was_deleted(tmp_path):
    rows = [
        {"id": state, "content": state, "state": state, "app": "cursor"} for state in ("active", "deleted", "paused")
    ]
    files = {
        "memories.json": {"user": {}, "apps": [], "memories": rows},
        "memories.jsonl.gz": gzip.compress(lines(*rows).encode()),
    }
    found = read_one(tmp_path, zipped(files))
    assert [(item.content, item.archived) for item in found.items] == [("active", False), ("paused", True)]
    assert len(found.skipped) == 1


def test_mcp_memory_service(tmp_path):
    (item,) = read_one(tmp_path, samples.MEMORY_SERVICE).items
    assert (item.content_type, item.occurred_at, item.source) == ("observation", NINE, "mcp-memory-service, by ada")


def test_omf(tmp_path):
    found = read_one(tmp_path, samples.OMF)
    old, new = found.items
    assert (old.content_type, old.archived) == ("decision", True)
    assert (new.tags, new.occurred_at, new.expires_at, new.source) == (["db", "heron"], JAN_5, NINE, "memd")
    assert linked(found) == [("Use SQLite", "supersedes", "Use MySQL")]
    assert "OMF 2.0" in read_one(tmp_path, samples.OMF | {"omf": "2.0"}).failed[0].reason


def test_mind_mem_blocks_end_at_the_next_id_and_not_at_a_blank_line(tmp_path):
    found = read_one(tmp_path, samples.BLOCKS, "DECISIONS.md")
    new = found.items[1]
    assert new.content == "Use SQLite\nfor every vault\n\nRationale: One file\nSources: - a meeting"
    assert (new.content_type, new.tags, new.occurred_at) == ("decision", ["db", "infra"], JAN_5)
    assert linked(found) == [(new.content, "supersedes", found.texts[0])]


def test_mind_mem_export_wrapped_or_bare(tmp_path):
    bare = lines(
        {"_id": "D-1", "Statement": "Use SQLite", "Tags": "db"}, {"_id": "PER-1", "Name": "Ada", "Role": "Lead"}
    )
    wrapped = read_one(tmp_path, {"format": "jsonl", "block_count": 2, "data": bare, "warning": "cut at 2"})
    assert wrapped.texts == read_one(tmp_path, bare).texts == ["Use SQLite", "Ada\n\nRole: Lead"]
    assert "cut at 2" in wrapped.notices[0].message


def test_context_mem(tmp_path):
    entity = "# {}\n\n- **Type:** person\n- **Updated:** 2026-01-05\n\n"
    entity += "## Backlinks\n\n{}\n\n## Metadata\n\n```json\n{{}}\n```\n"
    vault = {
        "index.md": "# Context-Mem Vault\n\n## Counts\n",
        "log.md": "# Event Log\n\n## [2026-01-05 09:00] ingest | x\n",
        "knowledge/k1.md": samples.KNOWLEDGE,
        "entities/Ada.md": entity.format("Ada", "- [[entities/Ben]]"),
        "entities/Ben.md": entity.format("Ben", "_No backlinks yet._"),
        "sources/s1-2026-01-05.md": "# Session s1\n\n- **Date:** 2026-01-05\n- **Observations:** 2\n\n"
        "## Observations\n\n- [decision] Ship it\n- [error] It broke\nbadly\n",
        "topics/db.md": "# db\n\n- **Observations:** 1\n- **Last seen:** never\n\n"
        "## Observations\n\n- [2026-01-05] Ship it\n",
    }
    found = read(write(tmp_path, vault))
    assert found.texts == ["Ada (person)", "Ben (person)", "Use SQLite.", "Ship it", "It broke\nbadly"]
    assert (found.items[2].content_type, found.items[2].tags, found.items[3].session) == (
        "decision",
        ["db", "infra"],
        "s1",
    )
    assert (linked(found), len(found.skipped)) == ([("Ben", "related", "Ada")], 3)


def test_markdown_front_matter_tags_and_links(tmp_path):
    notes = {"people/ada.md": samples.NOTE, "Acme.md": "A firm", "x/2026-01-05.md": "---\naliases: [Plans]\n---\nSow"}
    found = read(
        write(tmp_path, notes | {".obsidian/app.json": "{}", ".trash/old.md": "Deleted", "a.png": b"\x89PNG\0\0\0"})
    )
    _, ada, day = found.items
    assert (ada.title, ada.content_type, ada.tags) == ("Ada", "preference", ["people", "team", "food"])
    assert (ada.occurred_at, day.occurred_at, ada.source) == (NINE, JAN_5, "markdown, by Ben")
    assert ada.content.endswith("the plans]].\n\nrole: engineer")
    assert linked(found) == [("Ada", "works_at", "Acme"), ("Ada", "related", "2026-01-05")]


def test_claude_code_memory_folder(tmp_path):
    note = "---\nname: test-runner\ndescription: >\n  How tests\n  are run\n"
    note += "metadata: {type: project}\n---\nRun `make check`."
    found = read(write(tmp_path, {"MEMORY.md": "# Memory\n- [Tests](tests.md) - how\n", "tests.md": note}))
    (item,) = found.items
    assert (item.title, item.content_type) == ("test-runner", "project")
    assert item.content == "Run `make check`.\n\ndescription: How tests are run"


@pytest.mark.parametrize(
    ("matter", "title", "tags"),
    [
        ("title: Plan: part two\ntags:\n\t- a\n\t- b", "Plan: part two", ["a", "b"]),
        ("Title: no\nTags: #a #b", "no", ["a", "b"]),
        ("title: !!python/name:os.getcwd 1.10\ncreated: '{{date}}'", "1.10", []),
    ],
)
def test_front_matter_as_people_write_it(tmp_path, matter, title, tags):
    (item,) = read_one(tmp_path, f"---\n{matter}\n---\nText", "note.md").items
    assert (item.title, item.tags, item.content) == (title, tags, "Text")


@pytest.mark.parametrize(
    ("matter", "cause"),
    [("a: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]", "alias"), ("a: " + "[" * 50 + "]" * 50, "nested")],
)
def test_front_matter_that_would_explode_is_refused(tmp_path, matter, cause):
    assert cause in read_one(tmp_path, f"---\n{matter}\n---\nText", "note.md").failed[0].reason


@pytest.mark.parametrize("recent", [False, True])
def test_mnemon_is_read_from_its_live_log_and_left_as_it_was(tmp_path, recent):
    vault = samples.mnemon_vault(tmp_path / "default.sqlite", recent=recent)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    found = read(tmp_path / "default.sqlite")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert read_one(tmp_path, zipped(before)).texts == found.texts
    vault.close()
    assert found.texts == ["Jobs run on Redis.", "Jobs run on PostgreSQL.", "The SDK is at 3.", "The SDK is at 4."]
    queue = found.items[1]
    assert (queue.pinned, queue.tags, queue.occurred_at, queue.source) == (
        True,
        ["heron"],
        NINE,
        "mnemon, by ben-claude",
    )
    assert (found.items[3].pinned, found.items[3].key) == ((True, "sdk") if recent else (False, ""))
    assert [link.relation for link in found.links] == ["supersedes", "supersedes", "related"]


def test_own_export_that_is_newer_or_cut_short(tmp_path):
    assert (
        "upgrade memhold" in read_one(tmp_path, samples.OWN.replace('"version": 1', '"version": 99')).failed[0].reason
    )
    cut = read_one(tmp_path, samples.OWN.rpartition("\n")[0])
    assert cut.texts == ["Old", "New"]
    assert "cut short" in cut.failed[0].reason


def test_json_lines_lose_only_the_broken_line(tmp_path):
    found = read_one(tmp_path, '{"text": "One\n{"text": "Two"}\n\n[1]\n{"text": {"a": 1}}\n{"text": "Six"}', "a.jsonl")
    assert found.texts == ["Two", "Six"]
    assert [failure.place for failure in found.failed] == ["a.jsonl, line 1", "a.jsonl, line 4", "a.jsonl, line 5"]


@pytest.mark.parametrize(
    "content",
    [
        ["One", "Two"],
        '```json\n[{"text": "One"}, {"text": "Two"}]\n```',
        '// by hand\n{"text": "O\\u0000ne"}\n{"text": "\\u001b[32mTwo\\u001b[0m"}',
        {"count": 2, "notes": [{"body": "One"}, {"Body": "Two"}]},
        json.dumps({"text": "One"}, indent=2) + "\n" + json.dumps({"text": "Two"}, indent=2),
        '[\n{"text": "One"},\n{"text": "Two"},\n]',
    ],
)
def test_json_in_its_usual_shapes(tmp_path, content):
    assert read_one(tmp_path, content).texts == ["One", "Two"]


def test_json_with_unknown_fields_says_which_it_has(tmp_path):
    assert "'insight'" in read_one(tmp_path, [{"insight": "One"}]).failed[0].reason
    assert read_one(tmp_path, [{"insight": "One"}], columns={"content": "Insight"}).texts == ["One"]


def test_json_that_is_cut_short_keeps_what_came_before(tmp_path):
    rows = [{"text": f"Row {number} " + "é" * 3000, "n": 1234567} for number in range(200)]
    found = read_one(tmp_path, json.dumps({"rows": rows})[:-100])
    assert found.texts == [row["text"] for row in rows[:-1]]
    assert "cut short" in found.failed[0].reason


def test_plain_text_by_paragraph_line_or_file(tmp_path):
    assert read_one(tmp_path, "- One\n- Two\n").texts == ["One", "Two"]
    assert read_one(tmp_path, "One\nTwo\n\nThree").texts == ["One\nTwo", "Three"]
    assert read_one(tmp_path, "One\nTwo\n\nThree", split="line").texts == ["One", "Two", "Three"]
    assert read_one(tmp_path, "One\nTwo", split="file").texts == ["One\nTwo"]


def test_labels_are_fitted(tmp_path):
    rows = [{"text": "One \ud83d", "title": "t" * 301, "type": "recipe", "tags": ["x" * 65, "A", "a"]}]
    found = read_one(tmp_path, rows)
    (item,) = found.items
    assert (item.content, item.title, item.tags) == ("t" * 301 + "\n\nOne \ufffd", "", ["A", "recipe"])
    assert len(found.notices) == 2
