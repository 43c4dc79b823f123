"""Kills a server at random under concurrent writes, and checks what the next start holds."""

import itertools
import shutil
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from random import Random

from memhold.client.http import Unreachable
from memhold.storage.sqlite import file
from memhold.storage.sqlite.folder import DataFolder
from tests.support.servers import Agent, ProcessServer, wait_until

TENANTS, WRITERS_EACH = 2, 2
_HISTORY = """SELECT seq, id, revision, content FROM memories
    UNION ALL SELECT seq, id, revision, content FROM revisions ORDER BY seq"""


@dataclass
class Tally:
    kept: int = 0
    deleted: int = 0
    acknowledged: int = 0
    lost_with_the_disk: int = 0
    oldest_loss: float = 0  # seconds before the kill


@dataclass
class Vault:
    tenant_id: str
    agent: Agent
    promised: dict[str, float] = field(default_factory=dict)  # each acknowledged text, and when
    highest_id: int = 0

    def history(self, server: ProcessServer) -> list[tuple]:
        with file.peek(DataFolder(server.data).path(self.tenant_id)) as tx:
            return tx.rows(_HISTORY)

    def write(self, label: str, random: Random, killed: threading.Event) -> int:
        """Saves and updates until the server dies. Returns how many were acknowledged."""
        memory_id, earlier = None, self.highest_id
        for count in itertools.count():
            text = f"Note {label}-{count}: shard {random.getrandbits(64):x} moved to rack {random.randint(1, 99)}."
            try:
                if memory_id and random.random() < 0.3:
                    self.agent.ok("memory_update", id=memory_id, content=text)
                else:
                    memory_id = self.agent.save(text)
            except Unreachable:
                assert killed.is_set(), "the server failed before it was killed"
                break
            assert memory_id > earlier, f"the id {memory_id} was given out twice"
            self.promised[text], self.highest_id = time.monotonic(), max(self.highest_id, memory_id)
            time.sleep(random.uniform(0, 0.1))
        return count


def write_and_kill(server: ProcessServer, vaults: list[Vault], random: Random, seconds: float) -> tuple[int, float]:
    killed, before = threading.Event(), [len(vault.promised) for vault in vaults]
    with ThreadPoolExecutor(TENANTS * WRITERS_EACH) as pool:
        writers = [
            pool.submit(vault.write, f"{random.getrandbits(32):x}", Random(random.random()), killed)
            for vault in vaults * WRITERS_EACH
        ]
        try:
            wait_until(lambda: all(len(v.promised) > n for v, n in zip(vaults, before, strict=True)), "first writes")
            time.sleep(seconds)
        finally:
            killed.set()
            killed_at = time.monotonic()
            server.kill()
    return sum(writer.result() for writer in writers), killed_at


def run(server: ProcessServer, kills: int, seed: int = 0, longest: float = 3.5) -> Tally:
    """Raises at the first broken promise, but leaves `oldest_loss` to the caller: it depends on the machine's speed."""
    random, tally = Random(seed), Tally()
    vaults = [Vault(team.id, team.agent("writer")) for team in (server.team() for _ in range(TENANTS))]
    wait_until(lambda: not server.operator.api("GET", "/backup/status")["lag_seconds"], "the keys' upload")
    for kill in range(kills):
        count, killed_at = write_and_kill(server, vaults, random, random.uniform(0, longest))
        tally.acknowledged += count
        if deleted := kill % 2 == 1:
            truths = [vault.history(server) for vault in vaults]
            shutil.rmtree(server.data)
        tally.deleted, tally.kept = tally.deleted + deleted, tally.kept + (not deleted)
        if random.random() < 0.1:  # the start itself, with its restore, is cut short too
            server.launch()
            time.sleep(random.uniform(0.5, longest))
            server.kill()
        server.start()
        for index, vault in enumerate(vaults):
            vault.agent.ok("memory_status")
            history = vault.history(server)
            lost = vault.promised.keys() - {row[3] for row in history}
            assert history == truths[index][: len(history)] if deleted else not lost, f"kill {kill + 1}: {lost}"
            tally.lost_with_the_disk += len(lost)
            tally.oldest_loss = max([tally.oldest_loss, *(killed_at - vault.promised.pop(text) for text in lost)])
        print(f"{kill + 1}: {tally}", file=sys.stderr)
    *_, verdict = server.operator.client.stream("POST", "/backup/verify")
    assert verdict["result"]["ok"], verdict
    return tally
