"""Which passages hold a term. These are the only search queries that differ between the back ends."""

import json
from collections.abc import Collection

from memhold.storage.interface import Tx, placeholders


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
            "SELECT term, rtrim(string_agg(repeat(passage_id || ',', occurrences), ''), ',') FROM passage_postings "
            f"WHERE term IN ({placeholders(terms)}) GROUP BY term"
        )
        rows = tx.rows(sql, *terms)
    return {term: ids for term, ids in rows if ids}


def holding_phrase(tx: Tx, phrases: Collection[str]) -> str | None:
    """The ids of the passages that hold one of these runs of terms, as in `postings`. None if the index cannot tell."""
    if tx.dialect != "sqlite":
        return None
    either = " OR ".join(f'"{phrase}"' for phrase in phrases)  # a term holds no quotation mark
    return str(tx.value("SELECT group_concat(rowid) FROM passage_index WHERE passage_index MATCH ?", either) or "")
