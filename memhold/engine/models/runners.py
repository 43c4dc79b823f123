"""Two ways to run a model. Each gives a text's vector and, if the model exposes them, its tokens' vectors."""

import os
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_MAX_TOKENS = 256
_EXPOSE_TOKENS = ("CustomTextEmbedding", "OnnxTextEmbedding", "PooledEmbedding", "PooledNormalizedEmbedding")


class Runner(Protocol):
    tokenizer: Any

    def run(self, text: str, *, query: bool) -> tuple[Floats, Floats | None]: ...


class ThroughFastembed:
    def __init__(self, model: Any) -> None:
        self._model = model
        self.tokenizer = model.tokenizer
        # Not static models, nor those that pool inside the graph or treat queries in a way of their own.
        self._has_tokens = type(model).__name__ in _EXPOSE_TOKENS and model.onnx_embed(["test"]).model_output.ndim == 3
        if self._has_tokens:
            self.tokenizer.enable_truncation(_MAX_TOKENS)

    def run(self, text: str, *, query: bool) -> tuple[Floats, Floats | None]:
        if not self._has_tokens:
            return next(iter((self._model.query_embed if query else self._model.passage_embed)([text]))), None
        output = self._model.onnx_embed([text])
        return next(iter(self._model._post_process_onnx_output(output))), output.model_output[0]


class Direct:
    """The default model, once fastembed has fetched it. The vectors are the same, and the start a fifth shorter."""

    def __init__(self, weights: Path, tokenizer: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        self.tokenizer: Any = Tokenizer.from_file(str(tokenizer))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(_MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every length of text
        self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])

    def run(self, text: str, *, query: bool) -> tuple[Floats, Floats | None]:
        ids = np.array([self.tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, inputs)[0][0]
        return tokens.mean(axis=0), tokens
