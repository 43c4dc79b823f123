"""Writes a sample of everything that users store, in today's formats: python -m tests.formats.write NAME

Run it when a format's version changes, with SeaweedFS on PATH, and commit NAME.zip beside the earlier samples.
The keys and passwords inside open nothing else.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.oauth import Connector
from tests.support.s3 import S3Server
from tests.support.servers import ThreadServer, clean_environment
from tests.support.sign_in import join

TEAM = "sample"


def command(agent, folder, *words):
    environment = clean_environment(folder, MEMHOLD_URL=agent.client.url, MEMHOLD_TOKEN=agent.token)
    subprocess.run([sys.executable, "-m", "memhold", *map(str, words)], env=environment, check=True)


def fill(server):
    """Returns what a reader of the sample needs to know, and what it must find."""
    team = server.team(TEAM)
    connector = Connector(server)
    tokens = connector.connect(join(team, "ada", "admin"))
    ada, intern, gone = team.agent("ada-code", "ada", manage=True), team.agent("intern"), team.agent("gone")
    team.grant("agent:intern", "shared", "propose")
    team.api("DELETE", f"/keys/{gone.key_id}")

    leeds = ada.save("The office is in Leeds.", namespace="shared", occurred_at="2024-01-01", key="office")
    york = ada.save("The office is in York.", occurred_at="2025-01-01", supersedes=[leeds], content_type="decision")
    van = ada.save("The van is blue.", title="Réunion 密码", tags=["fleet"], session="chat")
    ada.ok("memory_update", id=van, content="The van is green.")
    ada.ok("memory_pin", id=york)
    ada.ok("memory_link", source_id=van, target_id=york, relation="supports")
    ada.ok("memory_feedback", id=van, verdict="helpful")
    forgotten, erased = ada.save("This was forgotten."), ada.save("This was erased.")
    ada.ok("memory_forget", id=forgotten)
    ada.ok("memory_forget", id=erased, erase=True)
    intern.save("This waits for review.", namespace="shared")
    ada.settle()
    return ada, {
        "key": ada.token,
        "revoked_key": gone.token,
        "client_id": connector.id,
        "refresh_token": tokens["refresh_token"],
        "memories": [ada.ok("memory_get", id=number, history=True) for number in (leeds, york, van, forgotten)],
        "erased": erased,
    }


def main(name):
    with tempfile.TemporaryDirectory() as scratch, S3Server() as s3:
        folder, sample = Path(scratch), Path(scratch, "sample")
        sample.mkdir()
        os.environ.update(s3.variables(TEAM))
        with ThreadServer(folder, refresh_token_days=36500) as server:
            ada, facts = fill(server)
            command(ada, folder, "export", sample / "export.jsonl")
            command(server.operator, folder, "backup", "save", sample / "backup.zip")
        for path in server.data.rglob("*.sqlite*"):
            copy = sample / "data" / path.relative_to(server.data)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
        objects = s3.objects(TEAM)
        for listed in objects.list(""):
            (copy := sample / "bucket" / listed.key).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(objects.get(listed.key))
        (sample / "facts.json").write_text(json.dumps(facts, indent=1))
        print(shutil.make_archive(str(Path(__file__).with_name(name)), "zip", sample))


if __name__ == "__main__":
    main(*sys.argv[1:])
