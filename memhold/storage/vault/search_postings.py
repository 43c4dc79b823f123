"""Which passages hold a term. This is the only search query that differs between the back ends."""

import json
from collections.abc import Collection

from memhold.storage.interface import Tx


def postings(tx: Tx, terms: Collection[str]) -> dict[str, str]:
    """For each term that occurs, the ids of its passages, once for each occurrence, separated by commas.

    They come as text because a Python object for each posting would cost more than the rest of a search.
    """
    if tx.dialect == "sqlite":
        sql = (
            "SELECT t.value, (SELECT group_concat(doc) FROM passage_postings WHERE term = t.value) FROM json_each(?) t"
        )
        rows = tx.rows(sql, json.dumps(list(terms), ensure_ascii=False))
    else:
        sql = (
            "SELECT term, string_agg(id::text, ',') FROM passages, unnest(string_to_array(terms, ' ')) AS term "
            "WHERE string_to_array(terms, ' ') && string_to_array(?, ' ') AND term = ANY (string_to_array(?, ' ')) "
            "GROUP BY term"
        )
        rows = tx.rows(sql, " ".join(terms), " ".join(terms))
    return {term: ids for term, ids in rows if ids}
