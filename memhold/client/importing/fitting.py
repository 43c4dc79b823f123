"""Fits a foreign item to a memory's limits. Labels are shortened, with a notice; the text itself never is."""

import re
import unicodedata
from collections.abc import Iterator

from memhold.client.importing.entries import EMPTY, Entry, Failed, Item, Notice, Skipped

MAX_CONTENT_BYTES = 256 * 1024
MAX_TITLE = 300
MAX_TAGS = 32
MAX_TAG = 64
MAX_LABEL = 200

_TYPES = {
    "decision": "decision decisions adr",
    "preference": "preference preferences user feedback",
    "antipattern": "antipattern antipatterns pitfall gotcha",
    "observation": "observation observations fact",
    "research": "research reference",
    "project": "project projects plan task",
    "handoff": "handoff handover",
    "note": "note notes",
}
_TYPE_BY_NAME = {name: content_type for content_type, names in _TYPES.items() for name in names.split()}
_UNDECODED = re.compile("[\udc80-\udcff]")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_NOISE = re.compile(r"\0|\x1b\[[0-9;]{0,20}m")


def fit(item: Item) -> Iterator[Entry]:
    if not _clean(item.content).strip():
        yield Skipped(item.place, EMPTY)
    elif _UNDECODED.search(item.content) or _UNDECODED.search(item.title):
        yield Failed(item.place, "holds bytes that are not in the file's encoding; repair them, or use --encoding")
    elif (size := len(item.content.encode(errors="replace"))) > MAX_CONTENT_BYTES:
        yield Failed(item.place, f"the text is {size >> 10:,} kB, and a memory holds 256 kB; split it")
    else:
        if "id" not in item.native:
            yield from _adjust(item)
        yield item


def _clean(text: str) -> str:
    """Without nulls, a terminal's colour codes or half of an emoji, and with accents composed as they are typed."""
    if "\0" in text or "\x1b" in text:
        text = _NOISE.sub("", text)
    return text if text.isascii() else unicodedata.normalize("NFC", _HALF_CHARACTER.sub("\ufffd", text))


def _label(text: str) -> str:
    text = _clean(text)
    return text.strip() if text.isprintable() else " ".join(re.sub(r"[\0-\x1f\x7f-\x9f]", " ", text).split())


def _adjust(item: Item) -> Iterator[Notice]:
    item.content, item.title = _clean(item.content), _label(item.title)
    if len(item.title) > MAX_TITLE:
        yield Notice(item.place, f"a title of more than {MAX_TITLE} characters was moved into the text")
        item.content, item.title = f"{item.title}\n\n{item.content}", ""
    if kind := item.content_type.strip():
        item.content_type = _TYPE_BY_NAME.get(re.sub(r"[\s_-]", "", kind.lower()), "")
        if not item.content_type:
            item.tags.append(kind)
    if item.tags:
        tags: dict[str, str] = {}
        for tag in filter(None, map(_label, item.tags)):
            tags.setdefault(tag.casefold(), tag)
        item.tags = [tag for tag in tags.values() if len(tag) <= MAX_TAG][:MAX_TAGS]
        if len(item.tags) < len(tags):
            yield Notice(item.place, f"some tags were left out: a memory has {MAX_TAGS}, of {MAX_TAG} characters each")
    item.session, item.source = _label(item.session)[:MAX_LABEL], _label(item.source)[:MAX_LABEL]
    item.key, item.namespace, item.identity = (
        _label(item.key),
        _label(item.namespace),
        _label(item.identity)[:MAX_LABEL],
    )
