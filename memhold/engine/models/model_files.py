"""Finds, checks and opens the files of the embedding model and the reranker."""

import hashlib
import json
import logging
import re
import threading
from pathlib import Path
from typing import Any

import numpy as np

from memhold.engine.models.options import DEFAULT_OPTIONS, ModelOptions
from memhold.engine.models.runner import Runner
from memhold.errors import Unavailable

log = logging.getLogger(__name__)

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_WEIGHTS = "onnx/model_quantized.onnx"
# Part of every stored vector's label: raising it makes each vault embed itself again.
_FORMAT = 1
_FOLDER_FILES = (
    "model.onnx",
    "onnx/model.onnx",
    "model_optimized.onnx",
    "model_quantized.onnx",
    "onnx/model_quantized.onnx",
)
_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_FOLDER_FAULT = "the folder in MEMHOLD_MODEL is damaged or incomplete (see the server's log)"
_DOWNLOAD_FAULT = "it is missing from MEMHOLD_MODEL_DIR or damaged, and could not be downloaded (see the server's log)"
_registering = threading.Lock()


def label_of(name: str, options: ModelOptions = DEFAULT_OPTIONS) -> str:
    """What stored vectors record. A folder is known by its weights, and an endpoint by its model's name.

    So moving either one keeps the vectors valid.
    """
    if options.endpoint:
        label = f"endpoint:{name.lower()}"
    elif weights := _weights_in(Path(name).expanduser()):
        label = f"sha256:{_hash_of(weights)[:16]}"
    else:
        label = name.lower()
    if (prefix := options.prefixes(name)[1]) != DEFAULT_OPTIONS.prefixes(name)[1]:
        label += f":{hashlib.sha256(prefix.encode()).hexdigest()[:8]}"
    return f"{_FORMAT}:{label}"


def _weights_in(folder: Path) -> Path | None:
    return next((folder / name for name in _FOLDER_FILES if (folder / name).is_file()), None)


def open_model(name: str, cache: Path) -> Runner:
    """Slow, and it downloads what is missing or damaged."""
    from fastembed import TextEmbedding

    # One thread a call: searches and the embedding worker already run side by side.
    options: dict[str, Any] = {"cache_dir": str(cache), "threads": 1, "cuda": False}
    folder = Path(name).expanduser()
    if weights := _weights_in(folder):
        pooling = _json_in(folder / "1_Pooling/config.json")
        name = f"folder/{hashlib.sha256(f'{weights}{pooling}'.encode()).hexdigest()[:16]}"
        dimensions = _json_in(folder / "config.json").get("hidden_size", 384)
        _register(name, str(weights.relative_to(folder)), dimensions, bool(pooling.get("pooling_mode_cls_token")))
        options["specific_model_path"] = str(folder)
    elif name.lower() == DEFAULT_MODEL.lower():
        _register(DEFAULT_MODEL, _DEFAULT_WEIGHTS, 384, first_token=False)
        _discard_damaged(_download_of(DEFAULT_MODEL, cache))
    elif entry := _entry(name):
        _discard_damaged(_download_of(entry["sources"].get("hf") or name, cache))
    else:
        raise Unavailable("MEMHOLD_MODEL is neither a model that fastembed lists nor a folder with a model.onnx")
    try:
        return Runner(TextEmbedding(name, **options))
    except Exception as error:
        log.warning("fastembed could not open the model: %s", error)
        raise Unavailable(_FOLDER_FAULT if weights else _DOWNLOAD_FAULT) from error


def open_reranker(name: str, cache: Path) -> Any:
    """A `TextCrossEncoder` of fastembed. Slow, and it downloads what is missing or damaged."""
    from fastembed.common.model_description import ModelSource
    from fastembed.rerank.cross_encoder import TextCrossEncoder

    options: dict[str, Any] = {"cache_dir": str(cache), "threads": 1, "cuda": False}
    folder = Path(name).expanduser()
    with _registering:
        listed = {entry["model"].lower(): entry for entry in TextCrossEncoder.list_supported_models()}
        if weights := _weights_in(folder):
            name = f"folder/{hashlib.sha256(str(weights).encode()).hexdigest()[:16]}"
            if name not in listed:
                TextCrossEncoder.add_custom_model(name, ModelSource(hf=name), str(weights.relative_to(folder)))
            options["specific_model_path"] = str(folder)
        elif name.lower() not in listed:
            raise Unavailable("MEMHOLD_RERANKER is neither one that fastembed lists nor a folder with a model.onnx")
    if not weights:
        _discard_damaged(_download_of(listed[name.lower()]["sources"].get("hf") or name, cache))
    encoder = TextCrossEncoder(name, **options)
    fitting, unrelated = encoder.rerank("When does the train leave?", ["The train leaves at seven.", "I like basil."])
    if np.ndim(fitting) or not fitting > unrelated:
        raise Unavailable("it gives meaningless scores, so it is damaged or no cross-encoder")
    return encoder


def _download_of(repository: str, cache: Path) -> Path:
    return cache / f"models--{repository.replace('/', '--')}"


def _discard_damaged(download: Path) -> None:
    """Weights with flipped bytes load without complaint and give nonsense, so each download is checked at each start.

    The hub's cache names a file by its hash: SHA-256 for large files, and git's for the rest.
    """
    for blob in download.glob("blobs/*"):
        if _HASH.fullmatch(blob.name) and _hash_of(blob, as_git=len(blob.name) == 40) != blob.name:
            log.warning("a file of a model is damaged, and is downloaded again: %s", blob)
            try:
                blob.unlink(missing_ok=True)
            except OSError:
                raise Unavailable("one of its files is damaged, and MEMHOLD_MODEL_DIR is read-only") from None


def _hash_of(path: Path, *, as_git: bool = False) -> str:
    start = hashlib.sha1(b"blob %d\0" % path.stat().st_size, usedforsecurity=False) if as_git else hashlib.sha256()
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: start).hexdigest()


def _json_in(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_text(encoding="utf-8"))) if path.is_file() else {}


def _entry(name: str) -> dict[str, Any] | None:
    from fastembed import TextEmbedding

    return next(
        (entry for entry in TextEmbedding.list_supported_models() if entry["model"].lower() == name.lower()), None
    )


def _register(name: str, file: str, dimensions: int, first_token: bool) -> None:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    with _registering:
        if not _entry(name):
            pooling = PoolingType.CLS if first_token else PoolingType.MEAN
            TextEmbedding.add_custom_model(name, pooling, True, ModelSource(hf=name), dimensions, file)
