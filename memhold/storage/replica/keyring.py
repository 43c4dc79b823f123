"""Each database has a random key, kept in the bucket under MEMHOLD_BACKUP_KEY. Rotation rewrites only these."""

import hashlib
import logging
import secrets
from collections.abc import Sequence

from memhold.storage.replica import sealing
from memhold.storage.replica.errors import BadObject, WrongKey
from memhold.storage.replica.objects import Objects, in_parallel
from memhold.storage.sqlite.folder import ACCOUNTS

log = logging.getLogger(__name__)

_FOLDER = "keys/"
_FINGERPRINT_BYTES = 8


def fingerprint(master: bytes) -> bytes:
    """Follows the sealed key in the clear, to tell a wrong master key from a damaged object."""
    return hashlib.sha256(b"memhold backup key" + master).digest()[:_FINGERPRINT_BYTES]


class Keyring:
    def __init__(self, objects: Objects, master: bytes, previous: Sequence[bytes] = ()) -> None:
        self._objects = objects
        self._master = master
        self._masters = [master, *previous]
        self._known: dict[str, bytes] = {}

    def secret(self, name: str) -> bytes:
        return self._known.get(name) or self.fetch(name)

    def fetch(self, name: str) -> bytes:
        """Asks the bucket even if the key is known."""
        found = self._read(name)
        if found is None:
            raise BadObject(_FOLDER + name, "is missing")
        self._known[name] = found[0]
        return found[0]

    def exists(self, name: str) -> bool:
        return self._read(name) is not None

    def ensure(self, name: str) -> None:
        """For a database with no history in the bucket, which may or may not have a key there."""
        secret = self._known.get(name) or secrets.token_bytes(32)
        if self._objects.create(_FOLDER + name, self._wrap(name, secret)):
            self._known[name] = secret
        else:
            self.fetch(name)

    def mend(self, name: str) -> None:
        """Replaces a key that is lost, and with it the means to read the database's history."""
        try:
            self.fetch(name)
        except (BadObject, WrongKey):
            secret = self._known.get(name) or secrets.token_bytes(32)
            self._objects.put(_FOLDER + name, self._wrap(name, secret))
            self._known[name] = secret

    def remove(self, name: str) -> None:
        self._objects.delete([_FOLDER + name])
        self._known.pop(name, None)

    def names(self) -> list[str]:
        return [item.key.removeprefix(_FOLDER) for item in self._objects.list(_FOLDER)]

    def rotate(self) -> None:
        """Puts every key under the current master key. Safe to interrupt and repeat."""
        if len(self._masters) > 1:
            count = sum(in_parallel(self._rewrap, self.names(), 16))
            log.info("Moved %d keys under MEMHOLD_BACKUP_KEY. MEMHOLD_BACKUP_PREVIOUS_KEYS can now be removed.", count)

    def _rewrap(self, name: str) -> bool:
        try:
            found = self._read(name)
        except (BadObject, WrongKey) as error:
            if name == ACCOUNTS:
                raise
            log.error("A key was not rotated: %s", error.message)
            return False
        if found is None or found[1] == self._master:
            return False
        self._objects.put(_FOLDER + name, self._wrap(name, found[0]))
        return True

    def _wrap(self, name: str, secret: bytes) -> bytes:
        return sealing.seal(self._master, _FOLDER + name, {}, secret) + fingerprint(self._master)

    def _read(self, name: str) -> tuple[bytes, bytes] | None:
        """The key, and the master key that it is under."""
        key = _FOLDER + name
        data = self._objects.get(key)
        if data is None:
            return None
        sealing.check_format(key, data)
        for master in self._masters:
            if data.endswith(fingerprint(master)):
                return sealing.unseal(master, key, data[:-_FINGERPRINT_BYTES])[1], master
        raise WrongKey(
            f"MEMHOLD_BACKUP_KEY does not open the bucket's object {key}: it is the wrong key, or the object is "
            "damaged. After a rotation, set MEMHOLD_BACKUP_PREVIOUS_KEYS to the old key."
        )
