"""Fits a foreign item to a memory's limits. Labels are shortened, with a notice, and a long text becomes parts."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from memhold.client.importing import fields, metadata, parts
from memhold.client.importing.entries import EMPTY, Entry, Failed, Former, Item, LeftOut, Notice, Skipped
from memhold.client.importing.files import Options
from memhold.schemas.importing import MOST_FORMER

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


def fit(item: Item, options: Options) -> Iterator[Entry]:
    """The item as one memory or as linked parts, or why it cannot be imported."""
    for entry in fit_whole(item, options):
        yield from parts.of_item(entry) if isinstance(entry, Item) and needs_parts(entry) else [entry]


def fit_whole(item: Item, options: Options) -> Iterator[Entry]:
    """As `fit`, whatever the item's length."""
    if not _clean(item.content).strip():
        yield Skipped(item.place, EMPTY)
        return
    if _UNDECODED.search(item.content) or _UNDECODED.search(item.title):
        yield Failed(item.place, "holds bytes that are not in the file's encoding; repair them, or use --encoding")
        return
    if options.tags:
        item.tags = [*options.tags, *item.tags]
    if "id" not in item.native:
        yield from _adjust(item)
        yield from _adjust_metadata(item)
        _adjust_former(item)
    item.content_type = item.content_type or options.content_type or ""
    yield item


def needs_parts(item: Item) -> bool:
    if item.is_document:
        return len(item.content) > parts.PART_CHARACTERS
    return not item.native and len(item.content.encode(errors="replace")) > MAX_CONTENT_BYTES


def _clean(text: str) -> str:
    """Without nulls, a terminal's colour codes or half of an emoji, and with accents composed as they are typed."""
    if "\0" in text or "\x1b" in text:
        text = _NOISE.sub("", text)
    return text if text.isascii() else unicodedata.normalize("NFC", _HALF_CHARACTER.sub("\ufffd", text))


def _label(text: str) -> str:
    text = _clean(text)
    return text.strip() if text.isprintable() else " ".join(re.sub(r"[\0-\x1f\x7f-\x9f]", " ", text).split())


def _adjust(item: Item) -> Iterator[Notice]:
    # What memhold exported is as it was saved.
    label: Callable[[str], str] = str if item.native else _label
    item.content, item.title = item.content if item.native else _clean(item.content), label(item.title)
    if len(item.title) > MAX_TITLE:
        yield Notice(item.place, f"a title of more than {MAX_TITLE} characters was moved into the text")
        item.content, item.title = f"{item.title}\n\n{item.content}", ""
    if kind := item.content_type.strip():
        item.content_type = _TYPE_BY_NAME.get(re.sub(r"[\s_-]", "", kind.lower()), "")
        if not item.content_type:
            item.tags.append(kind)
    if item.tags:
        tags: dict[str, str] = {}
        for tag in filter(None, map(label, item.tags)):
            tags.setdefault(tag.casefold(), tag)
        item.tags = [tag for tag in tags.values() if len(tag) <= MAX_TAG][:MAX_TAGS]
        if len(item.tags) < len(tags):
            yield Notice(item.place, f"some tags were left out: a memory has {MAX_TAGS}, of {MAX_TAG} characters each")
    if len(item.source) > MAX_LABEL:
        item.metadata.setdefault("source", item.source)
    item.session, item.source = _label(item.session)[:MAX_LABEL], _label(item.source)[:MAX_LABEL]
    item.key, item.namespace, item.identity = (
        _label(item.key),
        _label(item.namespace),
        _label(item.identity)[:MAX_LABEL],
    )


def _adjust_metadata(item: Item) -> Iterator[Notice | LeftOut]:
    if not item.metadata:
        return
    item.metadata = metadata.flatten(item.metadata, _clean)
    yield from (LeftOut(f"vectors in `{name}`") for name in metadata.take_vectors(item.metadata))
    if overflow := metadata.take_overflow(item.metadata):
        yield Notice(item.place, "fields that were too many or too large for metadata were added to the text")
        item.former = item.former or [Former(item.title, item.content)]
        item.content = f"{item.content}\n\n{fields.as_lines(overflow)}"


def _adjust_former(item: Item) -> None:
    """As release 0.1.0 fitted them. Those that it refused, or that are the same today, need not be looked for."""
    fitted = []
    for title, content in item.former[-MOST_FORMER:]:
        title, content = _label(title), _clean(content)
        if content.strip() and len(content.encode()) <= MAX_CONTENT_BYTES:
            fitted.append(Former(title, content) if len(title) <= MAX_TITLE else Former("", f"{title}\n\n{content}"))
    item.former = [] if fitted == [(item.title, item.content)] else fitted
