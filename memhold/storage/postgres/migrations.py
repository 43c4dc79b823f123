"""Brings a database up to the current schema, and puts every vault table behind row-level security."""

import logging
import time
from contextlib import suppress

import psycopg

from memhold.errors import CannotStart
from memhold.storage import schema
from memhold.storage.postgres import dialect
from memhold.storage.postgres.connection import Connection, options

log = logging.getLogger(__name__)

ROLE = "memhold_queries"
OLDEST_VERSION = 15
START_SECONDS = 20.0
_SCHEMAS = "memhold, memhold_accounts, memhold_vault"
# As a subquery, the setting is read once for a statement, and the plan does not depend on the tenant.
_POLICY = "vault = (SELECT current_setting('memhold.vault', true))"
_BYPASSES = "SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname ="
_PASSING = ("starting up", "shutting down", "not yet accepting", "recovery mode", "too many clients")


def connect(url: str, timeout: float = START_SECONDS) -> Connection:
    """A connection outside the pool. It waits for a database that is still coming up, but not for one that refuses."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            connection = Connection.connect(**options(url))
            connection.configure()
            break
        except psycopg.Error as error:
            said = " ".join(str(error).split())
            refused = "FATAL" in said and not any(words in said for words in _PASSING)
            if refused or time.monotonic() > deadline or not isinstance(error, psycopg.OperationalError):
                raise CannotStart(f"MEMHOLD_DATABASE_URL: {said}") from None
            time.sleep(0.5)
    connection.answer_timeout = 24 * 3600
    return connection


def prepare(connection: Connection) -> str:
    """Nodes that start together take turns, and all but the first find nothing to do. Returns the role for queries."""
    if connection.info.server_version < OLDEST_VERSION * 10000:
        raise CannotStart(f"MEMHOLD_DATABASE_URL: memhold needs PostgreSQL {OLDEST_VERSION} or later.")
    if connection.info.parameter_status("server_encoding") != "UTF8":
        raise CannotStart(
            "MEMHOLD_DATABASE_URL: the database's encoding must be UTF8. Create it with `createdb -E UTF8`."
        )
    try:
        with connection.transaction():
            connection.run_script("SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = 0")
            connection.run_script("SELECT pg_advisory_xact_lock(hashtextextended('memhold migration', 0))")
            if (found := versions(connection)) != schema.VERSIONS:
                _migrate(connection, found)
            _check_walls(connection)
            _offer_embeddings(connection)
            if (role := role_for(connection)) == ROLE:
                _set_up_role(connection)
            return role
    except psycopg.Error as error:
        hint = " Connect as the database's owner." if isinstance(error, psycopg.errors.InsufficientPrivilege) else ""
        said = error.diag.message_primary or error
        raise CannotStart(f"MEMHOLD_DATABASE_URL: the tables could not be set up: {said}.{hint}") from error


def formats() -> str:
    return ",".join(map(str, schema.VERSIONS.values()))


def versions(connection: Connection) -> dict[schema.Kind, int]:
    """0 for a database that is not memhold's yet."""
    found = dict.fromkeys(schema.VERSIONS, 0)
    if _column(connection, "SELECT 1 FROM pg_tables WHERE schemaname = 'memhold' AND tablename = 'installation'"):
        [stored] = _column(connection, "SELECT formats FROM memhold.installation")
        found = dict(zip(found, map(int, stored.split(",")), strict=True))
    for kind, latest in schema.VERSIONS.items():
        if found[kind] > latest:
            raise CannotStart(
                f"The {kind} tables have format {found[kind]}, from a newer memhold; this one reads up to {latest}. "
                "Upgrade memhold. Nothing was changed."
            )
    return found


def role_for(connection: Connection) -> str:
    """The user that logs in, unless it can bypass row-level security."""
    return (
        ROLE if _column(connection, f"{_BYPASSES} current_user")[0] else _column(connection, "SELECT current_user")[0]
    )


