"""Small invented files in each format, and a way to read them without a server."""

import io
import json
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import apsw

from memhold.client.importing.entries import Failed, Item, LeftOut, Link, Notice, Skipped
from memhold.client.importing.files import Options
from memhold.client.importing.reading import Reading
from memhold.client.importing.sources import Sources

JAN_5 = datetime(2026, 1, 5, tzinfo=UTC).timestamp()
NINE = JAN_5 + 9 * 3600


@dataclass
class Found:
    formats: list[str]
    items: list[Item]
    links: list[Link]
    skipped: list[Skipped]
    failed: list[Failed]
    notices: list[Notice]
    left_out: list[LeftOut]

    @property
    def texts(self):
        return [item.content for item in self.items]


def read(path: Path, **options) -> Found:
    with Sources(options.get("limits")) as sources:
        reading = Reading(sources.of_path(path), Options(**options))
        entries = list(reading)
    kinds = (Item, Link, Skipped, Failed, Notice, LeftOut)
    return Found(reading.formats, *([entry for entry in entries if isinstance(entry, kind)] for kind in kinds))


def linked(found):
    """Links as (text, relation, text), leaving out those that lead nowhere."""
    texts = {name: item.title or item.content for item in found.items for name in item.names}
    return [(texts[link.source], link.relation, texts[link.target]) for link in found.links if link.target in texts]


def encoded(content) -> bytes:
    return (
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )


def write(folder: Path, files: dict) -> Path:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encoded(content))
    return folder


def read_one(folder: Path, content, name="file", **options) -> Found:
    return read(write(folder, {name: content}) / name, **options)


def lines(*records) -> str:
    return "\n".join(json.dumps(record) for record in records)


def zipped(files: dict) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, encoded(content))
    return buffer.getvalue()


def mnemon_vault(path: Path, *, recent: bool = True) -> apsw.Connection:
    """Left open, with all its data still in the write-ahead log."""
    vault = apsw.Connection(str(path))
    vault.pragma("journal_mode", "wal")
    vault.execute(
        "CREATE TABLE content (hash TEXT PRIMARY KEY, doc TEXT);"
        "CREATE TABLE relations (source_id, target_id, relation_type, weight);"
        "CREATE TABLE documents (id INTEGER PRIMARY KEY, collection, title, hash, content_type, pinned, source_client,"
        " invalidated_at, invalidated_by, created_at DEFAULT '2026-01-05 09:00:00'"
        + (", source_key, tier)" if recent else ")")
    )
    rows = [
        (1, "default", "Queue", "Jobs run on Redis.", "decision", 0, "ada-cursor", None, None),
        (2, "heron", "Queue", "Jobs run on PostgreSQL.", "decision", 1, "ben-claude", None, None),
        (3, "default", "Wifi", "The guest word is quince.", "note", 0, None, "2026-01-06 00:00:00", None),
        (4, "default", "SDK", "The SDK is at 3.", "note", 0, None, "2026-01-06 00:00:00", 5),
        (5, "default", "SDK", "The SDK is at 4.", "note", 0, None, None, None),
        (6, "default", "Wifi", "The guest word is medlar.", "note", 0, None, "2026-01-05 12:00:00", 3),
    ]
    for row in rows:
        vault.execute("INSERT INTO content VALUES (?, ?)", (row[3], row[3]))
        vault.execute(
            "INSERT INTO documents (id, collection, title, hash, content_type, pinned, source_client, invalidated_at,"
            " invalidated_by) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            row,
        )
    vault.execute("INSERT INTO relations VALUES (2, 1, 'supersedes', 1), (5, 2, 'related', 1), (5, 3, 'related', 1)")
    if recent:
        vault.execute("UPDATE documents SET source_key = 'sdk', tier = 'standing' WHERE id = 5")
    return vault


def chatgpt_node(name, parent, role, *parts, **more):
    message = {"author": {"role": role}, "content": {"content_type": "text", "parts": list(parts)}, **more}
    return {name: {"id": name, "parent": parent, "message": message}}


