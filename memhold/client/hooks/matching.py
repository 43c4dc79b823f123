"""Asks the server what bears on a prompt.

A long prompt is mostly instructions around a subject, so its most telling sentences are sent beside the whole.
"""

from typing import Any

from memhold.client.hooks.echoes import content_words
from memhold.client.hooks.prose import sentences
from memhold.client.http import Client, Refused
from memhold.client.project import Project
from memhold.text.quoting import shorten

Hit = dict[str, Any]

_QUERIES = 4
_QUERY_CHARS = 600
_HITS = 3


def queries(prompt: str) -> list[str]:
    """The whole, then its questions, then the sentences that say most."""
    said = sorted(sentences(prompt), key=lambda text: ("?" not in text, -len(content_words(text))))
    useful = [text for text in dict.fromkeys([prompt, *said]) if len(content_words(text)) >= 2]
    return [shorten(text, _QUERY_CHARS) for text in useful[:_QUERIES]]


def recall(client: Client, prompt: str, project: Project | None, session: str) -> list[Hit]:
    if not (asked := queries(prompt)):
        return []
    request = {"queries": asked, "namespace": project.namespace if project else None, "session": session or None}
    try:
        hits: list[Hit] = client.request("POST", "/recall", request)["results"]
    except Refused as refusal:
        if refusal.status != 404:
            raise
        # The server is of release 0.1.0.
        hits = client.tool("memory_search", query=asked[0], favour=request["namespace"]).result["results"]
        hits = [
            hit for hit in hits if hit["match"] == "strong" and hit["content_type"] not in ("handoff", "preference")
        ]
    return hits[:_HITS]