def vault_tables(connection: Connection, condition: str = "true") -> list[str]:
    """In the order they were made, so a table comes after those that it refers to."""
    sql = "SELECT relname FROM pg_class WHERE relnamespace = 'memhold_vault'::regnamespace AND relkind = 'r'"
    return _column(connection, f"{sql} AND {condition} ORDER BY oid")


def _migrate(connection: Connection, found: dict[schema.Kind, int]) -> None:
    connection.run_script(schema.postgres_script("shared"))
    connection.run_script("DROP VIEW IF EXISTS memhold.embeddings")
    # A script that changes rows must see those of every tenant. Other transactions never see the tables unforced.
    for table in vault_tables(connection):
        connection.run_script(f"ALTER TABLE memhold_vault.{table} NO FORCE ROW LEVEL SECURITY")
    for kind, latest in schema.VERSIONS.items():
        connection.run_script(f"SET LOCAL search_path = memhold_{kind}")
        for version in range(found[kind] + 1, latest + 1):
            for name, script in schema.scripts(kind, version, "postgres"):
                own = name.endswith(".postgres.sql")
                connection.run_script(script if own else dialect.definitions(script, by_vault=kind == "vault"))
    connection.run_script(f"DELETE FROM memhold.installation; INSERT INTO memhold.installation VALUES ('{formats()}')")
    for table in vault_tables(connection):
        connection.run_script(
            f"DROP POLICY IF EXISTS own_vault ON memhold_vault.{table}; "
            f"CREATE POLICY own_vault ON memhold_vault.{table} USING ({_POLICY}); "
            # Claiming a single value makes the planner plan for the largest tenant, not for the average one.
            f"ALTER TABLE memhold_vault.{table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY, "
            "ALTER vault SET (n_distinct = 1)",
        )
    log.info("The database's tables are now at format %s.", formats())


def _check_walls(connection: Connection) -> None:
    if bare := vault_tables(connection, "NOT (relrowsecurity AND relforcerowsecurity)"):
        raise CannotStart(
            f"Row-level security is off for memhold_vault.{bare[0]}, so tenants would share its rows. "
            f"Run: ALTER TABLE memhold_vault.{bare[0]} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"
        )


def _offer_embeddings(connection: Connection) -> None:
    """No call depends on the view, so a database may lack pgvector, or this user the right to install it."""
    absent = "SELECT 1 FROM pg_available_extensions WHERE name = 'vector' AND to_regclass('memhold.embeddings') IS NULL"
    if _column(connection, absent):
        with suppress(psycopg.errors.InsufficientPrivilege), connection.transaction():
            connection.run_script("SET LOCAL search_path TO DEFAULT; CREATE EXTENSION IF NOT EXISTS vector")
            [place] = _column(
                connection, "SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector'"
            )
            connection.run_script(f"SET LOCAL search_path = {place}; {schema.postgres_script('embeddings')}")


def _set_up_role(connection: Connection) -> None:
    if not _column(connection, f"{_BYPASSES} '{ROLE}'"):
        # Roles belong to the whole server, where a node of another database may be making it too.
        with suppress(psycopg.errors.UniqueViolation, psycopg.errors.DuplicateObject), connection.transaction():
            connection.run_script(f"CREATE ROLE {ROLE} NOLOGIN")
    if _column(connection, f"{_BYPASSES} '{ROLE}'")[0]:
        raise CannotStart(
            f"The role {ROLE} can bypass row-level security. Run: ALTER ROLE {ROLE} NOSUPERUSER NOBYPASSRLS"
        )
    if not _column(connection, "SELECT rolsuper FROM pg_roles WHERE rolname = current_user")[0]:
        connection.run_script(f"GRANT {ROLE} TO current_user")
    connection.run_script(
        f"GRANT USAGE ON SCHEMA {_SCHEMAS} TO {ROLE}; "
        f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {_SCHEMAS} TO {ROLE}",
    )


def _column(connection: Connection, sql: str) -> list[str]:
    return [row[0] for row in connection.rows_of(connection.run_script(sql))]
