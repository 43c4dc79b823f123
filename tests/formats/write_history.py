"""Writes a sample with a past, for the tests of upgrading: python -m tests.formats.write_history OUTPUT.zip

It holds a bucket with several snapshots, a data folder with commits that never reached the bucket, a backup file from
before the erasures, and a PostgreSQL dump of the same story. Run it with the release whose formats it should hold,
and commit the result in upgrades/. The keys inside open nothing else.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from memhold.clock import DAY, iso
from tests.formats.write import command
from tests.support import postgres
from tests.support.s3 import FaultyProxy, S3Server
from tests.support.servers import ThreadServer, wait_until


def tell_story(server, halfway=lambda: None):
    """Every text with `quokka` in it ends up erased."""
    server.clock.advance(-400 * DAY)
    team, other = server.team("acme"), server.team("zenith")
    ada, ben, bot = team.agent("ada-code", "ada"), team.agent("ben-code", "ben"), other.agent("bot")
    server.runtime.services.store.vault(team.id).await_copy()
    facts = {"tenant": team.id, "key": ada.token, "other_key": bot.token, "theirs": bot.save("A note of zenith")}

    def moment():
        ada.settle()
        server.runtime.services.store.vault(team.id).await_copy()
        server.clock.advance(60)
        at = iso(server.clock())
        server.clock.advance(60)
        return at

    facts["van"] = ada.save("The van is blue.", namespace="shared", tags=["#Fleet"])
    facts["draft"] = ben.save("A private quokka draft", title="Plan")
    facts["secret"] = ada.save("The quokka is the door code")
    ben.save("Ben's quokka diary")
    facts["early"] = moment()
    halfway()
    ada.ok("memory_update", id=facts["van"], content="The van is green.")
    ada.ok("memory_pin", id=facts["van"])
    ben.ok("memory_update", id=facts["draft"], content="The shared plan", namespace="shared")
    facts["late"] = moment()
    ada.ok("memory_forget", id=facts["secret"], erase=True)
    team.api("DELETE", "/users/ben")
    command(server.operator, server.folder, "erase", "--leaver", "ben", "--tenant", "acme", "--yes")
    moment()
    return ada, facts


def write_files(folder, sample):
    with S3Server() as s3, FaultyProxy(s3) as proxy:
        variables = s3.variables("sample", proxy.url)
        os.environ.update(variables)
        with ThreadServer(folder) as server:

            def halfway():
                command(server.operator, folder, "backup", "save", sample / "backup.zip")
                command(server.operator, folder, "backup", "now")

            ada, facts = tell_story(server, halfway)
            wait_until(lambda: not server.operator.api("GET", "/backup/status")["lag_seconds"])
            proxy.fault = lambda method, path: 403
            facts["unsent"] = ada.save("Saved while the bucket was away")
            ada.settle()
        for name in variables:
            del os.environ[name]
        shutil.copytree(server.data, sample / "data", ignore=shutil.ignore_patterns("scratch", "lock"))
        objects = s3.objects("sample")
        for listed in objects.list(""):
            (copy := sample / "bucket" / listed.key).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(objects.get(listed.key))
    (sample / "facts.json").write_text(json.dumps(facts, indent=1))


def write_tables(folder, sample):
    with postgres.Postgres() as pg:
        database = pg.new_database()
        with ThreadServer(folder, database_url=pg.url(database)) as server:
            (sample / "postgres-facts.json").write_text(json.dumps(tell_story(server)[1], indent=1))
        options = ["--inserts", "--no-owner", "--no-privileges", pg.url(database, "postgres")]
        dump = subprocess.run(["pg_dump", *options], check=True, capture_output=True, text=True).stdout
    (sample / "postgres.sql").write_text("\n".join(line for line in dump.splitlines() if not line.startswith("\\")))


def main(output):
    with tempfile.TemporaryDirectory() as scratch:
        (sample := Path(scratch, "sample")).mkdir()
        write_files(Path(scratch, "files"), sample)
        write_tables(Path(scratch, "tables"), sample)
        print(shutil.make_archive(output.removesuffix(".zip"), "zip", sample))


if __name__ == "__main__":
    main(*sys.argv[1:])
