"""One database's objects in the bucket: writing, finding, reading and pruning them."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from memhold.storage.replica import sealing
from memhold.storage.replica.entries import Entry, chain_to, in_order
from memhold.storage.replica.errors import BadObject
from memhold.storage.replica.keyring import Keyring
from memhold.storage.replica.objects import Listed, Objects, in_parallel
from memhold.storage.replica.sealing import Header
from memhold.storage.sqlite.frozen import FrozenFile
from memhold.storage.sqlite.outbox import Commit

PART_BYTES = 2 << 20
_PARTS_AT_ONCE = 3


class History:
    """Every header holds `previous` and `base` (the keys it builds on), `shape`, and `ids` (the highest id so far)."""

    def __init__(self, objects: Objects, keys: Keyring, name: str, part_bytes: int = PART_BYTES) -> None:
        self.name = name
        self._part_bytes = part_bytes
        self._objects = objects
        self._keys = keys
        self._root = f"db/{name}/"

    def put_segment(self, entry: Entry, header: Mapping[str, Any], commits: Sequence[Commit]) -> int:
        """The name holds a random token, so an object already under it is an earlier try of ours. Returns its size."""
        body = sealing.pack_commits(commits)
        self._objects.create(entry.key, self._seal(entry.key, header, body))
        return len(body)

    def put_snapshot(self, entry: Entry, header: Mapping[str, Any], source: FrozenFile) -> None:
        """The first part goes last, with the header, so a snapshot that is listed is whole."""
        upload, parts = secrets.token_hex(4), source.pieces(self._part_bytes)
        first = next(parts)

        def send(numbered: tuple[int, bytes]) -> None:
            key = entry.part_key(upload, numbered[0])
            self._objects.put(key, self._seal(key, {}, numbered[1]))

        count = 1 + len(list(in_parallel(send, enumerate(parts, 1), _PARTS_AT_ONCE)))
        self._objects.create(entry.key, self._seal(entry.key, {**header, "upload": upload, "parts": count}, first))

    def read(self, key: str) -> tuple[Header, bytes]:
        sealed = self._objects.get(key)
        if sealed is None:
            raise BadObject(key, "is missing")
        return sealing.unseal(self._keys.secret(self.name), key, sealed)

    def part_keys(self, snapshot: Entry, header: Header) -> list[str]:
        upload, count = header.get("upload"), header.get("parts")
        if not isinstance(upload, str) or not isinstance(count, int) or not 0 < count < 100_000:
            raise BadObject(snapshot.key, "is malformed")
        return [snapshot.part_key(upload, index) for index in range(1, count)]

    def snapshot_bytes(self, snapshot: Entry) -> Iterator[bytes]:
        header, first = self.read(snapshot.key)
        yield first
        for _, body in in_parallel(self.read, self.part_keys(snapshot, header), _PARTS_AT_ONCE):
            yield body

    def listing(self, folder: str = "", since: str = "") -> Iterator[Listed]:
        prefix = self._root + folder
        return self._objects.list(prefix, prefix + since if since else "")

    def entries(self, since: str = "") -> list[Entry]:
        """In order, from the place `since`."""
        return in_order([*self._entries("snapshots/", since), *self._entries("log/", since)])

    def recent(self) -> list[Entry]:
        """The latest snapshot and what follows it: all that a restore usually needs, however long the history."""
        snapshots = self._entries("snapshots/")[-1:]
        return in_order([*snapshots, *self._entries("log/", snapshots[0].place if snapshots else "")])

    def chain(self, end: Entry, known: Sequence[Entry]) -> list[Entry]:
        """A snapshot and the segments that lead from it to `end`."""
        chain = chain_to(end, known)
        if not chain[0].is_snapshot:
            chain = chain_to(end, self.entries())
        if not chain[0].is_snapshot:
            raise BadObject(str(self.read(chain[0].key)[0].get("previous")), "is missing")
        return chain

    def arrival(self, entry: Entry) -> float | None:
        """When the bucket stored the entry, by the bucket's clock."""
        return next((item.modified for item in self._objects.list(entry.key)), None)

    def highest_id(self) -> int:
        """According to the latest object that can be read."""
        for entry in reversed(self.entries()):
            try:
                return int(self.read(entry.key)[0].get("ids", 0))
            except BadObject:
                continue
        return 0

    def floor(self) -> str:
        """The place before which objects are being pruned, and do not count."""
        key = f"{self._root}floor"
        sealed = self._objects.get(key)
        return "" if sealed is None else str(sealing.unseal(self._keys.secret(self.name), key, sealed)[0].get("place"))

    def prune(self, keep: Entry) -> int:
        """Deletes all that comes before the snapshot `keep`. Returns how many objects that was."""
        key = f"{self._root}floor"
        self._objects.put(key, self._seal(key, {"place": keep.place}))
        old = [item.key for item in self.listing() if item.key != key and item.key.rpartition("/")[2] < keep.place]
        # The segment that ends where the snapshot does holds nothing but older text.
        old += [entry.key for entry in self._entries("log/", keep.place) if entry.place == keep.place]
        self._objects.delete(old)
        return len(old)

    def remove(self) -> None:
        """The key goes first: without it, whatever an interruption leaves behind is unreadable."""
        self._keys.remove(self.name)
        self._objects.delete([item.key for item in self.listing()])

    def _entries(self, folder: str, since: str = "") -> list[Entry]:
        return [entry for item in self.listing(folder, since) if (entry := Entry.parse(item.key))]

    def _seal(self, key: str, header: Mapping[str, Any], body: bytes = b"") -> bytes:
        return sealing.seal(self._keys.secret(self.name), key, header, body)
