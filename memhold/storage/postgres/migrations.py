"""Brings a database up to the current schema, and puts every vault table behind row-level security."""

import hashlib
import logging
import time
from contextlib import suppress

import psycopg
from psycopg.sql import Identifier, quote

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
_TRANSIENT = ("starting up", "shutting down", "not yet accepting", "recovery mode", "too many clients")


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
            refused = "FATAL" in said and not any(words in said for words in _TRANSIENT)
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
            _check_row_security(connection)
            _create_embeddings_view(connection)
            if (role := role_for(connection)) != _current_user(connection):
                _set_up_role(connection, role)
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
    """The role that queries run as: the user that logs in, unless that can bypass row-level security.

    Roles belong to the whole server. A user who cannot already assume ROLE gets one of their own, because another
    database's owner may have made ROLE, and joining it would open that database too.
    """
    if not _bypasses(connection, user := _current_user(connection)):
        return user
    if _can_assume(connection, ROLE) or _column(connection, "SELECT current_setting('is_superuser')") == ["on"]:
        return ROLE
    return f"{ROLE}_{hashlib.sha256(user.encode()).hexdigest()[:12]}"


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


def _check_row_security(connection: Connection) -> None:
    if bare := vault_tables(connection, "NOT (relrowsecurity AND relforcerowsecurity)"):
        raise CannotStart(
            f"Row-level security is off for memhold_vault.{bare[0]}, so tenants would share its rows. "
            f"Run: ALTER TABLE memhold_vault.{bare[0]} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"
        )


def _create_embeddings_view(connection: Connection) -> None:
    """No call depends on the view, so the server starts without it, however a service refuses pgvector."""
    absent = "SELECT 1 FROM pg_available_extensions WHERE name = 'vector' AND to_regclass('memhold.embeddings') IS NULL"
    if not _column(connection, absent):
        return
    try:
        with connection.transaction():
            connection.run_script("SET LOCAL search_path TO DEFAULT; CREATE EXTENSION IF NOT EXISTS vector")
            [place] = _column(
                connection, "SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector'"
            )
            connection.run_script(f"SET LOCAL search_path = {place}; {schema.postgres_script('embeddings')}")
    except psycopg.DatabaseError as error:
        if connection.broken:
            raise
        log.info("The optional view memhold.embeddings was not made: %s", error.diag.message_primary)


def _set_up_role(connection: Connection, role: str) -> None:
    if not _column(connection, f"SELECT 1 FROM pg_roles WHERE rolname = {quote(role)}"):
        # Roles belong to the whole server, where a node of another database may be making it too.
        with suppress(psycopg.errors.UniqueViolation, psycopg.errors.DuplicateObject), connection.transaction():
            connection.run_script(f"CREATE ROLE {role} NOLOGIN")
    if _bypasses(connection, role):
        raise CannotStart(
            f"The role {role} can bypass row-level security. Run: ALTER ROLE {role} NOSUPERUSER NOBYPASSRLS"
        )
    if not _can_assume(connection, role):
        # By name: older Supabase images crash on the keyword CURRENT_USER here (supabase/supautils#207).
        connection.run_script(f"GRANT {role} TO {Identifier(_current_user(connection)).as_string(connection)}")
    connection.run_script(
        f"GRANT USAGE ON SCHEMA {_SCHEMAS} TO {role}; "
        f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {_SCHEMAS} TO {role}",
    )


def _current_user(connection: Connection) -> str:
    return _column(connection, "SELECT current_user")[0]


def _bypasses(connection: Connection, role: str) -> bool:
    sql = f"SELECT 1 FROM pg_roles WHERE rolname = {quote(role)} AND (rolsuper OR rolbypassrls)"
    return bool(_column(connection, sql))


def _can_assume(connection: Connection, role: str) -> bool:
    # From PostgreSQL 16, a role's creator is a member of it without the right to SET ROLE.
    right = "SET" if connection.info.server_version >= 160000 else "MEMBER"
    sql = f"SELECT 1 FROM pg_roles WHERE rolname = {quote(role)} AND pg_has_role(oid, '{right}')"
    return bool(_column(connection, sql))


def _column(connection: Connection, sql: str) -> list[str]:
    return [row[0] for row in connection.run_script(sql)]
