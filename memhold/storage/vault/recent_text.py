"""The start of each of the newest memories, as a source of words."""

from memhold.storage.interface import Tx
from memhold.storage.records import Selection
from memhold.storage.vault import listing


def newest(tx: Tx, selection: Selection, limit: int, characters: int) -> list[str]:
    where, parameters = listing.condition(selection)
    opening = f"title || ' ' || substr(content, 1, {characters:d})"
    sql = f"SELECT {opening} FROM {listing.by_time(tx, selection, where)} ORDER BY occurred_at DESC, id DESC LIMIT ?"
    return tx.column(sql, *parameters, limit)
