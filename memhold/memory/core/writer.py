"""The one path by which memories change, so that each change is revised, indexed, audited and within quota.

It checks no rights and screens no text: the use cases do both first.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from memhold.auth import principals
from memhold.auth.principals import Principal
from memhold.errors import QuotaExceeded, Unavailable
from memhold.memory.core.services import Services
from memhold.schemas.fields import Are, fields_that, same_value
from memhold.schemas.names import is_end_user
from memhold.storage.interface import Database, Tx
from memhold.storage.records import Author, Link, Memory
from memhold.storage.vault import chains, counters, links, memories, namespaces, search
from memhold.storage.vault.search import Passage
from memhold.tracing import stage

# Every search weighs each of a vault's namespaces against the caller's grants. End users' are not among them.
MOST_NAMESPACES = 5000
# What one transaction of a bulk change takes on. Removing text from the search index costs seconds for each megabyte.
PART_MEMORIES = 100
PART_BYTES = 64 * 1024
_PAUSE_SHARE = 0.05


@dataclass(frozen=True)
class Writer:
    services: Services
    principal: Principal
    tx: Tx
    now: float
    batch: str | None = None
    proposer: Author | None = None

    @property
    def author(self) -> Author:
        """An approved change stays its proposer's; the audit log names who approved it."""
        return self.proposer or self.principal.author

    def draft(self, id: int | None = None, **fields: Any) -> Memory:
        """A new memory by the caller, under a new id unless given one, not stored yet."""
        defaults: dict[str, Any] = {
            "id": id or counters.advance(self.tx, "id"),
            "title": "",
            "content_type": "note",
            "occurred_at": self.now,
            "created_at": self.now,
            "updated_at": self.now,
            "author": self.author,
            "editor": self.author,
            "batch": self.batch,
        }
        return Memory(**(defaults | fields))

    def create(self, memory: Memory) -> Memory:
        self.check_quota(1, memories.size_of(memory))
        self._check_room_for(memory.namespace)
        memory = memories.insert(self.tx, memory)
        self.services.search.index(self.tx, self.principal.tenant.id, [memory])
        self.record(memory.action, memory, revision=memory.revision)
        return memory

    def create_many(
        self, action: str, new: Sequence[Memory], history: Sequence[Memory], passages: Sequence[tuple[int, Passage]]
    ) -> None:
        """As `create`, with one audit entry for each namespace. The caller wakes the embedder when it has done.

        `history` has the memories' earlier revisions, and `passages` their `indexing.passages_of`, each with its id.
        """
        self.check_quota(len(new), sum(map(memories.size_of, [*new, *memories.as_stored(new, history)])))
        ids: dict[str, list[int]] = defaultdict(list)
        for memory in new:
            ids[memory.namespace].append(memory.id)
        for namespace, there in ids.items():
            self._check_room_for(namespace)
            self.audit(f"memory.{action}", f"{min(there)}-{max(there)}", namespace, count=len(there), batch=self.batch)
        memories.insert_many(self.tx, new, history)
        search.add(self.tx, passages)

    def change(self, old: Memory, action: str, **fields: Any) -> Memory:
        """Makes a revision, unless `fields` change nothing."""
        changed = sorted(name for name, value in fields.items() if not same_value(getattr(old, name), value))
        if not changed:
            return old
        made_by: dict[str, Any] = {
            "editor": self.author,
            "action": action,
            "batch": self.batch,
            "updated_at": self.now,
        }
        new = replace(old, **(made_by | fields))
        rewritten = set(fields_that(Are.INDEXED)).intersection(changed)
        # Retiring is never refused. Nor is an undo, since what it takes back may be what filled the quota.
        if _retirement(new) <= _retirement(old) and action != "undo":
            self.check_quota(0, memories.growth(old, new))
        if "namespace" in changed:
            self._check_room_for(new.namespace)
        new = memories.revise(self.tx, old, new)
        if rewritten:
            self.services.search.index(self.tx, self.principal.tenant.id, [new])
        if "occurred_at" in changed:
            for earlier in chains.superseded_by(self.tx, new.id):
                if earlier.namespace == new.namespace:
                    memories.set_valid_until(self.tx, earlier.id, new.occurred_at)
        if "namespace" in changed:
            # Those who read where it was learn that it left, but not where it went or what else changed.
            self.record("move", old, direction="out")
            # Nor do those who read where it arrives learn how it differed there.
            changed = changed if action == "move" else ["namespace"]
        self.record(action, new, revision=new.revision, changed=changed)
        return new

    def supersede(self, earlier: Iterable[Memory], successor: Memory) -> None:
        for memory in earlier:
            self.change(memory, "supersede", superseded_by=successor.id, valid_until=successor.occurred_at, stale=None)

    def name_successor(self, memory: Memory, successor: Memory) -> None:
        """Fills in the successor of a memory that was imported as superseded. It makes no revision."""
        memories.set_successor(self.tx, memory.id, successor.id)
        self.record("supersede", memory)  # without the successor, which its readers may have no right to

    def add_history(self, memory: Memory, earlier: Sequence[Memory]) -> None:
        """Revisions that were too large to be imported together with their memory."""
        self.check_quota(0, sum(map(memories.size_of, memories.as_stored([memory], earlier))))
        memories.insert_history(self.tx, [memory], earlier)
        self.record("import", memory, revisions=len(earlier))

    def set_link(self, source: Memory, target: Memory, relation: str, *, present: bool, **made: Any) -> bool:
        """Returns whether that changed anything. `made` is the `author` and `created_at` that a link arrives with."""
        if present:
            link = Link(source.id, target.id, relation, self.author.name, self.now)
            changed = links.add(self.tx, replace(link, **made))
        else:
            changed = links.remove(self.tx, source.id, target.id, relation)
        if changed:
            self.record("link" if present else "unlink", source, to=target.id, relation=relation)
        return changed

    def record(self, action: str, memory: Memory, **detail: object) -> None:
        if self.batch:
            detail["batch"] = self.batch
        self.audit(f"memory.{action}", str(memory.id), memory.namespace, **detail)

    def audit(self, action: str, target: str, namespace: str, **detail: object) -> None:
        tenant_id = self.principal.tenant.id
        principals.record(self.tx, self.principal, self.now, tenant_id, action, target, namespace, **detail)

    def check_quota(self, count: int, size: int) -> None:
        if not self.services.store.has_room():
            raise Unavailable(
                "Nothing was changed: the server's disk is full. Try again, and tell the operator if it lasts."
            )
        quota = self.principal.tenant.quota
        if quota.memories is None and quota.bytes is None:
            return
        stored, used = namespaces.usage(self.tx)
        if count and quota.memories is not None and stored + count > quota.memories:
            limit = f"{quota.memories:,} memories"
        elif quota.bytes is not None and used + size > quota.bytes:
            limit = f"{quota.bytes:,} bytes"
        else:
            return
        raise QuotaExceeded(
            f"Nothing was saved: this team's quota is {limit}. Erase some memories (forgotten ones still count), "
            "or ask the operator for more."
        )

    def _check_room_for(self, namespace: str) -> None:
        if is_end_user(namespace) or namespaces.exists(self.tx, namespace):
            return
        if len(namespaces.names(self.tx)) >= MOST_NAMESPACES:
            raise QuotaExceeded(f"A team has at most {MOST_NAMESPACES:,} namespaces. Use one that exists, and tags.")


def _retirement(memory: Memory) -> tuple[bool, bool, bool]:
    return memory.state == "forgotten", memory.state == "archived", memory.superseded_by is not None


@contextmanager
def writing(services: Services, principal: Principal, batch: str | None = None) -> Iterator[Writer]:
    """One transaction. `batch` labels its revisions, so that they can be undone together."""
    with stage("write"), services.vault(principal).write() as tx:
        yield Writer(services, principal, tx, services.clock(), batch)


def in_parts(vault: Database, ids: Sequence[int]) -> Iterator[Sequence[int]]:
    """Splits a bulk change into parts of bounded bytes. Give each a transaction, so that other writers get a turn."""
    start = 0
    while candidates := ids[start : start + PART_MEMORIES]:
        with vault.read() as tx:
            part = memories.first_within(memories.sizes(tx, candidates), PART_BYTES)
        began = time.monotonic()
        yield part
        # The write lock has no queue. Without a pause, the next part would often take it before a waiting save does.
        time.sleep((time.monotonic() - began) * _PAUSE_SHARE)
        start += len(part)
