"""A LangGraph store that keeps each item as a memory. See docs/library.md.

The memory's content is the item's searchable text. Its metadata holds the item itself, so that one call returns a page
of whole items, and digests of its namespace and key, which may be any strings.
"""

import asyncio
import hashlib
import json
import operator
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from memhold.client.library.awaiting import AsyncClient
from memhold.client.library.blocking import Client
from memhold.errors import Invalid
from memhold.schemas.fields import Scalar, compact_json
from memhold.schemas.memories import MemorySummary
from memhold.text.secrets import redact

_ID, _UNDER, _ITEM, _INDEXED, _FIELD = (f"langgraph.{name}" for name in ("id", "under", "item", "indexed", "field."))
# A larger item is the memory's content instead, and takes a call of its own to read.
_INLINE_BYTES = 8000
_FILTERED_FIELDS = 40
_MANY_FIELDS = "langgraph.many_fields"
_RANKED = 100
_ORDERINGS: dict[str, Callable[[float, float], bool]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}


class MemholdStore(BaseStore):
    """Items go to the memhold namespace `namespace`: by default the caller's own, or its end user's.

    Either kind of client serves both the ordinary and the async methods. `ttl` is in minutes from the last `put`.
    """

    supports_ttl = True

    def __init__(self, client: Client | AsyncClient, *, namespace: str | None = None) -> None:
        self._client = client if isinstance(client, Client) else Client.through(client.connection)
        self._namespace = namespace

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, a batch's reads see none of its writes, and an item's last write wins."""
        ops = list(ops)
        self._namespace = self._namespace or self._client.status().default_namespace
        results = [self._read(op) for op in ops]
        for put in {(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}.values():
            self._put(put)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _read(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            return next(map(self._item, self._memories({_ID: _digest(op.namespace, op.key)})), None)
        if isinstance(op, SearchOp):
            found = (item for item in self._candidates(op) if _fits(item.value, op.filter or {}))
            return list(islice(found, op.offset, op.offset + op.limit))
        if isinstance(op, ListNamespacesOp):
            held = {item.namespace for item in map(self._item, self._memories({_UNDER: _digest(())}))}
            wanted = {
                name[: op.max_depth] for name in held if all(_matches(c, name) for c in op.match_conditions or ())
            }
            return sorted(wanted)[op.offset : op.offset + op.limit]
        return None

    def _candidates(self, op: SearchOp) -> Iterator[SearchItem]:
        """Those that a query finds, best first, and then the rest, newest first and without a score."""
        where: dict[str, Any] = {_UNDER: _digest(op.namespace_prefix)}
        if equal := _filtered_fields(op.filter or {}):
            where["$or"] = [dict(islice(equal.items(), 10)), {_MANY_FIELDS: True}]
        ranked = []
        if op.query and op.query.strip():
            indexed = where | {_INDEXED: True}
            ranked = self._client.search(op.query, namespace=self._namespace, metadata=indexed, limit=_RANKED).results
        yield from (self._item(memory, memory.score) for memory in ranked)
        seen = {memory.id for memory in ranked}
        yield from (self._item(memory) for memory in self._memories(where) if memory.id not in seen)

    def _memories(self, where: Mapping[str, Any]) -> Iterator[MemorySummary]:
        return self._client.iter_timeline(namespace=self._namespace, metadata=where)

    def _item(self, memory: MemorySummary, score: float | None = None) -> SearchItem:
        try:
            namespace, key, value = json.loads(str(memory.metadata[_ITEM]) or self._client.get(memory.id).content)
        except (KeyError, TypeError, ValueError):
            raise Invalid(f"Memory #{memory.id} is no longer a LangGraph item. Forget it, or put it again.") from None
        saved_at = datetime.fromisoformat(memory.occurred_at)
        return SearchItem(tuple(namespace), key, value, saved_at, saved_at, score)

    def _put(self, op: PutOp) -> None:
        item_id = _digest(op.namespace, op.key)
        if op.value is None:
            for memory in self._memories({_ID: item_id}):
                self._client.forget(memory.id)
            return
        value = dict(op.value)
        whole = compact_json([op.namespace, op.key, value])
        try:
            json.loads(redact(whole).text)
        except ValueError:
            raise Invalid("The item holds a secret that cannot be taken out without breaking it. Remove it.") from None
        inline = len(compact_json(whole).encode()) <= _INLINE_BYTES
        text = _searchable(value, op.index)
        fields = _filtered_fields(value)
        expires_at = "never" if op.ttl is None else (datetime.now(UTC) + timedelta(minutes=op.ttl)).isoformat()
        metadata: dict[str, Scalar | Sequence[Scalar]] = {
            _ID: item_id,
            _UNDER: [_digest(op.namespace[:depth]) for depth in range(len(op.namespace) + 1)],
            _ITEM: whole if inline else "",
            _INDEXED: bool(text),
            "langgraph.expires_at": expires_at,  # or else the same value with a new `ttl` would count as a repeat
            **({_MANY_FIELDS: True} if len(fields) > _FILTERED_FIELDS else fields),
        }
        saved = self._client.save(
            (text or "(an item with no searchable text)") if inline else whole,
            namespace=self._namespace,
            key=f"langgraph:{item_id}",
            metadata=metadata,
            expires_at=expires_at,
        )
        if saved.status == "proposed":
            warnings.warn(f"The item waits for review, as proposal #{saved.id}.", stacklevel=4)
        for warning in saved.warnings:
            warnings.warn(warning, stacklevel=4)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def _filtered_fields(value: Mapping[str, Any]) -> dict[str, str]:
    """The fields whose equality the server checks before it ranks. `_fits` has the last word on every filter."""
    return {_FIELD + _digest(name): _digest(text) for name, text in value.items() if isinstance(text, str)}


def _searchable(value: dict[str, Any], index: Sequence[str] | bool | None) -> str:
    if index is False:
        return ""
    chosen = isinstance(index, Sequence) and [text for path in index for text in get_text_at_path(value, path)]
    return "\n".join(_lines(value, "") if chosen is False else chosen).replace("\0", "").strip()


def _lines(value: object, name: str) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for inner_name, inner in value.items() if isinstance(value, dict) else ((name, one) for one in value):
            yield from _lines(inner, inner_name)
    elif value is not None:
        yield f"{name}: {value}"


def _fits(value: Any, wanted: Any) -> bool:
    """Whether a value passes a LangGraph filter. One that is no number fails `$gt` and its like."""
    if isinstance(wanted, dict) and any(name.startswith("$") for name in wanted):
        return all(_holds(value, name, operand) for name, operand in wanted.items())
    if isinstance(wanted, dict):
        return isinstance(value, dict) and all(_fits(value.get(name), inner) for name, inner in wanted.items())
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_fits, value, wanted))
    return bool(value == wanted)


def _holds(value: Any, name: str, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == operand) == (name == "$eq")
    if name not in _ORDERINGS:
        raise ValueError(f"Unsupported operator: {name}")
    try:
        return _ORDERINGS[name](float(value), float(operand))
    except (TypeError, ValueError):
        return False


def _matches(condition: MatchCondition, namespace: tuple[str, ...]) -> bool:
    spare = len(namespace) - len(condition.path)
    labels = namespace[spare:] if condition.match_type == "suffix" else namespace
    return spare >= 0 and all(wanted in ("*", label) for wanted, label in zip(condition.path, labels, strict=False))
