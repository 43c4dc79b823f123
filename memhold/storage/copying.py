"""Copies one database between back ends. Its tables are read from the shared schema, so none can be forgotten."""

import hashlib
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from typing import NamedTuple

import apsw

from memhold.errors import Conflict, Invalid
from memhold.storage import schema
from memhold.storage.interface import Row, Tx, placeholders
from memhold.storage.sqlite.connection import SqliteTx

_PAGE = 200


class Table(NamedTuple):
    name: str
    columns: tuple[str, ...]
    key: tuple[str, ...]


@cache
def shared_tables(kind: schema.Kind) -> list[Table]:
    """Each comes after those that it refers to. What only one back end has is derived, or its own business."""
    with closing(apsw.Connection(":memory:")) as blank:
        for version in range(1, schema.VERSIONS[kind] + 1):
            for _, sql in schema.scripts(kind, version, None):
                blank.execute(sql).fetchall()
        tables, tx = [], SqliteTx(blank)
        for name in tx.column("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY rowid"):
            columns = tx.rows("SELECT pk, name FROM pragma_table_info(?)", name)
            key = tuple(column for place, column in sorted(columns) if place)
            tables.append(Table(name, tuple(column for _, column in columns), key))
        return tables


def copy(kind: schema.Kind, source: Tx, target: Tx, label: str) -> int:
    """Then reads the target back, and compares every value. Returns how many rows there were."""
    total = 0
    for table in shared_tables(kind):
        for page in _pages(source, table):
            try:
                target.insert_many(table.name, ",".join(table.columns), page)
            except Invalid as error:
                raise Invalid(f"The table `{table.name}` of {label} cannot be copied. {error.message}") from error
            total += len(page)
    for table in shared_tables(kind):
        if _digest(source, table) != _digest(target, table):
            raise Conflict(f"The copy of the table `{table.name}` of {label} differs from it. Nothing was kept.")
    return total


def _digest(tx: Tx, table: Table) -> bytes:
    digest = hashlib.sha256()
    for page in _pages(tx, table):
        digest.update(repr(page).encode())
    return digest.digest()


def _pages(tx: Tx, table: Table) -> Iterator[list[Row]]:
    """In the order of the key, which is that of its bytes on both back ends."""
    key, places = ",".join(table.key), [table.columns.index(column) for column in table.key]
    select, order = f"SELECT {','.join(table.columns)} FROM {table.name}", f"ORDER BY {key} LIMIT {_PAGE}"
    page = tx.rows(f"{select} {order}")
    while page:
        yield page
        last = [page[-1][place] for place in places]
        page = tx.rows(f"{select} WHERE ({key}) > ({placeholders(last)}) {order}", *last) if len(page) == _PAGE else []
