"""Runs a fastembed model, for a text's vector and, where the model has them, its tokens' vectors."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Pooling = Callable[[Floats], Floats]

_MAX_TOKENS = 256
_SAMPLE = "The train to the coast leaves at seven."
_POOLINGS: tuple[Pooling, ...] = (lambda tokens: tokens.mean(axis=0), lambda tokens: tokens[0])


def unit(vectors: NDArray[Any]) -> Floats:
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


class Runner:
    """Takes a `fastembed.TextEmbedding`.

    fastembed returns either the tokens' vectors or the text's, and running the model twice would double the cost of a
    search. So the tokens are pooled here, in the way that reproduces fastembed's own vector.
    """

    def __init__(self, embedding: Any) -> None:
        self._embedding = embedding
        self.tokenizer = embedding.model.tokenizer
        self._pooling = self._find_pooling()
        if self._pooling:
            self.tokenizer.enable_truncation(_MAX_TOKENS)

    @property
    def has_tokens(self) -> bool:
        """False for a static model, and for one that pools inside its graph or embeds queries in a way of its own."""
        return self._pooling is not None

    def run(self, text: str, *, query: bool) -> tuple[Floats, Floats | None]:
        if self._pooling is None:
            return self._text_vector(text, query=query), None
        tokens = self._token_vectors(text)
        return self._pooling(tokens), tokens

    def _text_vector(self, text: str, *, query: bool) -> Floats:
        embed = self._embedding.query_embed if query else self._embedding.passage_embed
        vector: Floats = next(iter(embed([text])))
        return vector

    def _token_vectors(self, text: str) -> Floats:
        tokens: Floats = self._embedding.model.onnx_embed([text]).model_output[0]
        return tokens

    def _find_pooling(self) -> Pooling | None:
        if not hasattr(self._embedding.model, "onnx_embed"):
            return None
        wanted, as_query = (unit(self._text_vector(_SAMPLE, query=query)) for query in (False, True))
        if not np.allclose(wanted, as_query, atol=1e-3):
            return None
        tokens = self._token_vectors(_SAMPLE)
        if tokens.shape[1:] != wanted.shape:
            return None
        return next((pool for pool in _POOLINGS if np.allclose(unit(pool(tokens)), wanted, atol=1e-3)), None)
