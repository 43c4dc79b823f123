"""This server's hold on a bucket prefix: its lease, and the record of where each history ends.

Each start creates the next `leases/EPOCH`. An upload counts only if no later lease exists once it has landed. A new
server takes its lease before it reads, so it sees every upload that counted. Leases are never deleted, which leaves
no freed name for a stale server to succeed on.
"""

import logging
import secrets
import threading
from collections.abc import Sequence

from memhold.storage.replica import sealing
from memhold.storage.replica.entries import Entry
from memhold.storage.replica.errors import BadObject, BucketDown, Fenced, Misconfigured
from memhold.storage.replica.history import PART_BYTES, History
from memhold.storage.replica.keyring import Keyring
from memhold.storage.replica.objects import Objects
from memhold.storage.sqlite.folder import ACCOUNTS
from memhold.storage.sqlite.outbox import State

log = logging.getLogger(__name__)

_HEADS = "heads"
_CLAIM_TRIES = 10


def _lease_key(epoch: int) -> str:
    return f"leases/{epoch:08}"


class Bucket:
    def __init__(
        self, objects: Objects, master: bytes, previous: Sequence[bytes] = (), part_bytes: int = PART_BYTES
    ) -> None:
        self._part_bytes = part_bytes
        self.objects = objects
        self.keys = Keyring(objects, master, previous)
        self.epoch = 0  # none until the lease is taken
        self.sole_since = 0
        self.began_empty = False
        self.fenced = False
        self.origin: str | None = None
        self.highest_sent: dict[str, int] = {}  # commit numbers, landed or not: a restored file must go on above them
        self._holder = secrets.token_hex(8)
        self._tried: set[int] = set()
        self._heads: dict[str, str] = {}
        self._saved: sealing.Header = {}
        self._saving = threading.Lock()

    def history(self, name: str) -> History:
        return History(self.objects, self.keys, name, self._part_bytes)

    def survey(self, *, tolerant: bool = False) -> bool:
        """Whether the bucket holds a copy. It raises, and never says no, if the bucket or the key is at fault.

        This only reads, so it fences nobody. With `tolerant`, a damaged record of heads is passed over.
        """
        if not self.keys.exists(ACCOUNTS):
            if self._any("db/") or self._any("leases/"):
                raise BadObject(f"keys/{ACCOUNTS}", "is missing")
            return False
        try:
            self._saved = self._read_record()
        except BadObject as error:
            if not tolerant:
                raise
            log.error("%s It will be written again.", error.message)
        self.origin = self._saved.get("origin")
        self._heads = {**self._saved.get("heads", {}), **self._heads}
        return bool(self._heads) or self._any("db/")

    def claim(self, local: State | None, *, take_over: bool = True) -> None:
        """`local` is the state of the accounts in the data folder, if it has any."""
        has_copy = self.survey(tolerant=local is not None)
        if local and has_copy and (self.origin != local.origin if self.origin else local.head is None):
            raise Misconfigured(
                "The bucket holds the copies of another memhold installation. Set MEMHOLD_S3_PREFIX to an unused "
                "prefix, or start with an empty data folder to restore that one."
            )
        if not has_copy:
            self.began_empty = True
            self.keys.ensure(ACCOUNTS)
        known = [entry.epoch for key in self._heads.values() if (entry := Entry.parse(key))]
        for _ in range(_CLAIM_TRIES):
            # A machine that stops when idle takes many leases a day, so only the recent ones are listed.
            latest = self._latest_lease(max([local.epoch if local else 0, *known])) or self._latest_lease(0)
            if not take_over and latest > (local.epoch if local else 0):
                self._fence()
            # The next lease fences its holder. A higher one may be needed too, to sort after all that we know of.
            epoch = max(latest, local.epoch if local else 0, *known) + 1
            if all(self._create_lease(number) for number in sorted({latest + 1, epoch})):
                break
        else:
            raise BucketDown("Other servers keep starting on this bucket prefix.")
        if self.objects.create(_lease_key(epoch), self._sealed_lease(epoch)):
            raise Misconfigured(
                "The object store ignores conditional writes (If-None-Match), so two servers could corrupt the copy. "
                "Use one that honours them, such as AWS S3, Tigris, SeaweedFS or MinIO."
            )
        self.keys.rotate()
        self.sole_since = local.sole_since if local and local.epoch == latest and latest and has_copy else epoch
        self.epoch = epoch

    def check_lease(self) -> None:
        if self.fenced or self.objects.get(_lease_key(self.epoch + 1)) is not None:
            self._fence()

    def note_head(self, entry: Entry) -> None:
        self._heads[entry.name] = entry.key

    def forget_head(self, name: str) -> None:
        self._heads.pop(name, None)

    def has_head(self, name: str) -> bool:
        return name in self._heads

    def recorded_head(self, name: str) -> Entry | None:
        return Entry.parse(self._heads.get(name))

    def save_heads(self, *, always: bool = False) -> None:
        """Records each database's last upload, each hour and when the server stops.

        Every segment names the one before it, which reveals a missing segment unless it was the last. This covers that.
        """
        with self._saving:
            record = {"origin": self.origin, "heads": dict(self._heads)}
            if always or record != self._saved:
                self.check_lease()
                self.objects.put(_HEADS, sealing.seal(self.keys.secret(ACCOUNTS), _HEADS, record))
                self._saved = record

    def note_origin(self, origin: str) -> None:
        """Marks the prefix as this installation's, so that no other is started on it by mistake."""
        self.origin = origin
        if self._saved.get("origin") != origin:
            self.save_heads()

    def time(self) -> float:
        """By the store's clock, so that a jump of this machine's cannot prune what should be kept."""
        self.save_heads(always=True)
        return max((item.modified for item in self.objects.list(_HEADS)), default=0)

    def verify_own_objects(self) -> None:
        if not self._read_record():
            raise BadObject(_HEADS, "is missing")
        for epoch in {*self._leases(self.epoch - 20), self.epoch}:
            self._lease(epoch)

    def _read_record(self) -> sealing.Header:
        sealed = self.objects.get(_HEADS)
        return {} if sealed is None else sealing.unseal(self.keys.secret(ACCOUNTS), _HEADS, sealed)[0]

    def _fence(self) -> None:
        if not self.fenced:
            self.fenced = True
            log.error("%s", Fenced().message)
        raise Fenced

    def _any(self, prefix: str) -> bool:
        return next(self.objects.list(prefix), None) is not None

    def _latest_lease(self, first: int) -> int:
        """The last that another server took, from `first` on, or 0."""
        return max((epoch for epoch in self._leases(first) if not self._is_ours(epoch)), default=0)

    def _leases(self, first: int) -> list[int]:
        after = _lease_key(first - 1) if first > 0 else ""
        names = (item.key.removeprefix("leases/") for item in self.objects.list("leases/", after))
        return [int(name) for name in names if name.isascii() and name.isdigit()]

    def _lease(self, epoch: int) -> sealing.Header:
        return self.history(ACCOUNTS).read(_lease_key(epoch))[0]

    def _is_ours(self, epoch: int) -> bool:
        """A write can land though its reply is lost."""
        return epoch in self._tried and self._lease(epoch).get("holder") == self._holder

    def _sealed_lease(self, epoch: int) -> bytes:
        return sealing.seal(self.keys.secret(ACCOUNTS), _lease_key(epoch), {"holder": self._holder})

    def _create_lease(self, epoch: int) -> bool:
        self._tried.add(epoch)
        return self.objects.create(_lease_key(epoch), self._sealed_lease(epoch)) or self._is_ours(epoch)
