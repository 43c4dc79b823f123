"""Adding a batch of items to an import. Each item succeeds or fails alone, and sending a batch again adds nothing."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import count, pairwise
from typing import Any

from memhold.auth.principals import Actor
from memhold.clock import iso_or_none
from memhold.errors import Conflict, QuotaExceeded
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import acting_in
from memhold.memory.core.writer import MOST_NAMESPACES, Writer, writing
from memhold.memory.transfer.importing import drafting, people, runs
from memhold.memory.transfer.importing.items import Draft
from memhold.memory.transfer.importing.repeats import Repeats
from memhold.schemas.fields import Are, fields_that
from memhold.schemas.importing import PREVIEWED, BatchReply, BatchRequest, Failure, Previewed
from memhold.schemas.names import is_end_user
from memhold.storage.accounts import erasures
from memhold.storage.records import Memory
from memhold.storage.vault import counters, imports, memories, namespaces
from memhold.text.quoting import shorten

# A batch is stored in parts, a transaction each, so that the tenant's own saves get their turn in between.
PART_ITEMS = 250
PART_CHARACTERS = 60_000
_BULKY = (*fields_that(Are.COUNTED), "revisions", "former")
_READ_BEFORE = (
    "Release 0.1.0 imported this, and it stays as it was read then. "
    "To have it read again, undo that import first (see `memhold import --list`)."
)


def _fail(outcome: BatchReply, refusal: dict[str, Any]) -> None:
    outcome.failures.append(Failure(index=len(outcome.ids), **refusal))
    outcome.ids.append(None)


def _take(outcome: BatchReply, memory_id: int, draft: Draft) -> None:
    outcome.ids.append(memory_id)
    outcome.imported += 1
    outcome.bytes += draft.size
    namespace = draft.fields["namespace"]
    outcome.namespaces[namespace] = outcome.namespaces.get(namespace, 0) + 1
    for warning in draft.warnings:
        outcome.warnings[warning] = outcome.warnings.get(warning, 0) + 1


def _previewed(index: int, fields: dict[str, Any]) -> Previewed:
    shown = {"index": index, "content": shorten(fields["content"], 2000), "tags": fields.get("tags", [])}
    shown["snippet"] = shorten(" ".join(fields["content"][:400].split()), 120)
    shown["occurred_at"] = iso_or_none(fields.get("occurred_at"))
    return Previewed.model_validate(fields | shown | ({"state": "superseded"} if "superseded_by" in fields else {}))


def add(services: Services, actor: Actor, request: BatchRequest) -> BatchReply:
    principal = acting_in(services, actor, request.tenant)
    authors, dry_run = people.authors(services, principal), request.import_id is None
    jobs = [drafting.Job(principal, request.namespace, authors, part, not dry_run) for part in _parts(request.items)]
    outcome = BatchReply()
    with closing(drafting.PROCESS.run(jobs) if len(jobs) > 1 else (job.run() for job in jobs)) as results:
        for drafted in results:
            if request.import_id is None:
                with services.vault(principal).read() as tx:
                    assumed = (request.assume[0] + outcome.imported, request.assume[1] + outcome.bytes)
                    _classify(Writer(services, principal, tx, services.clock()), drafted, outcome, assumed)
                continue
            with writing(services, principal, request.import_id) as writer:
                run = runs.find(writer.tx, principal, request.import_id)
                if new := _classify(writer, drafted, outcome, (0, 0)):
                    _store(writer, run.id, new)
                whole = len(outcome.ids) == len(request.items) and not outcome.failures
                position = max(run.position, request.position if whole else 0)
                outcome.total = run.imported + len(new)
                imports.change(writer.tx, run.id, position=position, imported=outcome.total)
    if dry_run:
        outcome.ids = [None] * len(request.items)
    return outcome


def _parts(items: list[Any]) -> Iterator[list[Any]]:
    part: list[Any] = []
    characters = 0
    for item in items:
        part.append(item)
        characters += sum(len(str(item.get(name, ""))) for name in _BULKY) if isinstance(item, dict) else 0
        if len(part) == PART_ITEMS or characters > PART_CHARACTERS:
            yield part
            part, characters = [], 0
    if part:
        yield part


def _classify(
    writer: Writer, drafted: drafting.Drafted, outcome: BatchReply, assumed: tuple[int, int]
) -> dict[int, Draft]:
    """Decides for each item whether it is new, held already or refused. Returns the new ones by id; writes nothing."""
    tx, drafts = writer.tx, [draft for draft in drafted if isinstance(draft, Draft)]
    repeats = Repeats(tx, writer.principal, writer.batch, drafts, writer.now)
    kept_ids = [draft.fields["id"] for draft in drafts if "id" in draft.fields]
    used = _used_ids(writer, kept_ids) if kept_ids else {}
    fresh_ids = count(max([counters.current(tx, "id"), *kept_ids]) + 1)
    known = set(namespaces.names(tx))
    new: dict[int, Draft] = {}
    added, size = assumed
    for draft in drafted:
        if not isinstance(draft, Draft):
            _fail(outcome, draft)
            continue
        holder = repeats.holder(draft)
        if holder is None and (holder := repeats.former_holder(draft)):
            outcome.warnings[_READ_BEFORE] = outcome.warnings.get(_READ_BEFORE, 0) + 1
        if holder is not None:
            outcome.duplicates.append(len(outcome.ids))
            outcome.ids.append(holder)
            continue
        try:
            _require_free(draft.fields.get("id"), used)
            counted = not is_end_user(draft.fields["namespace"])
            if counted and draft.fields["namespace"] not in known and len(known) >= MOST_NAMESPACES:
                raise QuotaExceeded(f"A team has at most {MOST_NAMESPACES:,} namespaces. Use --namespace.")
            writer.check_quota(added + 1, size + draft.size)
        except (Conflict, QuotaExceeded) as error:
            _fail(outcome, error.as_json())
            continue
        added, size = added + 1, size + draft.size
        memory_id = draft.fields.get("id") or next(fresh_ids)
        new[memory_id], used[memory_id] = draft, "memories"
        if counted:
            known.add(draft.fields["namespace"])
        repeats.add(draft, memory_id, writer.now)
        if writer.batch is None and len(outcome.preview) < PREVIEWED:
            outcome.preview.append(_previewed(len(outcome.ids), draft.fields))
        _take(outcome, memory_id, draft)
    return new


def _used_ids(writer: Writer, ids: list[int]) -> dict[int, str]:
    """A restored vault may not know of an erasure. A memory under that id would be erased when it is next opened."""
    with writer.services.store.accounts.read() as accounts:
        erased = erasures.among(accounts, writer.principal.tenant.id, ids)
    return imports.used_ids(writer.tx, ids) | dict.fromkeys(erased, "erasures")


def _require_free(kept_id: int | None, used: dict[int, str]) -> None:
    if kept_id in used:
        held = "belonged to a memory that was erased" if used[kept_id] == "erasures" else "is taken"
        raise Conflict(f"Its id {held} in this tenant. To keep ids, import into a new tenant.")


def _store(writer: Writer, import_id: str, drafts: dict[int, Draft]) -> None:
    counters.raise_to(writer.tx, "id", max(drafts))
    new, history = [], []
    for memory_id, draft in drafts.items():
        first = draft.revisions_to_come + 1
        new.append(writer.draft(**draft.fields | {"id": memory_id, "revision": first + len(draft.earlier)}))
        for number, fields in enumerate(draft.earlier, first):
            history.append(writer.draft(**fields, id=memory_id, revision=number))
    passages = [(memory_id, passage) for memory_id, draft in drafts.items() for passage in draft.passages]
    writer.create_many("import", new, history, passages)
    imports.add_memories(writer.tx, import_id, drafts.keys())
    _supersede_by_key(writer, (memory for memory in new if memory.key))


def _supersede_by_key(writer: Writer, keyed: Iterable[Memory]) -> None:
    """A key has one current holder. It is the latest, so an old file cannot overrule what the team knows now."""
    for namespace, key in dict.fromkeys((memory.namespace, str(memory.key)) for memory in keyed):
        holders = sorted(memories.holding_key(writer.tx, namespace, key), key=lambda one: (one.occurred_at, one.id))
        for older, newer in pairwise(holders):
            writer.supersede([older], newer)
