"""Encrypts the members of a backup file with the backup key.

A member is a run of `length (4 bytes) | sealed piece`, in the format of the bucket's objects (see replica/sealing.py).
Each piece is bound to its file, its member and its position, and an empty piece marks the end. So a piece that is
changed, moved, dropped or taken from another backup does not open.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count
from typing import IO

from memhold.storage.replica import sealing
from memhold.storage.replica.errors import BadObject

_LARGEST_PIECE = 8 << 20


@dataclass(frozen=True)
class MemberCipher:
    key: bytes = field(repr=False)
    file_id: str

    def encrypt(self, member: str, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for index, piece in enumerate(chain(filter(None, pieces), [b""])):
            sealed = sealing.seal(self.key, self._name(member, index), {}, piece)
            yield len(sealed).to_bytes(4) + sealed

    def decrypt(self, member: str, source: IO[bytes]) -> Iterator[bytes]:
        """Raises `BadObject` if the member is not exactly what was written."""
        for index in count():
            name, length = self._name(member, index), int.from_bytes(source.read(4))
            if length > _LARGEST_PIECE:
                raise BadObject(name, "is malformed")
            if not (piece := sealing.unseal(self.key, name, source.read(length))[1]):
                return
            yield piece

    def _name(self, member: str, index: int) -> str:
        return f"file/{self.file_id}/{member}/{index}"
