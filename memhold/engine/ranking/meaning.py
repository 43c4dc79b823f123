"""How near passages are to a query in meaning: roughly for all, exactly for some, and word by word for a few."""

import numpy as np

from memhold.engine.index.memory_table import Mask, Rows
from memhold.engine.index.vault_index import VaultIndex
from memhold.engine.models.calibration import Scale
from memhold.engine.models.model import Embedding
from memhold.engine.models.runner import Floats
from memhold.storage.interface import Tx

# Unpacked, a word takes 32 times the room. This many stay in the processor's cache.
_WORDS_AT_ONCE = 256
# The eight signs that each value of a byte stands for.
_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32) * 2 - 1
# From this cosine, a passage's word is taken for the query word that the passage is known to hold.
_SAME_WORD = 0.5
# Least-squares lines through the default model's word matches, on conversations, manuals, tickets, code and notes.
_HELD_WORD, _OTHER_WORD = Scale(0.42, 0.55), Scale(0.43, 0.13)


def rough_cosines(index: VaultIndex, vector: Floats) -> Floats:
    """For every row, from the share of signs that agree: 48 bytes a passage for the default model."""
    assert index.vectors
    cosines = np.multiply(index.vectors.differing_signs(vector), -np.pi / len(vector), dtype=np.float32)
    cosines += np.pi / 2
    if not index.embedded.all():
        cosines *= index.embedded
    return cosines


def cosines(tx: Tx, index: VaultIndex, rows: Rows, query: Embedding, centre: Floats) -> tuple[Floats, Floats]:
    """Plain cosines, and those measured from the centre, which leave out what all the memories share."""
    vector, vectors = query.vector, index.vectors_of(tx, rows)
    lengths = np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1)
    plain, to_centre = vectors @ vector / lengths, vectors @ centre / lengths
    centre_squared, query_to_centre = centre @ centre, vector @ centre
    spans = (1 - 2 * to_centre + centre_squared) * (1 - 2 * query_to_centre + centre_squared)
    centred = (plain - to_centre - query_to_centre + centre_squared) / np.sqrt(np.maximum(spans, 1e-4))
    return query.scale(plain), centred * index.embedded[rows] * query.scale.gain


def word_matches(
    tx: Tx, index: VaultIndex, rows: Rows, query: Embedding, chosen: Rows, held: Mask
) -> tuple[Floats, Floats]:
    """For each row and chosen query word, the cosine of the passage's nearest word, and that of its nearest spare word.

    `held` says which query words each row holds, and a passage's other words are spare. A word's vector takes on its
    neighbours' meaning, so in "staging password" the second word is near any "staging", but near no spare word.
    """
    assert index.vectors
    queries, stored = query.word_vectors[chosen], index.vectors.words(tx, index.id.take(rows))
    matches, spare_matches = np.zeros((2, len(rows), len(queries)), np.float32)
    dimensions = queries.shape[1]
    width = (dimensions + 7) // 8
    counts = np.fromiter(map(len, stored), np.intp, len(stored)) // width
    if not len(places := counts.nonzero()[0]):
        return matches, spare_matches
    packed = np.frombuffer(b"".join(stored), np.uint8).reshape(-1, width)
    # A bit stands for +1 or -1, and a vector's signs keep about 0.8 of its direction.
    columns = np.zeros((8 * width, len(queries)), np.float32)
    columns[:dimensions] = queries.T / (0.8 * dimensions**0.5)
    products = np.empty((len(packed), len(queries)), np.float32)
    for first in range(0, len(packed), _WORDS_AT_ONCE):
        part = slice(first, first + _WORDS_AT_ONCE)
        np.matmul(_SIGNS.take(packed[part], axis=0).reshape(-1, len(columns)), columns, out=products[part])
    # With a row for each query word, the long axis is the contiguous one, which numpy is far quicker along.
    nearness, starts = query.word_scale(products.T.copy()), (counts.cumsum() - counts).take(places)
    matches[places] = np.maximum.reduceat(nearness, starts, axis=1).T
    nearness *= ~((nearness >= _SAME_WORD) & held.T.repeat(counts, axis=1)).any(axis=0)
    spare_matches[places] = np.maximum.reduceat(nearness, starts, axis=1).T
    return matches, spare_matches


def excesses(query: Embedding | None) -> tuple[float, float]:
    """How far the model overrates a passage's cosine, and its word matches. See `calibration`."""
    if query is None:
        return 0, 0
    return query.scale.excess, query.word_scale.excess if query.words else _OTHER_WORD.gain * query.scale.excess


def expected_matches(plain: Floats, held: Mask) -> Floats:
    """Stands in for `word_matches` when a model has no word vectors, as at an endpoint.

    It is what the default model gives on average, by the passage's cosine and whether the passage holds the word.
    """
    return np.where(held, _HELD_WORD(plain)[:, None], _OTHER_WORD(plain)[:, None])
