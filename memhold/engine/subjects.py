"""Finds the memories that are on the subject of some texts, if any are. `ranking/nearness.py` is the judge."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from memhold.engine.index.memory_table import Mask
from memhold.engine.index.readable import ReadableIndex
from memhold.engine.models.model import Model
from memhold.engine.ranking.nearness import Comparison, Near, Scale, subject_terms
from memhold.engine.ranking.query import Query
from memhold.engine.search_engine import SearchEngine
from memhold.errors import Unavailable
from memhold.storage.interface import Tx
from memhold.storage.vault.namespaces import is_one_end_user

# Marks the memories to compare, by their slots in the index.
Candidates = Callable[[Tx, ReadableIndex], Mask]

# A text's subject shows in its opening, and the model's time grows with the length.
_CHARACTERS = 600
# So many passages that were saved a moment ago are embedded on the spot. More are compared by keywords.
_EMBEDDED_NOW = 24


def near(
    engine: SearchEngine,
    tenant_id: str,
    namespaces: Sequence[str],
    candidates: Candidates,
    texts: Sequence[str],
    scale: Scale,
    *,
    needs_shared_word: bool = False,
) -> list[Near]:
    """Nearest first. Call it outside any transaction. It never waits for the model to load.

    With `needs_shared_word`, it gives up before running the model unless a candidate has a word of one of the texts.
    """
    terms = {text[:_CHARACTERS]: subject_terms(text[:_CHARACTERS], scale) for text in texts}
    if not (texts := [text for text in terms if terms[text]]):
        return []
    end_user = namespaces[0] if is_one_end_user(namespaces) else None
    with engine.reading(tenant_id, end_user) as (tx, index):
        first_seen = ReadableIndex.of(index, namespaces)
        allowed = candidates(tx, first_seen)
        if not allowed.any():
            return []
        postings = index.postings(tx, {term for text in texts for term in terms[text]})
        if needs_shared_word and not any(allowed.take(index.owner.take(rows)).any() for rows, _ in postings.values()):
            return []
        lacking = first_seen.unembedded
        waiting = index.id[lacking[allowed[index.owner[lacking]]][: _EMBEDDED_NOW + 1]].tolist()

    model = engine.embedder.model
    if model and 0 < len(waiting) <= _EMBEDDED_NOW:
        with suppress(Unavailable):  # on a full disk they are compared by keywords
            engine.embedder.embed(model, tenant_id, waiting)
    embeddings = engine.embedder.embed_queries(model, [t for t in texts if _understands(model, t)]) if model else {}

    with engine.reading(tenant_id, end_user) as (tx, index):
        readable = ReadableIndex.of(index, namespaces)
        if readable is not first_seen:  # the vault changed between the reads
            allowed = candidates(tx, readable)
        comparisons = [Comparison(tx, readable, allowed, text, embeddings.get(text), scale) for text in texts]
        found = [each for comparison in comparisons for each in comparison.near()]
    best: dict[int, Near] = {}
    for each in sorted(found, key=lambda each: (-each.score, -each.memory_id)):
        best.setdefault(each.memory_id, each)
    return list(best.values())


def _understands(model: Model, text: str) -> bool:
    return model.multilingual or Query(text, None, text).latin_share > 0.5
