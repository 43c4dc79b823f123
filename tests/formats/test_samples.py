"""What each release wrote still opens whole. See write.py; a sample is never changed or removed."""

import json
import shutil
from pathlib import Path

import pytest

from tests.formats.write import TEAM
from tests.support.oauth import Connector, granted
from tests.support.s3 import S3Server
from tests.support.servers import Agent, ProcessServer, ThreadServer
from tests.support.sign_in import Visitor

pytestmark = pytest.mark.sqlite


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def sample(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path / "sample")
    return tmp_path / "sample"


def facts_of(sample):
    return json.loads((sample / "facts.json").read_text())


def check_whole(server, sample):
    facts = facts_of(sample)
    ada = Agent(server.url, facts["key"])
    for expected in facts["memories"]:
        found = ada.ok("memory_get", id=expected["id"], history=True)
        for name in ("title", "content", "namespace", "tags", "state", "pinned", "revision", "author", "occurred_at"):
            assert found[name] == expected[name]
        assert [len(found[name]) for name in ("history", "links")] == [len(expected[n]) for n in ("history", "links")]
    ada.settle()
    assert ada.search("vehicle colour")[0] == 3 and ada.timeline(as_of="2024-06-01") == [1]
    assert "not found" in ada.refused("memory_get", id=facts["erased"], history=True)
    assert len(ada.ok("memory_review")["proposals"]) == 1
    assert ada.save("A new memory.") > facts["erased"] and ada.api("GET", "/audit/verify")["ok"]

    assert Agent(server.url, facts["revoked_key"]).post("ping").status == 401
    connector = Connector(server, facts["client_id"])
    assert connector.works(granted(connector.refresh(facts)))
    visitor = Visitor(server.url)
    visitor.sign_in(TEAM, "ada")
    assert visitor.signed_in


def test_the_data_folder_opens(sample):
    with ThreadServer(sample) as server:
        check_whole(server, sample)


def test_the_local_backup_restores(sample, tmp_path, cli):
    cli.text(None, "backup", "restore", sample / "backup.zip", "--data", tmp_path / "data", "--yes")
    with ThreadServer(tmp_path) as server:
        check_whole(server, sample)


@pytest.mark.services
def test_the_buckets_copy_restores(sample, tmp_path):
    with S3Server() as s3:
        objects, copied = s3.objects(TEAM), sample / "bucket"
        for path in filter(Path.is_file, copied.rglob("*")):
            objects.put(path.relative_to(copied).as_posix(), path.read_bytes())
        with ProcessServer(tmp_path / "empty", **s3.variables(TEAM)) as server:
            check_whole(server, sample)


def test_the_export_imports(sample, ada, cli):
    assert cli.json(ada, "import", sample / "export.jsonl")["failed"] == 0
    found = [ada.ok("memory_get", id=number) for number in ada.timeline(include_superseded=True)]
    compared = ("content", "tags", "state", "pinned", "revision", "occurred_at")
    kept = [memory for memory in facts_of(sample)["memories"] if memory["state"] != "forgotten"]
    assert sorted([m[name] for name in compared] for m in found) == sorted([m[name] for name in compared] for m in kept)
