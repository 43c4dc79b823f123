"""Takes one vault back to an earlier moment. The history is only added to, so a rewind can itself be rewound."""

import time
from contextlib import ExitStack, closing
from dataclasses import dataclass

from memhold.errors import Invalid
from memhold.storage.replica import replay, restore_point
from memhold.storage.replica.entries import Entry
from memhold.storage.replica.errors import BadObject
from memhold.storage.replica.store import ReplicatedStore
from memhold.storage.sqlite import file, outbox, restored
from memhold.storage.sqlite.connection import SqliteTx
from memhold.storage.sqlite.file import SqliteFile
from memhold.storage.vault import namespaces


@dataclass(frozen=True)
class Rewound:
    undo_at: float | None  # None if the state before could not be read
    memories: int
    renamed: dict[str, str]
    warnings: list[str]


def rewind(store: ReplicatedStore, tenant_id: str, moment: float) -> Rewound:
    """The vault stays in use while its past is fetched, and is closed only for the exchange."""
    if moment > store.clock() + restore_point.CLOCK_SLACK_SECONDS:
        raise Invalid("That time is in the future. A time without an offset is read as UTC.")
    history, path = store.bucket.history(tenant_id), store.path(tenant_id)
    with store.history_lock(tenant_id), store.folder.scratch() as draft_path, ExitStack() as stack:
        readable = _ship_if_readable(store, tenant_id)
        point = restore_point.find(history, moment, store.clock())
        replay.rebuild(history, point.chain, draft_path, point.through)
        stack.enter_context(store.upload_lock(tenant_id))
        stack.enter_context(store.files.closed(tenant_id))
        with closing(SqliteFile(draft_path, "vault", store.clock)) as draft, draft.bookkeeping() as tx:
            undo_at = _follow_present(store, tenant_id, tx) if readable else None
            if not readable:
                _follow_bucket(store, tenant_id, tx)
            with store.accounts.read() as accounts:
                renamed = restored.fit_to_accounts(tx, accounts, tenant_id, moment)
            count = namespaces.usage(tx)[0]
        if not readable and path.exists():
            store.folder.set_aside(tenant_id, "damaged", store.clock())
        file.put_in_place(draft_path, path)
        store.opener.note_replaced(tenant_id)
    return Rewound(undo_at, count, renamed, point.warnings)


def _ship_if_readable(store: ReplicatedStore, tenant_id: str) -> bool:
    """A vault whose file is gone and whose latest copy is damaged can still go back to before the damage."""
    store.hold_lease()
    try:
        store.upload(tenant_id).state()
    except BadObject:
        return False
    store.ship(tenant_id)
    return True


def _follow_present(store: ReplicatedStore, tenant_id: str, tx: SqliteTx) -> float:
    with closing(SqliteFile(store.path(tenant_id), "vault", store.clock, on_commit=lambda: None)) as present:
        with present.bookkeeping() as marking:
            # An undo returns to this commit, whatever the clock said for those before it.
            outbox.append(marking, store.clock(), "cut")
        store.upload(tenant_id, present).drain()
        with present.read() as later:
            head = Entry.parse(outbox.state(later).head)
            undo_at = max(store.clock(), head.at if head else 0)
            time.sleep(0.002)  # so that nothing after the exchange bears the same millisecond
            restored.carry_forward(tx, later)
            outbox.take_over(tx, later, store.clock())
    return undo_at


def _follow_bucket(store: ReplicatedStore, tenant_id: str, tx: SqliteTx) -> None:
    history = store.bucket.history(tenant_id)
    known = [*history.recent()[-1:], *filter(None, [store.bucket.recorded_head(tenant_id)])]
    head = max(known, key=lambda entry: entry.place)
    outbox.clear(tx, outbox.last_number(tx))
    outbox.set_state(tx, head=head.key, number=max(head.number, store.bucket.highest_sent.get(tenant_id, 0)))
    restored.skip_lost_ids(tx, history.highest_id())
    outbox.append(tx, store.clock(), "break")
