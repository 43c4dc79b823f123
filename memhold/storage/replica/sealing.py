"""The format of every object in the bucket.

    "memhold" | format (1 byte) | salt (16) | AES-256-GCM(zlib(header length (4) | JSON header | body))

Each object has a key of its own, derived from its database's key and the salt, so no nonce can repeat. The first 24
bytes and the object's name are authenticated, so an object that is cut, altered or renamed does not open.
"""

import hmac
import json
import secrets
import zlib
from collections.abc import Iterable, Mapping
from struct import Struct
from struct import error as StructError
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from memhold.storage.replica.errors import BadObject
from memhold.storage.sqlite.outbox import Commit

FORMAT = 1
_MAGIC = b"memhold"
_PREAMBLE = len(_MAGIC) + 1 + 16
_LARGEST = 256 << 20
_COMMIT = Struct(">Q6sdI")  # number, token, time, length of the changes

Header = dict[str, Any]


def seal(secret: bytes, key: str, header: Mapping[str, Any], body: bytes = b"") -> bytes:
    preamble = _MAGIC + bytes([FORMAT]) + secrets.token_bytes(16)
    encoded = json.dumps(header).encode()
    packed = zlib.compress(len(encoded).to_bytes(4) + encoded + body, 1)
    return preamble + _cipher(secret, preamble).encrypt(bytes(12), packed, preamble + key.encode())


def check_format(key: str, sealed: bytes) -> None:
    if len(sealed) < _PREAMBLE + 16 or not sealed.startswith(_MAGIC):
        raise BadObject(key, "is cut short, or is not memhold's")
    if (found := sealed[len(_MAGIC)]) != FORMAT:
        raise BadObject(key, f"has format {found}, and this memhold reads {FORMAT}. Upgrade, unless it is damaged")


def unseal(secret: bytes, key: str, sealed: bytes) -> tuple[Header, bytes]:
    check_format(key, sealed)
    preamble = sealed[:_PREAMBLE]
    try:
        packed = _cipher(secret, preamble).decrypt(bytes(12), sealed[_PREAMBLE:], preamble + key.encode())
    except InvalidTag:
        raise BadObject(key, "was cut short, altered, or swapped with another") from None
    try:
        inflater = zlib.decompressobj()
        plain = inflater.decompress(packed, _LARGEST)
        end = 4 + int.from_bytes(plain[:4])
        header = json.loads(plain[4:end])
    except (zlib.error, ValueError, RecursionError):
        raise BadObject(key, "is malformed") from None
    if not inflater.eof or not isinstance(header, dict):
        raise BadObject(key, "is malformed")
    return header, plain[end:]


def _cipher(secret: bytes, preamble: bytes) -> AESGCM:
    return AESGCM(hmac.digest(secret, preamble, "sha256"))


def pack_commits(commits: Iterable[Commit]) -> bytes:
    return b"".join(
        _COMMIT.pack(commit.number, bytes.fromhex(commit.token), commit.at, len(commit.changes)) + commit.changes
        for commit in commits
    )


def unpack_commits(key: str, body: bytes) -> list[Commit]:
    commits, start = [], 0
    while start < len(body):
        try:
            number, token, at, length = _COMMIT.unpack_from(body, start)
        except StructError:
            raise BadObject(key, "is malformed") from None
        start += _COMMIT.size + length
        if start > len(body):
            raise BadObject(key, "is malformed")
        commits.append(Commit(number, token.hex(), at, changes=body[start - length : start]))
    return commits
