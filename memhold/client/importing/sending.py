"""Runs an import: reads the next batch while the server stores the last, then adds the links."""

import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any

from memhold.client.importing.batching import Batch, RepeatCounter
from memhold.client.importing.entries import Failed, Item, LeftOut, Link, Notice, Skipped, TenantHeader
from memhold.client.importing.linking import Linker
from memhold.client.importing.reading import Reading
from memhold.client.importing.summary import Summary
from memhold.client.retrying import Retrying
from memhold.errors import MemholdError
from memhold.schemas.importing import MOST_ITEMS, PREVIEWED, BatchReply, BeginReply, FinishReply, LinksReply

LINKS_A_CALL = 250


class Importer:
    """`summary` is true at every moment, so it can be shown after an interruption."""

    def __init__(
        self,
        post: Retrying,
        reading: Reading,
        label: str,
        namespace: str | None,
        dry_run: bool,
        batch_size: int = MOST_ITEMS,
    ) -> None:
        self._batch_size = batch_size
        self.summary = Summary(dry_run=dry_run)
        self._post = post
        self._reading = reading
        self._label = label
        self._namespace = namespace
        self._linker = Linker()
        self._exported: dict[str, Any] | None = None
        self._bytes = 0
        self._imported_before = 0
        self._all_taken = True
        self._previewed: set[int] = set()

    def run(self, progress: Callable[[], None]) -> None:
        items = self._items()
        first = next(items, None)
        if first is None:
            return
        self._begin()
        with ThreadPoolExecutor(1) as sender:
            sending: Future[None] | None = None
            try:
                for batch in self._batches(chain([first], items)):
                    if sending:
                        sending.result()
                    sending = sender.submit(self._send, batch)
                    progress()
                if sending:
                    sending.result()
            except KeyboardInterrupt:
                self._post.give_up()
                raise
        self._send_links()
        if self.summary.import_id:
            finished = FinishReply.model_validate(self._post("/imports/finish", {"import_id": self.summary.import_id}))
            self.summary.import_id = finished.import_id

    def _items(self) -> Iterator[Item]:
        for entry in self._reading:
            match entry:
                case Item():
                    yield entry
                case Link():
                    self._linker.waiting.append(entry)
                case Skipped():
                    self.summary.skip(entry)
                case Failed():
                    self.summary.failures.append(entry)
                case Notice():
                    self.summary.warnings.add(entry.message, entry.place)
                case LeftOut():
                    self.summary.left_out[entry.what] += entry.count
                case TenantHeader():
                    self._exported = entry.fields
        self.summary.formats = self._reading.formats

    def _begin(self) -> None:
        self.summary.formats = self._reading.formats
        source = hashlib.sha256(ascii((self._reading.stamp, self._namespace)).encode()).hexdigest()
        label = self._label.encode(errors="replace").decode()[-200:]
        request = {"source": source, "label": label, "namespace": self._namespace, "exported": self._exported}
        begun = BeginReply.model_validate(self._post("/imports/begin", request | {"dry_run": self.summary.dry_run}))
        self.summary.import_id, self.summary.resumed_after = begun.import_id, begun.position
        self._imported_before = begun.imported
        for warning in begun.warnings:
            self.summary.warnings.add(warning)

    def _batches(self, items: Iterator[Item]) -> Iterator[Batch]:
        batch, repeats, passed = Batch(), RepeatCounter(), 0
        for position, item in enumerate(items, 1):
            repeat = repeats.number(item)
            # One that links may name is sent again all the same, to learn its id.
            if (position <= self.summary.resumed_after and not item.names) or self._repeats_in_preview(item, repeat):
                passed += 1
                continue
            if not batch.has_room_for(item, self._batch_size):
                yield batch
                batch = Batch()
            batch.add(item, repeat)
            batch.position, batch.passed, passed = position, batch.passed + passed, 0
        batch.passed += passed
        yield batch

    def _repeats_in_preview(self, item: Item, repeat: int | None) -> bool:
        """A dry run stores nothing, so the server cannot tell that an item repeats one of an earlier batch."""
        if not self.summary.dry_run or repeat is not None or item.names or item.archived:
            return False
        before = len(self._previewed)
        self._previewed.add(hash((self._namespace or item.namespace, item.title, item.content)))
        return len(self._previewed) == before

    def _send(self, batch: Batch) -> None:
        summary = self.summary
        summary.duplicates += batch.passed
        request: dict[str, Any] = {"import_id": summary.import_id, "namespace": self._namespace, "items": batch.sent}
        # After a refusal the resume point stays put, so that a later run tries that item again.
        request["position"] = batch.position if self._all_taken else 0
        if summary.dry_run:
            request["assume"] = [summary.imported, self._bytes]
        try:
            reply = BatchReply.model_validate(self._post("/imports/items", request))
        except MemholdError as error:
            if error.status != 413:
                raise
            self._send_halves(batch, error)
            return
        refused = {failure.index: failure.message for failure in reply.failures}
        repeated = set(reply.duplicates)
        self._all_taken &= not refused
        self._bytes += reply.bytes
        summary.namespaces.update(reply.namespaces)
        for index, (item, memory_id) in enumerate(zip(batch.items, reply.ids, strict=True)):
            if index in refused:
                summary.failures.append(Failed(item.place, refused[index]))
                continue
            self._linker.note(item, memory_id or id(item))
            if batch.history and memory_id:
                self._send_history(batch, memory_id)
            if index in repeated:
                summary.duplicates += 1
                continue
            summary.imported += 1
        for shown in reply.preview[: PREVIEWED - len(summary.preview)]:
            summary.preview.append((batch.items[shown.index].place, shown))
        # What an attempt stored before its reply was lost comes back as duplicates.
        unacknowledged = min(len(repeated), max(0, reply.total - self._imported_before - summary.imported))
        summary.imported += unacknowledged
        summary.duplicates -= unacknowledged
        for warning, count in reply.warnings.items():
            summary.warnings.add(warning, count=count)

    def _send_history(self, batch: Batch, memory_id: int) -> None:
        request = {"import_id": self.summary.import_id, "namespace": self._namespace, "id": memory_id}
        first = 1
        for part in batch.history:
            try:
                self._post("/imports/history", request | {"first": first, "item": batch.sent[0] | {"revisions": part}})
            except MemholdError as error:
                if error.status not in (400, 403, 413):
                    raise
                self.summary.failures.append(Failed(f"{batch.items[0].place}, revision {first}", error.message))
            first += len(part)

    def _send_halves(self, batch: Batch, error: MemholdError) -> None:
        """A proxy in front of the server may take less than the server does."""
        half = len(batch.items) // 2
        if half:
            self._send(Batch(batch.items[:half], batch.sent[:half]))
            self._send(Batch(batch.items[half:], batch.sent[half:], position=batch.position))
        else:
            self._all_taken = False
            self.summary.failures += [Failed(item.place, error.message) for item in batch.items]

    def _send_links(self) -> None:
        resolved = self._resolved_links()
        while part := list(islice(resolved, LINKS_A_CALL)):
            if self.summary.dry_run:
                self.summary.links += len(part)
                continue
            request = {"import_id": self.summary.import_id, "links": [to for _, to in part]}
            reply = LinksReply.model_validate(self._post("/imports/links", request))
            self.summary.links += reply.linked
            for failure in reply.failures:
                self.summary.warnings.add(f"a link was left out: {failure.message}", part[failure.index][0].place)

    def _resolved_links(self) -> Iterator[tuple[Link, dict[str, Any]]]:
        # Both of two records may say that one supersedes the other.
        for link in {(one.source, one.relation, one.target): one for one in self._linker.waiting}.values():
            if resolved := self._linker.resolve(link):
                yield link, resolved
            else:
                self.summary.warnings.add("a link was left out, since its other end was not imported", link.place)
