"""Replicated stores with a tenant in them, for tests and benchmarks that need no HTTP."""

import os
import shutil
import subprocess
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from memhold.auth.context import Context
from memhold.auth.manage import tenants
from memhold.auth.principals import Operator
from memhold.engine.index import indexing
from memhold.schemas.accounts import TenantName
from memhold.server.stores import open_store
from memhold.storage.records import Author, Memory
from memhold.storage.replica.bucket import Bucket
from memhold.storage.replica.history import PART_BYTES
from memhold.storage.replica.shipper import Pace
from memhold.storage.replica.store import ReplicatedStore
from memhold.storage.sqlite import tables
from memhold.storage.sqlite.connection import connect
from memhold.storage.vault import counters, memories, search
from tests.support.s3 import BACKUP_KEY, MASTER_KEY, Link
from tests.support.servers import TIMEOUT, MovableClock, ThreadServer

QUICK = Pace(gather=0.002, interval=0.002, longest_retry=0.02, timeout=TIMEOUT, drain=TIMEOUT)
AUTHOR = Author("ada-code", None, None)

both_buckets = pytest.mark.parametrize(
    "site", ["memory", pytest.param("s3", marks=pytest.mark.services)], indirect=True
)


class Site:
    """A bucket prefix, and the machines that use it."""

    def __init__(self, folder, objects, clock=None):
        self.folder, self.objects, self.clock = Path(folder), objects, clock or MovableClock()
        self._running = []

    def start(
        self, machine="a", *, key=MASTER_KEY, previous=(), link=None, pace=QUICK, part_bytes=PART_BYTES, **options
    ):
        bucket = Bucket(link or Link(self.objects), key, previous, part_bytes)
        store = ReplicatedStore(self.folder / machine, bucket, clock=self.clock, pace=pace, **options)
        self._running.append(store)
        return store

    def stop(self, store):
        self._running.remove(store)
        store.close()

    def crash(self, store):
        """Nothing more reaches the bucket."""
        store.bucket.objects.down = True
        self.stop(store)

    def lose(self, store):
        self.crash(store)
        shutil.rmtree(store.folder.root)

    def close(self):
        for store in list(self._running):
            self.crash(store)

    def names(self, prefix=""):
        return [item.key for item in self.objects.list(prefix)]

    def tick(self, seconds=10):
        """Returns a moment that is after all that has happened, and before all that follows."""
        self.clock.advance(seconds)
        moment = self.clock()
        self.clock.advance(seconds)
        return moment


def replicated_server(folder, objects):
    """A whole server whose bucket is `objects`."""
    opener = partial(open_store, objects=objects, pace=QUICK)
    return ThreadServer(folder, open_store=opener, backup_key=BACKUP_KEY, MEMHOLD_S3_BUCKET="copies")


def new_tenant(store, name="acme"):
    return tenants.create(Context(store, store.clock), Operator(), TenantName(name=name)).id


def add(tx, text, now=0.0, namespace="shared"):
    memory = Memory(
        id=counters.advance(tx, "id"),
        namespace=namespace,
        title=text[:20],
        content=text,
        content_type="note",
        occurred_at=now,
        created_at=now,
        updated_at=now,
        author=AUTHOR,
        editor=AUTHOR,
    )
    search.replace(tx, memories.insert(tx, memory).id, indexing.passages_of(memory), keep_vectors=False)
    return memory.id


def save(store, tenant, text, namespace="shared"):
    with store.vault(tenant).write() as tx:
        return add(tx, text, store.clock(), namespace)


def save_copied(store, tenant, *texts):
    """Each in a segment of its own. Returns the last one's id."""
    for text in texts:
        settle(store, tenant)
        memory_id = save(store, tenant, text)
        settle(store, tenant)
    return memory_id


def settle(store, *names):
    for name in (*names, "accounts"):
        assert store.await_copy(name) is None


def texts(store, tenant):
    with store.vault(tenant).read() as tx:
        return tx.column("SELECT content FROM memories ORDER BY id")


def rows(store, name):
    """A digest of each table but the counters, in which a restore leaves a gap."""
    with store.vault(name).read(), closing(connect(store.path(name))) as connection:
        return {table: digest for table, digest in tables.digests(connection).items() if table != "counters"}


def zero_a_page(path, table):
    """The file must be closed."""
    with closing(connect(path)) as connection:
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", (table,))
        size = connection.pragma("page_size")
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))


def files_holding(folder, word):
    """Read by another process: closing a live SQLite file in this one would drop its locks."""
    command = ["grep", "--recursive", "--files-with-matches", "--ignore-case", "--fixed-strings", word, str(folder)]
    found = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"})
    assert found.returncode < 2 or "No such file" in found.stderr, found.stderr
    return [Path(line).name for line in found.stdout.splitlines()]


def open_bucket_text(store, name):
    """All that a database's objects hold, for one who has the keys."""
    history = store.bucket.history(name)
    return b"".join(history.read(item.key)[1] for item in history.listing())
