"""How near passages are to a query in meaning: roughly for all, exactly for some, and word by word for a few."""

import numpy as np

from memhold.engine.index.vault_index import Mask, Rows, VaultIndex, sign_words
from memhold.engine.models.calibration import Scale
from memhold.engine.models.model import Embedding
from memhold.engine.models.runner import Floats, unit
from memhold.storage.interface import Tx
from memhold.storage.vault import search

# Unpacked, a word takes 32 times the room. This many stay in the processor's cache.
_WORDS_AT_ONCE = 256
# From this cosine, a passage's word is taken for the query word that the passage is known to hold.
_SAME_WORD = 0.5
# Least-squares lines through the default model's word matches, on conversations, manuals, tickets, code and notes.
_HELD_WORD, _OTHER_WORD = Scale(0.42, 0.55), Scale(0.43, 0.13)


def rough_cosines(index: VaultIndex, vector: Floats) -> Floats:
    """For every row, from the share of signs that agree: 48 bytes a passage for the default model."""
    differing = np.zeros(index.size, np.uint16)
    for plane, word in zip(index.signs, sign_words(vector[None])[0], strict=True):
        differing += np.bitwise_count(plane[: index.size] ^ word)
    cosines = differing.astype(np.float32)
    cosines *= -np.pi / len(vector)
    cosines += np.pi / 2
    cosines *= index.embedded
    return cosines


def cosines(index: VaultIndex, rows: Rows, query: Embedding, centre: Floats) -> tuple[Floats, Floats]:
    """Plain cosines, and those measured from the centre, which leave out what all the memories share."""
    vector, vectors = query.vector, index.vectors[rows].astype(np.float32)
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
    word_vectors = query.word_vectors[chosen]
    matches = np.zeros((len(rows), len(word_vectors)), np.float32)
    ids = index.id[rows].tolist()
    stored = search.word_vectors(tx, ids)
    places = [k for k, embedded in enumerate(index.embedded[rows].tolist()) if embedded and stored[ids[k]]]
    spare_matches = matches.copy()
    if not places:
        return matches, spare_matches
    dimensions = word_vectors.shape[1]
    width = (dimensions + 7) // 8
    blobs = [stored[ids[k]] for k in places]
    packed = np.frombuffer(b"".join(blobs), np.uint8).reshape(-1, width)
    starts = np.cumsum([0, *(len(blob) // width for blob in blobs[:-1])])
    queries = unit(word_vectors)
    products = np.empty((len(packed), len(queries)), np.float32)
    for first in range(0, len(packed), _WORDS_AT_ONCE):
        part = slice(first, first + _WORDS_AT_ONCE)
        products[part] = np.unpackbits(packed[part], axis=1, count=dimensions).astype(np.float32) @ queries.T
    # A bit stands for +1 or -1, and a vector's signs keep about 0.8 of its direction.
    nearness = query.word_scale((2 * products - queries.sum(axis=1)) / (0.8 * dimensions**0.5))
    matches[places] = np.maximum.reduceat(nearness, starts)
    taken = (nearness >= _SAME_WORD) & np.repeat(held[places], np.diff(starts, append=len(packed)), axis=0)
    nearness[taken.any(axis=1)] = 0
    spare_matches[places] = np.maximum.reduceat(nearness, starts)
    return matches, spare_matches


def expected_matches(plain: Floats, held: Mask) -> Floats:
    """Stands in for `word_matches` when a model has no word vectors, as at an endpoint.

    It is what the default model gives on average, by the passage's cosine and whether the passage holds the word.
    """
    return np.where(held, _HELD_WORD(plain)[:, None], _OTHER_WORD(plain)[:, None])
