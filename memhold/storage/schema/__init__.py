"""The tables. Folder `KIND/N` holds the scripts that take a database from version N-1 to N.

A released folder is never edited. `NAME.sql` serves both back ends, and `NAME.sqlite.sql` or `NAME.postgres.sql` one.
Shared scripts use the types INTEGER, REAL, TEXT and BLOB, and give every table a primary key.
A new column is nullable or has a constant default.

PostgreSQL keeps all vaults in one set of tables, and a migration sees every tenant's rows. A shared script may
therefore update a row only from that row's own columns. A statement that joins, or inserts rows, is written once for
each back end, and PostgreSQL's form matches on the column `vault` and fills it.
"""

from importlib.resources import files
from typing import Literal

from memhold.storage.interface import Dialect

Kind = Literal["accounts", "vault"]

VERSIONS: dict[Kind, int] = {"accounts": 2, "vault": 2}


def scripts(kind: Kind, version: int, dialect: Dialect | None) -> list[tuple[str, str]]:
    """File names and their SQL, in order: `core.sql`, the other shared scripts, then the dialect's own, if any."""
    found = {
        file.name: file.read_text(encoding="utf-8")
        for file in files(__name__).joinpath(kind, str(version)).iterdir()
        if file.name.partition(".")[2] in ("sql", f"{dialect}.sql")
    }
    return sorted(found.items(), key=lambda item: (item[0] != "core.sql", item[0].count("."), item[0]))


def postgres_script(name: str) -> str:
    """What PostgreSQL needs beside the accounts and the vaults."""
    return files(__name__).joinpath(f"{name}.postgres.sql").read_text(encoding="utf-8")