CHATGPT = [
    {
        "title": "Tea",
        "id": "c1",
        "create_time": JAN_5,
        "current_node": "d",
        "mapping": {"root": {"id": "root", "parent": None, "message": None}}
        | chatgpt_node("s", "root", "system", "Be helpful")
        | chatgpt_node("a", "s", "user", "I drink tea", {"asset_pointer": "file-1"}, create_time=NINE)
        | chatgpt_node("b", "a", "assistant", "An answer that was regenerated")
        | chatgpt_node("c", "a", "user", "Profile", metadata={"is_visually_hidden_from_conversation": True})
        | chatgpt_node("d", "c", "assistant", "Green or black?", metadata=None),
    }
]
CLAUDE_AI = [
    {
        "uuid": "c1",
        "name": "Tea",
        "created_at": "2026-01-05T00:00:00Z",
        "chat_messages": [
            {"uuid": "m1", "sender": "human", "text": "I drink tea", "created_at": "2026-01-05T09:00:00.000000Z"},
            {
                "uuid": "m2",
                "sender": "assistant",
                "text": "",
                "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Green or black?"}],
            },
        ],
    },
    {"uuid": "c2", "name": "", "chat_messages": []},
]
CLAUDE_MEMORIES = {
    "conversations_memory": "Ada drinks tea.",
    "project_memories": {"p1": "Uses SQLite."},
    "memory_files": [{"path": "people/ben.md", "content": "Ben cycles.", "updated_at": "2026-01-05T09:00:00Z"}],
}


def turn(kind, content, **more):
    stamp = {"uuid": f"u{len(str(content))}", "sessionId": "s1", "timestamp": "2026-01-05T09:00:00.000Z"}
    return {"type": kind, **stamp, "message": {"role": kind, "content": content}, **more}


TRANSCRIPT = lines(
    {"type": "summary", "summary": "Databases", "leafUuid": "u1"},
    turn("user", "<system-reminder>Be brief</system-reminder>Use SQLite"),
    turn("assistant", [{"type": "text", "text": "Agreed."}, {"type": "tool_use", "name": "Bash", "input": {}}]),
    turn("user", [{"type": "tool_result", "content": "total 0"}]),
    turn("user", "A side task", isSidechain=True),
)
GRAPH = lines(
    {"type": "entity", "name": "Ada", "entityType": "person", "observations": ["Drinks tea"]},
    {"type": "entity", "name": "Acme", "entityType": "company", "observations": []},
    {"type": "relation", "from": "Ada", "to": "Acme", "relationType": "works_at"},
)
MEM0_ROW = {
    "id": "m1",
    "memory": "Drinks tea",
    "user_id": "ada",
    "run_id": "r1",
    "created_at": "2026-01-05T01:00-08:00",
}
MEMORY_SERVICE = {
    "export_metadata": {},
    "memories": [
        {
            "content": "Drinks tea",
            "content_hash": "9f",
            "tags": ["agent:ada"],
            "memory_type": "fact",
            "created_at": NINE,
        }
    ],
}
OMF = {
    "memories": [
        {
            "content": "Use MySQL",
            "status": "superseded",
            "extensions": {"memd": {"chunk_id": "a", "chunk_type": "decision", "lifecycle": {"superseded_by": "b"}}},
        },
        {
            "content": "Use SQLite",
            "category": "heron",
            "tags": ["db"],
            "created_at": "2026-01-05",
            "extensions": {"memd": {"chunk_id": "b", "lifecycle": {"expires_at_ms": NINE * 1000}}},
        },
    ],
    "omf": "1.0",
    "source": {"app": "memd"},
}
BLOCKS = """# Decisions

[D-20260104-001]
Date: 2026-01-04
Status: superseded
Statement: Use MySQL

[D-20260105-001]
Date: 2026-01-05
Status: active
Statement: Use SQLite
  for every vault

Rationale: One file
Supersedes: D-20260104-001
Tags: db, infra
Sources:
- a meeting
---
Not part of any block.
"""
NOTE = """---
title: Ada
type: preference
tags: people, team
created: 2026-01-05 09:00
author: Ben
role: engineer
---
- [preference] Drinks tea #food
- works_at [[Acme]]
- [ ] ask about `[[code]] #nothing`
See [[Plans#Spring|the plans]].
"""
KNOWLEDGE = """# Database

- **Category:** decision
- **Created:** 2026-01-05
- **Tags:** db, infra
- **Access count:** 3

## Content

Use SQLite.
"""
TABLE = (
    'title,content,tags,date,pinned\nCafé,"Zoë says ""hi"", twice\nand again","a, b",2026-01-05 09:00,true\n,Plain,,,\n'
)
OWN = lines(
    {"format": "memhold", "version": 1, "home": ["users/ada"]},
    {"kind": "memory", "id": 1, "namespace": "users/ada", "content": "Old", "superseded_by": 2, "revisions": []},
    {
        "kind": "memory",
        "id": 2,
        "namespace": "users/ada",
        "content": "New",
        "links": [{"relation": "related", "to": 1}],
    },
    {"kind": "end", "memories": 2},
)

