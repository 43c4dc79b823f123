"""An item as an import sends it, and the memory that it would make."""

from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.engine.index import indexing
from memhold.memory.core.fields import CONTENT_BYTES, screen
from memhold.schemas.fields import Are, fields_that
from memhold.schemas.importing import SOURCE_LENGTH, FormerText, Item, Version
from memhold.storage.records import Author, Memory
from memhold.storage.vault import memories
from memhold.storage.vault.search import Passage
from memhold.text.secrets import redact

# Stands for a successor that has not arrived yet, or that the export did not hold. Like an erased one, it is not found.
UNKNOWN_SUCCESSOR = -1

_LABELS = tuple(name for name in fields_that(Are.EXPORTED | Are.REDACTED) if name != "content")
# Taken as they are. The others depend on the caller's rights, or on other fields.
_PLAIN = set(fields_that(Are.EXPORTED)) - {*fields_that(Are.REDACTED), "namespace", "occurred_at", "valid_until"}
_NOTE = "memhold, by "


class Draft(NamedTuple):
    """`fields` and each of `earlier` are screened `Memory` fields. It travels between processes, so it is plain."""

    fields: dict[str, Any]
    earlier: list[dict[str, Any]]
    passages: list[Passage]
    digest: bytes
    size: int
    repeat: int | None
    revisions_to_come: int
    warnings: list[str]
    former_digests: list[bytes]

    @property
    def is_current(self) -> bool:
        return self.fields["state"] == "live" and "superseded_by" not in self.fields


class Drafter:
    """Checks items for one caller. `authors` are the tenant's identities by name, and empty except for the operator."""

    def __init__(self, principal: Principal, namespace: str | None, authors: dict[str, Author]) -> None:
        self._principal = principal
        self._namespace = namespace
        self._authors = authors
        self._whole_tenant = principal.access.operator
        self._unstored: dict[str, Any] = dict.fromkeys(("id", "occurred_at", "created_at", "updated_at"), 0)
        self._unstored |= {"author": principal.author, "editor": principal.author}
        self._may_write = cache(lambda name: principal.can(name, Level.WRITE))
        # Most items share their source, tags and session with their neighbours.
        self._screen_label = cache(self._screen)
        # So do a table's rows share most cells. `typed` keeps 1 apart from true.
        self._screen_entry = lru_cache(None, typed=True)(lambda key, value: self._screen("metadata", {key: value}))

    def _screen(self, name: str, value: object) -> tuple[dict[str, Any], list[str]]:
        return screen(self._principal.tenant.policy, {name: value})

    def _screen_metadata(self, name: str, entries: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
        screened: dict[str, Any] = {}
        warnings = []
        for key, value in entries.items():
            # A list cannot be a cache's key.
            fields, more = (
                self._screen(name, {key: value}) if isinstance(value, list) else self._screen_entry(key, value)
            )
            screened |= fields[name]
            warnings += more
        return {name: screened}, warnings

    def draft(self, sent: object, *, analyse: bool = False) -> Draft:
        item, principal = Item.parse(sent), self._principal
        namespace = self._namespace or item.namespace or principal.home
        if not self._may_write(namespace):
            namespace = principal.home if item.home else namespace
            principal.require(namespace, Level.WRITE, "import")
        fields, warnings = self._fields(item, item, namespace)
        earlier = []
        for revision in item.revisions:
            # One made elsewhere, such as a private draft, must not come to be read with the memory.
            made_in = namespace if revision.namespace in (None, item.namespace) else str(revision.namespace)
            kept_in = made_in if self._may_write(made_in) else principal.home
            if self._may_write(kept_in):
                past, more = self._fields(item, revision, kept_in)
                earlier.append(past)
                warnings += more
            else:
                warnings.append("An earlier revision was left out: it was made where this credential may not write.")
        if self._whole_tenant and item.id and not self._namespace:
            fields["id"] = item.id
        digest = memories.digest_of(namespace, fields["title"], fields["content"])
        size = memories.size_of(fields) + sum(
            memories.size_of(old | {"content": ""} if old["content"] == new["content"] else old)
            for old, new in pairwise([*earlier, fields])
        )
        passages = indexing.passages_of(Memory(**self._unstored | fields)) if analyse else []
        warnings = list(dict.fromkeys(warnings))
        former = [self._former_digest(namespace, one, {item.content: fields["content"]}) for one in item.former]
        return Draft(fields, earlier, passages, digest, size, item.repeat, item.revisions_to_come, warnings, former)

    def _former_digest(self, namespace: str, former: FormerText, known: dict[str, str]) -> bytes:
        """Of the text as it was stored, so redacted. `known` has texts that are redacted already."""
        patterns = self._principal.tenant.policy.secret_patterns
        texts = (
            known.get(text) or redact(text, patterns).text for text in (former.title, former.content[:CONTENT_BYTES])
        )
        return memories.digest_of(namespace, *texts)

    def _fields(self, item: Item, version: Version, namespace: str) -> tuple[dict[str, Any], list[str]]:
        texts = {name: value for name in _LABELS if (value := getattr(version, name))}
        if item.author and not self._whole_tenant and _NOTE not in (version.source or ""):
            texts["source"] = "; ".join(filter(None, [version.source, _NOTE + item.author]))[-SOURCE_LENGTH:]
        fields, warnings = screen(self._principal.tenant.policy, {"title": "", "content": version.content})
        for name, text in texts.items():
            screened, more = (self._screen_metadata if isinstance(text, dict) else self._screen_label)(name, text)
            fields |= screened
            warnings += more
        fields |= {name: getattr(version, name) for name in _PLAIN} | {"namespace": namespace, "action": version.action}
        if version.occurred_at is not None:
            fields["occurred_at"] = version.occurred_at
        if version.superseded:
            fields |= {"superseded_by": UNKNOWN_SUCCESSOR, "valid_until": version.valid_until}
        if self._whole_tenant:
            times = {"created_at": item.created_at, "updated_at": version.updated_at}
            names = {"author": item.author, "editor": version.editor}
            fields |= {field: moment for field, moment in times.items() if moment is not None}
            fields |= {field: self._authors.get(name, Author(name)) for field, name in names.items() if name}
        return fields, warnings
