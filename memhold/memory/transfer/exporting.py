"""Exporting what a caller may read, or for the operator a whole tenant, as the records of a JSON Lines file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from memhold.auth import principals
from memhold.auth.access import Level
from memhold.auth.manage.transaction import as_of_now
from memhold.auth.principals import Actor, Principal
from memhold.clock import iso, iso_or_none
from memhold.errors import Unavailable
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import acting_in, reachable
from memhold.memory.transfer.importing import people
from memhold.schemas.base import LARGEST_ID, Arguments, Number, Result
from memhold.schemas.names import Name, Patterns
from memhold.storage import audit
from memhold.storage.interface import Tx
from memhold.storage.records import Link, Memory
from memhold.storage.vault import counters, exports, memories
from memhold.text.export_format import JSONL_VERSION, end_record

PAGE_MEMORIES = 500
PAGE_BYTES = 2 << 20
# Later pages count as part of an export that was logged this recently.
_ONE_EXPORT_SECONDS = 3600


class ExportRequest(Arguments):
    tenant: Name | None = None
    namespaces: Patterns | None = None


class PageRequest(ExportRequest):
    after: Annotated[Number, Field(ge=0, le=LARGEST_ID, description="The `next` of the page before")] = 0


def records(services: Services, actor: Actor, request: ExportRequest) -> Iterator[Result]:
    """Every line of the file; `json_lines` spells them. A refusal is raised by this call, before anything is sent.

    Taking a record may block, and no transaction stays open in between.
    """

    def after(last_id: int) -> Result:
        with services.store.accounts.read() as tx:
            caller = as_of_now(tx, actor, services.clock())  # a slow reader may outlast its access
        return page(services, caller, PageRequest(tenant=request.tenant, namespaces=request.namespaces, after=last_id))

    def all_from(current: Result) -> Iterator[Result]:
        yield current["header"]
        count = 0
        while True:
            count += len(current["memories"])
            yield from current["memories"]
            if current["next"] is None:
                break
            current = after(current["next"])
        yield end_record(count)

    return all_from(after(0))


def page(services: Services, actor: Actor, request: PageRequest) -> Result:
    """Memories by id. The first page also has the file's `header`, and the `total` to expect."""
    principal = acting_in(services, actor, request.tenant)
    with services.vault(principal).read() as tx:
        covered = sorted({name for one in request.namespaces or ("*",) for name in reachable(tx, principal, one)})
        sizes = exports.sizes(tx, covered, request.after, PAGE_MEMORIES + 1)
        ids, total = [], 0
        for memory_id, size in sizes[:PAGE_MEMORIES]:
            ids.append(memory_id)
            if (total := total + size) > PAGE_BYTES:
                break
        found = _records(tx, principal, covered, ids, everywhere=request.namespaces is None)
        result = {"memories": found, "next": ids[-1] if len(sizes) > len(ids) else None}
        if request.after and _logged_lately(tx, principal, services.clock()):
            return result
        count, last_id = exports.count(tx, covered), counters.current(tx, "id")
    _log(services, principal, request)
    if request.after:
        return result
    header: Result = {"format": "memhold", "version": JSONL_VERSION}
    if principal.access.operator:
        header |= {"tenant": principal.tenant.name, "last_id": last_id, "people": people.listing(services, principal)}
    else:
        header["home"] = [name for name in covered if name == principal.home or principal.access.owns(name)]
    return result | {"header": header, "total": count}


def _logged_lately(tx: Tx, principal: Principal, now: float) -> bool:
    since = now - _ONE_EXPORT_SECONDS
    return any(audit.newest(tx, principal.tenant.id, since=since, actor=principal.author.name, action="export"))


def _log(services: Services, principal: Principal, request: ExportRequest) -> None:
    # A full disk is the time when people most want their data out.
    with suppress(Unavailable), services.vault(principal).write() as tx:
        # Admins read this entry, so it neither names nor counts what may be private.
        target = "some namespaces" if request.namespaces else "all namespaces"
        principals.record(tx, principal, services.clock(), principal.tenant.id, "export", target)


def _records(tx: Tx, principal: Principal, covered: Sequence[str], ids: list[int], everywhere: bool) -> list[Result]:
    found = memories.get_many(tx, ids)
    history: dict[int, list[Result]] = defaultdict(list)
    for revision in exports.revisions_of(tx, ids):
        # A revision is as private as the namespace that it was made in, so an export of `shared` holds no draft.
        if revision.namespace in covered or (everywhere and principal.can(revision.namespace, Level.READ)):
            history[revision.id].append(_version(revision))
    links: dict[int, list[Result]] = defaultdict(list)
    for link in exports.links_from(tx, covered, ids):
        links[link.source_id].append(_link(link))
    successors = exports.covered_among(tx, covered, {m.superseded_by for m in found.values() if m.superseded_by})
    return [
        {"kind": "memory", "id": memory.id}
        | _version(memory)
        | {
            "author": memory.author.name,
            "created_at": iso(memory.created_at),
            "superseded_by": memory.superseded_by if memory.superseded_by in successors else None,
            "links": links[memory.id],
            "revisions": history[memory.id],
        }
        for memory in map(found.__getitem__, ids)
    ]


def _version(memory: Memory) -> Result:
    return {
        "namespace": memory.namespace,
        "title": memory.title,
        "content": memory.content,
        "content_type": memory.content_type,
        "tags": list(memory.tags),
        "occurred_at": iso(memory.occurred_at),
        "expires_at": iso_or_none(memory.expires_at),
        "session": memory.session,
        "key": memory.key,
        "source": memory.source,
        "pinned": memory.pinned,
        "state": memory.state,
        "superseded": memory.superseded_by is not None,
        "valid_until": iso_or_none(memory.valid_until),
        "action": memory.action,
        "editor": memory.editor.name,
        "updated_at": iso(memory.updated_at),
    }


def _link(link: Link) -> Result:
    return {"relation": link.relation, "to": link.target_id, "author": link.author, "created_at": iso(link.created_at)}
