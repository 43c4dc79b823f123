"""Turns the shared SQL into PostgreSQL's: queries as they run, and the tables when they are made."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

_QUOTED = r"'(?:[^']|'')*'"
_QUERY_PARTS = re.compile(rf"{_QUOTED}|(?P<negated>\bNOT )?\bIN \((?P<list>\?(?:,\?)*)\)|\?|\bLIKE\b")

_TYPES = {"INTEGER": "bigint", "REAL": "double precision", "BLOB": "bytea", "TEXT": 'text COLLATE "C"'}
_VAULT_COLUMN = """vault text COLLATE "C" NOT NULL DEFAULT current_setting('memhold.vault')"""
_REFERENCE = re.compile(r" REFERENCES \w+ ?\([^)]*\)(?: ON (?:DELETE|UPDATE) (?:CASCADE|RESTRICT|SET NULL))*")
_KEY_LIST = re.compile(r"\b(PRIMARY KEY|UNIQUE|FOREIGN KEY|REFERENCES \w+) ?\(")


class Query(NamedTuple):
    """`places` has, for each `$n`, the place of its parameter, or a slice of them for an array."""

    sql: bytes
    places: tuple[int | slice, ...]

    def arguments(self, parameters: Sequence[Any]) -> list[Any]:
        return [parameters[place] for place in self.places]


@lru_cache(maxsize=1024)
def query(sql: str) -> Query:
    """A list of any length becomes one array, so that its statement is planned once.

    SQLite's LIKE ignores the case of ASCII letters, as ILIKE does under the "C" collation.
    """
    places: list[int | slice] = []
    taken = count()

    def translate(part: re.Match[str]) -> str:
        if part["list"]:
            own = [next(taken) for _ in range(part["list"].count("?"))]
            places.append(slice(own[0], own[-1] + 1))
            return f"{'<> ALL' if part['negated'] else '= ANY'} (${len(places)})"
        if part[0] == "?":
            places.append(next(taken))
            return f"${len(places)}"
        return "ILIKE" if part[0] == "LIKE" else part[0]

    return Query(_QUERY_PARTS.sub(translate, sql).encode(), tuple(places))


def definitions(script: str, *, by_vault: bool) -> str:
    """With `by_vault`, each table gains the column `vault`, which leads its keys, references and indexes."""
    plain = re.sub(rf"({_QUOTED})|(?:--[^\n]*|\s)+", lambda part: part[1] or " ", script).replace(" WITHOUT ROWID", "")
    typed = re.sub(rf"{_QUOTED}|\b({'|'.join(_TYPES)})\b", lambda part: _TYPES.get(part[1], part[0]), plain)
    return "".join(f"{_for_vaults(statement) if by_vault else statement};\n" for statement in _split(typed, ";"))


def _for_vaults(statement: str) -> str:
    if table := re.fullmatch(r"(CREATE TABLE \w+) ?\((.*)\)", statement):
        parts = [part for column in _split(table[2], ",") for part in _with_keys_apart(column)]
        return f"{table[1]} ({', '.join([*parts, _VAULT_COLUMN])})"
    if added := re.fullmatch(r"(ALTER TABLE \w+) ADD (?:COLUMN )?(.*)", statement):
        return f"{added[1]} ADD {', ADD '.join(_with_keys_apart(added[2]))}"
    return re.sub(r"^(CREATE (?:UNIQUE )?INDEX \w+ ON \w+) ?\(", r"\1 (vault, ", statement)


def _with_keys_apart(column: str) -> list[str]:
    """A key written on a column cannot hold a second one."""
    name, keys = column.partition(" ")[0], []
    if not _KEY_LIST.match(column):
        if reference := _REFERENCE.search(column):
            keys.append(f"FOREIGN KEY ({name}){reference[0].replace('DELETE SET NULL', f'DELETE SET NULL ({name})')}")
            column = column.replace(reference[0], "")
        for key in ("PRIMARY KEY", "UNIQUE"):
            if f" {key}" in column:
                keys.append(f"{key} ({name})")
                column = column.replace(f" {key}", "")
    return [_KEY_LIST.sub(r"\1 (vault, ", part) for part in (column, *keys)]


def _split(sql: str, separator: str) -> Iterator[str]:
    """At each separator outside brackets and quotes."""
    depth = start = 0
    for sign in re.finditer(rf"{_QUOTED}|[(){separator}]|$", sql):
        depth += (sign[0] == "(") - (sign[0] == ")")
        if depth == 0 and sign[0] in (separator, ""):
            if part := sql[start : sign.start()].strip():
                yield part
            start = sign.end()
