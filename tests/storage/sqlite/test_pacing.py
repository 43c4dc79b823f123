"""A large write lets other tenants' calls run."""

from contextlib import closing

import apsw

from memhold import pacing
from memhold.storage.sqlite.connection import SqliteTx


def test_a_statement_over_many_rows_keeps_offering_to_pause():
    offers = []
    with closing(apsw.Connection(":memory:")) as connection:
        tx = SqliteTx(connection)
        tx.execute("CREATE TABLE numbers (n)")
        token = pacing.pause.set(lambda: offers.append(connection.total_changes()))
        try:
            tx.execute_many("INSERT INTO numbers VALUES (?)", [(n,) for n in range(1000)])
        finally:
            pacing.pause.reset(token)
        assert tx.rows("SELECT count(*) FROM numbers") == [(1000,)]
    assert len(set(offers)) > 30
