"""Damaged files give failures, never a crash. MEMHOLD_FUZZ_ROUNDS makes the run longer."""

import json
import os
import random
from dataclasses import asdict

import pytest

from tests.client.importing import samples

ROUNDS = int(os.environ.get("MEMHOLD_FUZZ_ROUNDS", 60))
SPLINTERS = [
    b'"',
    b"\0",
    b"\xff",
    b"\n",
    b"[[",
    b"{",
    b"]",
    b",",
    b"---\n",
    b"\\ud800",
    b"&a ",
    b"*a",
    b"9" * 5000,
    b":",
]
VALUES = [None, True, -1, 1e308, float("nan"), 10**30, "", "\udfff", "13/13/13", [], [[]], [None], {}, {"a": {}}, "a"]


def damaged_bytes(data: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data) + 1)
        inserted = chance.choice([b"", chance.choice(SPLINTERS), chance.randbytes(1), data[at // 2 : at]])
        data = data[:at] + inserted + data[at + chance.choice([0, 1, len(inserted), 20]) :]
    return data


def damaged_value(value, chance: random.Random):
    if chance.random() < 0.06:
        return chance.choice(VALUES)
    if isinstance(value, dict):
        return {key: damaged_value(inner, chance) for key, inner in value.items() if chance.random() > 0.03}
    return [damaged_value(inner, chance) for inner in value] if isinstance(value, list) else value


def check(found):
    assert found.items or found.failed or found.skipped or found.formats
    for item in found.items:
        assert item.content.strip()
        if not item.native:
            json.dumps(asdict(item) | {"names": None}, ensure_ascii=False, allow_nan=False).encode()


@pytest.mark.parametrize("name", [*samples.EVERY_TEXT_FORMAT, "memories"])
def test_text_formats(tmp_path, name):
    chance = random.Random(name)
    data = samples.encoded(samples.EVERY_TEXT_FORMAT.get(name, samples.CLAUDE_MEMORIES))
    for _ in range(ROUNDS):
        check(samples.read_one(tmp_path, damaged_bytes(data, chance)))
        if data.startswith((b"{", b"[")):
            records = [damaged_value(json.loads(line), chance) for line in data.splitlines()]
            check(samples.read_one(tmp_path, samples.lines(*records)))


def test_notes_records_and_trackers(tmp_path):
    chance = random.Random(2)
    notes = {"pages/A___B.md": "tags:: [[a]]\n- B\n  id:: 1", f"A {'0' * 32}.md": "# A\n\nDate: May 5, 2025\n"}
    files = samples.DECISIONS | samples.SLACK | notes | {"Jira.csv": samples.JIRA, "a.rst": "A\n===\n\n:Date: 2020\n"}
    for _ in range(ROUNDS // 2):
        damaged = {name: damaged_bytes(samples.encoded(content), chance) for name, content in files.items()}
        check(samples.read(samples.write(tmp_path, damaged)))


def test_binary_formats(tmp_path):
    chance = random.Random(1)
    samples.mnemon_vault(tmp_path / "vault").close()
    archive = samples.zipped({"a.md": samples.NOTE, "b.json": samples.CHATGPT})
    for data in ((tmp_path / "vault").read_bytes(), archive):
        used = [at for at, byte in enumerate(data) if byte]
        for _ in range(ROUNDS):
            changed = bytearray(data)
            for at in chance.sample(used, 3):
                changed[at] = chance.randrange(256)
            check(samples.read_one(tmp_path, bytes(changed)))


@pytest.mark.parametrize(
    "piece", ["[[", "](", "`", " ", "\n", "#", "- a ", "<system-reminder>", "(", '"', "[D-1]\n", "```\n"]
)
def test_long_runs_of_one_mark_end(tmp_path, piece):
    run = piece * (20_000 // len(piece))
    turn = samples.lines(samples.turn("user", run))
    for name, content in (
        ("a.md", f"x{run}"),
        ("0001-a.md", f"{run}\nStatus: {run}"),
        ("a.csv", f"content,{run}\nx"),
        ("a.txt", f"{run}x"),
        ("a.jsonl", turn),
    ):
        check(samples.read_one(tmp_path, content, name))
