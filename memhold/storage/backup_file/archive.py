"""Writes and reads a backup file: a zip of the accounts, every vault, and a manifest.

Format 1 is plain, and its members are SQLite files. In format 2 they are encrypted, the manifest included, and a plain
manifest beside them says only which key opens them. Tenants' ids and the members' sizes stay visible.
"""

import json
import secrets
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from memhold.errors import Invalid, MemholdError, NotFound
from memhold.storage.accounts import tenants
from memhold.storage.backup_file.encryption import MemberCipher
from memhold.storage.replica.errors import BadObject
from memhold.storage.replica.keyring import fingerprint
from memhold.storage.sqlite import file
from memhold.storage.sqlite.file import SqliteFile
from memhold.storage.sqlite.folder import ACCOUNTS, DataFolder, kind_of
from memhold.storage.sqlite.frozen import FrozenFile
from memhold.storage.sqlite.store import SqliteStore

PLAIN, ENCRYPTED = 1, 2
_MANIFEST, _ENCRYPTED_MANIFEST = "manifest.json", "manifest.encrypted"
_PIECE_BYTES = 1 << 20
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, BadObject)


class LeftOut(NotFound):
    """The vault could not be saved, and `memhold backup save` said so at the time."""


class Unsound(Invalid):
    """The backup holds the database as it was saved, but it was damaged by then."""


class Spoiled(Invalid):
    """The backup file was damaged after it was saved, so another copy of it may be whole."""


@dataclass(frozen=True)
class Written:
    tenants: int
    left_out: dict[str, str]  # each tenant's name, and why


def _member(name: str) -> str:
    return DataFolder(Path()).path(name).as_posix()


class _Outlet:
    """The stream that `zipfile` writes to. It passes the bytes on in pieces of a useful size."""

    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send = send
        self._waiting = bytearray()
        self.broken = False

    def write(self, data: bytes, /) -> int:
        self._waiting += data
        if len(self._waiting) >= _PIECE_BYTES // 4:
            self.flush()
        return len(data)

    def flush(self) -> None:
        data, self._waiting = bytes(self._waiting), bytearray()
        if data and not self.broken:
            self.broken = True  # stays so if sending fails, and `zipfile` then closes without another wait
            self._send(data)
            self.broken = False

    def close(self) -> None: ...


def write(
    store: SqliteStore, send: Callable[[bytes], None], report: Callable[[int, int], None], key: bytes | None = None
) -> Written:
    """Sends the file in pieces while the server goes on writing. A vault that fails its check is left out.

    The accounts come first, so no vault is older than an erasure that they list.
    """
    outlet, made_at = _Outlet(send), store.clock()
    cipher = MemberCipher(key, secrets.token_hex(16)) if key else None
    left_out: dict[str, str] = {}
    with zipfile.ZipFile(outlet, "w", zipfile.ZIP_STORED if cipher else zipfile.ZIP_DEFLATED, compresslevel=1) as zip_:

        def add(member: str, pieces: Iterable[bytes]) -> None:
            with zip_.open(member, "w", force_zip64=True) as target:
                target.writelines(cipher.encrypt(member, pieces) if cipher else pieces)

        with _checked(store, ACCOUNTS) as accounts:
            names = {tenant.id: tenant.name for tenant in tenants.every(accounts.view)}
            add(_member(ACCOUNTS), accounts.pieces(_PIECE_BYTES))
        for done, tenant_id in enumerate(names, 1):
            report(done, len(names) + 1)
            try:
                with _checked(store, tenant_id) as vault:
                    add(_member(tenant_id), vault.pieces(_PIECE_BYTES))
            except MemholdError as error:
                if outlet.broken:
                    raise
                left_out[tenant_id] = error.message.removeprefix("Nothing was changed: ")
        manifest: dict[str, object] = {"format": PLAIN, "made_at": made_at, "left_out": left_out}
        if cipher:
            add(_ENCRYPTED_MANIFEST, [json.dumps(manifest).encode()])
            label = fingerprint(cipher.key).hex()
            manifest = {"format": ENCRYPTED, "made_at": made_at, "id": cipher.file_id, "key": label}
        zip_.writestr(_MANIFEST, json.dumps(manifest))
    return Written(len(names) - len(left_out), {names[tenant_id]: why for tenant_id, why in left_out.items()})


@contextmanager
def _checked(store: SqliteStore, name: str) -> Iterator[FrozenFile]:
    with store.lease(name) as opened, opened.frozen() as frozen:
        frozen.check()
        yield frozen


@dataclass(frozen=True)
class Archive:
    made_at: float
    _left_out: dict[str, str]
    _zip: zipfile.ZipFile
    _cipher: MemberCipher | None

    @contextmanager
    def unpacked(self, name: str, folder: DataFolder) -> Iterator[Path]:
        """A scratch copy of one database, checked and brought to the current schema."""
        member = _member(name)
        if name in self._left_out:
            raise LeftOut("Its vault could not be read when the backup was saved, so the backup does not hold it.")
        with folder.scratch() as path:
            path.touch(mode=0o600)
            try:
                with self._zip.open(member) as source, path.open("wb") as target:
                    plain = iter(partial(source.read, _PIECE_BYTES), b"")
                    target.writelines(self._cipher.decrypt(member, source) if self._cipher else plain)
            except KeyError:
                raise NotFound(f"The backup holds no {member}.") from None
            except _UNREADABLE as error:
                raise Spoiled(f"The backup's {member} is damaged. Use another backup.") from error
            if not file.is_whole(path):
                raise Unsound(f"The backup's {member} is not a sound database. Use another backup.")
            SqliteFile(path, kind_of(name)).close()
            yield path


@contextmanager
def opened(path: Path, keys: Sequence[bytes] = ()) -> Iterator[Archive]:
    with ExitStack() as stack:
        try:
            zip_ = stack.enter_context(zipfile.ZipFile(path))
            manifest, cipher = json.loads(zip_.read(_MANIFEST)), None
            if manifest["format"] == ENCRYPTED:
                cipher = MemberCipher(_key_for(path, manifest["key"], keys), manifest["id"])
                with zip_.open(_ENCRYPTED_MANIFEST) as source:
                    manifest = json.loads(b"".join(cipher.decrypt(_ENCRYPTED_MANIFEST, source)))
            elif manifest["format"] != PLAIN:
                raise Invalid(f"{path} is from a newer memhold. Upgrade this one.")
            archive = Archive(float(manifest["made_at"]), dict(manifest.get("left_out", {})), zip_, cipher)
        except OSError as error:
            raise Invalid(f"Cannot read {path}: {error.strerror}.") from error
        except (*_UNREADABLE, LookupError, TypeError, ValueError) as error:
            raise Invalid(f"{path} is cut short, or was not made by `memhold backup save`.") from error
        yield archive


def _key_for(path: Path, label: str, keys: Sequence[bytes]) -> bytes:
    for key in keys:
        if fingerprint(key).hex() == label:
            return key
    if not keys:
        raise Invalid(f"{path} is encrypted. Set MEMHOLD_BACKUP_KEY to the key of the server that saved it.")
    raise Invalid(
        f"{path} was encrypted with another key than MEMHOLD_BACKUP_KEY. If the key has been changed since, add the "
        "old one to MEMHOLD_BACKUP_PREVIOUS_KEYS."
    )