EVERY_TEXT_FORMAT = {
    "chatgpt": CHATGPT,
    "claude.ai": CLAUDE_AI,
    "claude-code": TRANSCRIPT,
    "context-mem": KNOWLEDGE,
    "csv": TABLE,
    "json": lines({"Text": "One", "createdAt": "2026-01-05", "tags": ["a"]}, {"Text": "Two", "pinned": True}),
    "markdown": NOTE,
    "mcp-memory-service": MEMORY_SERVICE,
    "mcp-server-memory": GRAPH,
    "mem0": {"results": [MEM0_ROW]},
    "memhold": OWN,
    "mind-mem": BLOCKS,
    "omf": OMF,
    "text": "One thing\nin two lines.\n\nAnother.\n",
}
DECISIONS = {
    "adr/0002-files.md": "# 2. Keep sessions in files\n\nDate: 2021-04-06\n\n## Status\n\n"
    "Superseded by [3. Keep sessions in Redis](0003-redis.md)\n\n## Decision\n\nSessions are kept in files.\n",
    "adr/0003-redis.md": "# 3. Keep sessions in Redis\n\nDate: 2026-01-05\n\n## Status\n\nAccepted\n\n"
    "Supersedes [2. Keep sessions in files](0002-files.md)\n\n## Decision\n\nSessions are kept in Redis.\n",
}
JIRA = (
    "Summary,Issue key,Issue Type,Status,Reporter,Created,Labels,Labels,Description,Sprint,Sprint,Comment,Comment\n"
    "Move invoices,PAY-11,Task,Done,Ada,05/Jan/26 9:00 AM,queue,billing,It drops messages.,S1,S2,"
    "06/Jan/26 1:00 PM;5b10;Done; at last,\n"
    "Rotate the certificate,PAY-12,Task,To Do,Ben,05/Jan/26 9:00 AM,,,,,,,\n"
)


def slack_message(user, text, seconds, thread=None, **more):
    stamps = {"ts": f"{NINE + seconds:.6f}"} | ({} if thread is None else {"thread_ts": f"{NINE + thread:.6f}"})
    return {"type": "message", "user": user, "text": text, **stamps, **more}


SLACK = {
    "users.json": [{"id": "U1", "name": "ada", "real_name": "Ada"}, {"id": "U2", "name": "ben"}],
    "channels.json": [{"id": "C1", "name": "ops"}],
    "ops/2026-01-05.json": [
        slack_message("U2", "<@U2> has joined the channel", -5, subtype="channel_join"),
        slack_message("U1", "<@U2> which queue, in <#C1>?", 0, thread=0, reactions=[{"name": "eyes"}]),
        slack_message("U2", "Lunch &amp; <https://example.com/m|menu>", 60),
    ],
    "ops/2026-01-06.json": [slack_message("U2", "The new one", 86400, thread=0)],
}
EVERY_TEXT_FORMAT["slack"] = SLACK["ops/2026-01-05.json"]
