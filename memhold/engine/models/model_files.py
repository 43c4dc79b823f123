"""Finds, checks and opens the embedding model's files."""

import hashlib
import json
import logging
import re
import threading
from pathlib import Path
from typing import Any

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


def label_of(name: str) -> str:
    """What stored vectors record. A folder is known by its weights, so moving it keeps them valid."""
    weights = _weights_in(Path(name).expanduser())
    if weights is None:
        return f"{_FORMAT}:{name.lower()}"
    return f"{_FORMAT}:sha256:{_hash_of(weights)[:16]}"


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


def _download_of(repository: str, cache: Path) -> Path:
    return cache / f"models--{repository.replace('/', '--')}"


def _discard_damaged(download: Path) -> None:
    """Weights with flipped bytes load without complaint and give nonsense, so each download is checked at each start.

    The hub's cache names a file by its hash: SHA-256 for large files, and git's for the rest.
    """
    for blob in download.glob("blobs/*"):
        if _HASH.fullmatch(blob.name) and _hash_of(blob, as_git=len(blob.name) == 40) != blob.name:
            log.warning("a file of the embedding model is damaged, and is downloaded again: %s", blob)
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
