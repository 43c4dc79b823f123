"""A backup in one zip file: a manifest, the accounts, and every vault. It needs no bucket, and is not encrypted."""

import json
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from memhold.errors import Invalid, NotFound
from memhold.storage.accounts import erasures, tenants
from memhold.storage.sqlite import file, outbox, restored
from memhold.storage.sqlite.connection import SqliteTx
from memhold.storage.sqlite.file import SqliteFile
from memhold.storage.sqlite.folder import ACCOUNTS, DataFolder, kind_of
from memhold.storage.sqlite.store import SqliteStore
from memhold.storage.vault import counters, memories

FORMAT = 1
_MANIFEST = "manifest.json"
_CHUNK_BYTES = 1 << 20


def _member(name: str) -> str:
    return DataFolder(Path()).path(name).as_posix()


class _Pipe:
    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, data: bytes, /) -> int:
        self._chunks.append(data)
        return len(data)

    def flush(self) -> None: ...

    def close(self) -> None: ...

    def take(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


def write(store: SqliteStore) -> Iterator[tuple[int, int, bytes]]:
    """The file in pieces, each with how many databases are done and how many there are. Writes go on meanwhile.

    Each database is one transaction's view. The accounts come first, so no vault is older than an erasure they list.
    """
    pipe, names, made_at = _Pipe(), [ACCOUNTS], store.clock()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for done, name in enumerate(names):
            with store.folder.scratch() as path:
                with store.reading(name) as view:
                    file.copy(view.connection, path)
                    names += [tenant.id for tenant in tenants.every(view)] if name == ACCOUNTS else []
                with path.open("rb") as source, archive.open(_member(name), "w", force_zip64=True) as target:
                    while chunk := source.read(_CHUNK_BYTES):
                        target.write(chunk)
                        yield done, len(names), pipe.take()
        archive.writestr(_MANIFEST, json.dumps({"format": FORMAT, "made_at": made_at}))
    yield len(names), len(names), pipe.take()


@dataclass(frozen=True)
class Archive:
    made_at: float
    _zip: zipfile.ZipFile

    @contextmanager
    def unpacked(self, name: str, folder: DataFolder) -> Iterator[Path]:
        """A scratch copy of one database, checked and brought to the current schema."""
        member = _member(name)
        with folder.scratch() as path:
            path.touch(mode=0o600)
            try:
                with self._zip.open(member) as source, path.open("wb") as target:
                    shutil.copyfileobj(source, target)
            except KeyError:
                raise NotFound(f"The backup holds no {member}.") from None
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
                raise Invalid(f"The backup's {member} is damaged. Use another backup.") from error
            if not file.is_whole(path):
                raise Invalid(f"The backup's {member} is not a sound database. Use another backup.")
            SqliteFile(path, kind_of(name)).close()
            yield path


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    with ExitStack() as stack:
        try:
            archive = stack.enter_context(zipfile.ZipFile(path))
            manifest = json.loads(archive.read(_MANIFEST))
            found, made_at = manifest["format"], float(manifest["made_at"])
        except OSError as error:
            raise Invalid(f"Cannot read {path}: {error.strerror}.") from error
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, LookupError, TypeError, ValueError) as error:
            raise Invalid(f"{path} is cut short, or was not made by `memhold backup save`.") from error
        if found != FORMAT:
            raise Invalid(f"{path} is from a newer memhold. Upgrade this one.")
        yield Archive(made_at, archive)


def restore_all(archive: Archive, folder: DataFolder, now: float) -> Iterator[tuple[str, int]]:
    """Yields each tenant's name, and how many there are. Nothing is replaced until all has been unpacked."""
    with _present(folder, ACCOUNTS) as later:
        erased = {tenant.id: erasures.of_tenant(later, tenant.id) for tenant in tenants.every(later)} if later else {}
    with ExitStack() as stack:
        accounts_path = stack.enter_context(archive.unpacked(ACCOUNTS, folder))
        drafts = {}
        with _editing(accounts_path, ACCOUNTS) as accounts:
            outbox.start_anew(accounts)
            found = tenants.every(accounts)
            for tenant in found:
                yield tenant.name, len(found)
                erasures.record(accounts, tenant.id, erased.get(tenant.id, ()))
                drafts[tenant.id] = stack.enter_context(archive.unpacked(tenant.id, folder))
                with _editing(drafts[tenant.id], tenant.id) as tx, _present(folder, tenant.id) as later:
                    outbox.start_anew(tx)
                    memories.erase_again(tx, erasures.of_tenant(accounts, tenant.id))
                    restored.skip_lost_ids(tx, counters.current(later, "id") if later else 0)
        for name in folder.vaults():
            folder.set_aside(name, "replaced", now)
        for name, draft in (drafts | {ACCOUNTS: accounts_path}).items():
            _replace(folder, name, draft, now)


def restore_vault(archive: Archive, folder: DataFolder, tenant_id: str, now: float) -> dict[str, str]:
    """Like a rewind, this leaves the accounts alone. Returns the namespaces that it renamed."""
    with archive.unpacked(tenant_id, folder) as draft:
        with _editing(draft, tenant_id) as tx, _present(folder, tenant_id) as later:
            outbox.start_anew(tx)
            if later:
                restored.carry_forward(tx, later)
                outbox.take_over(tx, later, now)
            else:
                restored.skip_lost_ids(tx)
            with file.peek(folder.path(ACCOUNTS)) as accounts:
                renamed = restored.fit_to_accounts(tx, accounts, tenant_id, archive.made_at)
        _replace(folder, tenant_id, draft, now)
    return renamed


@contextmanager
def _editing(path: Path, name: str) -> Iterator[SqliteTx]:
    with closing(SqliteFile(path, kind_of(name))) as database, database.bookkeeping() as tx:
        yield tx


@contextmanager
def _present(folder: DataFolder, name: str) -> Iterator[SqliteTx | None]:
    """The database that is about to be replaced, unless it is missing or damaged."""
    path = folder.path(name)
    if not path.exists() or not file.is_whole(path):
        yield None
        return
    with file.peek(path) as tx:
        yield tx


def _replace(folder: DataFolder, name: str, draft: Path, now: float) -> None:
    if folder.path(name).exists():
        folder.set_aside(name, "replaced", now)
    folder.tombstone(name).unlink(missing_ok=True)
    file.put_in_place(draft, folder.path(name))
