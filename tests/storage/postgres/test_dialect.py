import pytest

from memhold.storage import copying, schema
from memhold.storage.postgres import dialect


def test_parameters_are_numbered_and_lists_become_arrays():
    query = dialect.query("SELECT '? LIKE IN (?)' WHERE a IN (?,?,?) AND b NOT LIKE ? AND c NOT IN (?) LIMIT ?")
    assert query.sql == b"SELECT '? LIKE IN (?)' WHERE a = ANY ($1) AND b NOT ILIKE $2 AND c <> ALL ($3) LIMIT $4"
    assert query.arguments((1, 2, 3, "b", "c", 9)) == [(1, 2, 3), "b", ("c",), 9]


def test_the_vault_leads_every_key_reference_and_index():
    script = """
        -- It's a comment; (with signs)
        CREATE TABLE notes (
            id INTEGER PRIMARY KEY,
            owner INTEGER NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
            mark BLOB UNIQUE DEFAULT 'TEXT, -- ;)',
            UNIQUE (owner, mark)
        );
        CREATE UNIQUE INDEX notes_by_owner ON notes (owner) WHERE id > 0;
        ALTER TABLE notes ADD COLUMN next INTEGER REFERENCES notes (id) ON DELETE SET NULL;
    """
    table, index, change = dialect.definitions(script, by_vault=True).splitlines()
    assert table.startswith(
        "CREATE TABLE notes (id bigint, PRIMARY KEY (vault, id), owner bigint NOT NULL, "
        "FOREIGN KEY (vault, owner) REFERENCES memories (vault, id) ON DELETE CASCADE, "
        "mark bytea DEFAULT 'TEXT, -- ;)', UNIQUE (vault, mark), UNIQUE (vault, owner, mark), vault text"
    )
    assert index == "CREATE UNIQUE INDEX notes_by_owner ON notes (vault, owner) WHERE id > 0;"
    assert change == (
        "ALTER TABLE notes ADD next bigint, "
        "ADD FOREIGN KEY (vault, next) REFERENCES notes (vault, id) ON DELETE SET NULL (next);"
    )


@pytest.mark.parametrize("kind", schema.VERSIONS)
def test_every_shared_table_can_be_copied_in_the_order_of_its_key(kind):
    tables = copying.shared_tables(kind)
    assert "audit" in [table.name for table in tables]
    assert [table.name for table in tables if not table.key or "vault" in table.columns] == []
