"""Pages through captures by id, which stays steady while some of them are being shared."""

from memhold.storage.interface import Tx
from memhold.storage.records import Selection
from memhold.storage.vault import listing


def ids_below(tx: Tx, selection: Selection, below: int | None) -> list[int]:
    """Highest first."""
    where, parameters = listing.condition(selection)
    if below:
        where, parameters = f"{where} AND id < ?", [*parameters, below]
    return tx.column(f"SELECT id FROM memories WHERE {where} ORDER BY id DESC", *parameters)
