"""Finds the memories that strongly match a prompt.

A prompt is mostly instructions around a subject, and as one query it matches little. So its sentences are searched
one by one, at the same time.
"""

import threading
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

from memhold.client.hooks.echoes import content_words
from memhold.client.hooks.prose import sentences
from memhold.errors import MemholdError
from memhold.text.quoting import shorten

Hit = dict[str, Any]

_QUERIES = 3
_QUERY_CHARS = 600


def queries(prompt: str) -> list[str]:
    """Questions first, then the sentences that say most. A prompt that is largely a paste is also searched whole."""
    said = sorted(sentences(prompt), key=lambda text: ("?" not in text, -len(content_words(text))))
    whole = [prompt] if sum(map(len, said)) < 0.7 * len(prompt) else []
    useful = [text for text in dict.fromkeys([*whole, *said]) if len(content_words(text)) >= 2]
    return [shorten(text, _QUERY_CHARS) for text in useful[:_QUERIES]]


def strong_matches(prompt: str, search: Callable[[str], list[Hit]]) -> list[Hit]:
    """The best of each query first. Raises only if every search fails."""
    found: dict[str, list[Hit]] = {}
    failures: list[MemholdError] = []

    def run(query: str) -> None:
        try:
            found[query] = [hit for hit in search(query) if hit.get("on_topic", hit["match"] == "strong")]
        except MemholdError as failure:
            failures.append(failure)

    asked = queries(prompt)
    threads = [threading.Thread(target=run, args=[query], daemon=True) for query in asked]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if failures and not found:
        raise failures[0]
    ranks = zip_longest(*(found.get(query, ()) for query in asked))
    return list({hit["id"]: hit for rank in ranks for hit in rank if hit}.values())
