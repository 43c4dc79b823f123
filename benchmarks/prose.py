"""Fills a vault with real documents, far faster than the model could embed them.

The text, its passages and their keywords are real. The vectors are stand-ins of the real size: the model embeds each
common word once, and a passage gets the sum of its words' vectors, the rare ones above all. Passages on one subject
are therefore near each other and near a query, but such a vault says nothing about recall.
"""

import math
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.in_process import Bench
from memhold.clock import DAY
from memhold.engine import analyzer
from memhold.engine.index import indexing
from memhold.engine.models.model import Embedding, Model
from memhold.engine.models.runner import unit
from memhold.memory.core.writer import writing
from memhold.storage.interface import Tx
from memhold.storage.vault import memories, search

CHARACTERS = 60_000
WORDS = 16_000
_HELD_OUT = 20
_WORD = re.compile(r"[a-z]{2,}")
_ASKING = "What|How|Why|When|Which|Who|Where|Can|Could|Do|Does|Is|Are|Should|Would"
_QUESTION = re.compile(rf"\b(?:{_ASKING}) [^.?|]{{25,110}}\?")


class Library:
    """The Markdown and reStructuredText files below a folder, shuffled. One in twenty only supplies questions."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        paths = sorted(path for path in folder.rglob("*") if path.suffix in (".md", ".rst") and path.is_file())
        random.Random(0).shuffle(paths)
        self._asked, self._stored = paths[: len(paths) // _HELD_OUT], paths[len(paths) // _HELD_OUT :]

    def questions(self) -> list[str]:
        texts = (" ".join(_read(path).split()) for path in self._asked)
        found = sorted({question for text in texts for question in _QUESTION.findall(text)})
        random.Random(0).shuffle(found)
        return found

    def memories(self) -> Iterator[dict]:
        """A long file makes several. Each folder at the top is a project."""
        for path in self._stored:
            project = re.sub("[^a-z0-9]+", "-", path.relative_to(self._folder).parts[0].lower())
            text = _read(path)
            for start in range(0, len(text), CHARACTERS):
                if content := text[start : start + CHARACTERS].strip():
                    yield {"namespace": f"projects/{project}", "title": path.stem, "content": content}


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace").replace("\0", "")


class WordVectors:
    """Slow to make: it embeds the commonest words of the library's first thousand memories."""

    def __init__(self, model: Model, library: Library) -> None:
        texts = (memory["content"] for memory in islice(library.memories(), 1000))
        counts = Counter(word for text in texts for word in _WORD.findall(text.lower()))
        words = [word for word, _ in counts.most_common(WORDS) if word not in analyzer.STOP_WORDS]
        self._places = {word: place for place, word in enumerate(words)}
        self._vectors = np.array([found.vector for found in model.embed_many(words)])
        rarity = np.array([math.log(counts.total() / counts[word]) for word in words], np.float32)
        self._weighted = (self._vectors - self._vectors.mean(axis=0)) * rarity[:, None]
        self._noise = np.random.default_rng(0).standard_normal((4096, self._vectors.shape[1]), np.float32) / 20

    def packed(self, text: str) -> tuple[bytes, bytes]:
        places = [self._places[word] for word in _WORD.findall(text.lower()) if word in self._places]
        vector = unit(self._weighted[places].sum(axis=0) + self._noise[len(text) % len(self._noise)])
        return Embedding(vector, [], self._vectors[places]).packed()


def fill(bench: Bench, name: str, library: Library, vectors: Callable[[], WordVectors], passages: int) -> None:
    """Up to the first memory that reaches this many passages. A vault that has them already is left alone."""
    principal = bench.tenant(name)
    with bench.services.vault(principal).read() as tx:
        stored, total = (tx.value(f"SELECT count(*) FROM {table}") for table in ("memories", "passages"))
    documents = islice(enumerate(library.memories()), stored, None)
    while total < passages:
        with writing(bench.services, principal) as writer:
            batch = []
            for number, fields in islice(documents, 100):
                memory = writer.draft(**fields, occurred_at=writer.now - number % 1000 * DAY)
                batch.append((memory, indexing.passages_of(memory)))
                if (total := total + len(batch[-1][1])) >= passages:
                    break
            if not batch:
                raise SystemExit(f"The documents make only {total:,} passages. About 190 MB of text make a million.")
            _store(writer.tx, bench.services.search.embedder.label, batch, vectors())


def _store(tx: Tx, label: str, batch: Sequence[tuple], vectors: WordVectors) -> None:
    memories.insert_many(tx, [memory for memory, _ in batch])
    listed = [(memory, passage) for memory, passages in batch for passage in passages]
    search.add(tx, [(memory.id, passage) for memory, passage in listed])
    ids = range(search.position(tx).passage - len(listed) + 1, search.position(tx).passage + 1)
    packed = (vectors.packed(indexing.text_for_model(memory, p.start, p.stop)) for memory, p in listed)
    search.set_vectors(tx, label, [(number, *both) for number, both in zip(ids, packed, strict=True)])
