"""Runs each tenant's upkeep once a day, on a server that may be up for only minutes at a time.

There is no hour at which it runs. A tenant is due when its last run ended over a day ago, the server looks soon after
it starts, and the scan keeps its place, so a run that is cut short goes on at the next start. A vault that has not
changed since its last run is not opened, unless its tenant has faded memories archived.
"""

import logging
import threading
import time

from boltons.iterutils import chunked_iter

from memhold.auth import principals
from memhold.clock import DAY
from memhold.memory.core.services import Services
from memhold.memory.core.writer import writing
from memhold.memory.upkeep import scan, sweep
from memhold.schemas.bulk import REJECTIONS_KEPT_DAYS
from memhold.storage.accounts import tenants, upkeep
from memhold.storage.interface import NOT_FETCHED, Tx
from memhold.storage.records import Tenant
from memhold.storage.vault import namespaces, pairs, proposals

log = logging.getLogger(__name__)

# Late enough to leave the start to the request that woke the machine.
FIRST_LOOK_SECONDS = 20.0
LOOK_SECONDS = 60.0
_TURN_SECONDS = 1.0
_REST_SECONDS = 3.0
_SKIPPED_AT_ONCE = 200


class Schedule:
    def __init__(
        self, services: Services, *, first_look: float = FIRST_LOOK_SECONDS, rest: float = _REST_SECONDS
    ) -> None:
        self._first_look, self._rest = first_look, rest
        self._services = services
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._loop, name="memory-upkeep", daemon=True)
        self._retry_at: dict[str, float] = {}

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()
        self._flush_searches()

    def run_due(self, rest: float = 0) -> bool:
        """Gives each tenant that is due one short turn, resting after each. Returns whether any has work left."""
        now = self._services.clock()
        self._retry_at = {tenant_id: at for tenant_id, at in self._retry_at.items() if at > now}
        with self._services.store.accounts.read() as tx:
            due = upkeep.due(tx, now, DAY)
        unfinished = False
        for tenant_id in self._skip_unchanged({key: mark for key, mark in due.items() if key not in self._retry_at}):
            started = time.monotonic()
            try:
                with self._services.store.claim(f"upkeep {tenant_id}") as ours:
                    unfinished |= ours and not self._turn(tenant_id)
            except Exception:
                log.exception("Upkeep of tenant %s failed, and will be tried again in an hour.", tenant_id)
                self._retry_at[tenant_id] = now + 3600
            if self._stopping.wait(rest * (time.monotonic() - started) / _TURN_SECONDS):
                break
        return unfinished

    def _loop(self) -> None:
        pause = self._first_look
        while not self._stopping.wait(pause):
            self._flush_searches()
            try:
                pause = self._rest if self.run_due(self._rest) else LOOK_SECONDS
            except Exception:
                log.exception("Upkeep could not tell which tenants are due.")
                pause = LOOK_SECONDS

    def _skip_unchanged(self, due: dict[str, str | None]) -> list[str]:
        """Records a run for the tenants that have nothing to do, and returns the others."""
        store, skipped = self._services.store, set()
        # A vault that is still in the bucket stays due, and has its turn once it has been fetched.
        due = {tenant_id: last for tenant_id, last in due.items() if store.fingerprint(tenant_id) != NOT_FETCHED}
        for batch in chunked_iter(due, _SKIPPED_AT_ONCE):
            if self._stopping.is_set():
                return []
            with store.accounts.read() as tx:
                idle = [tenant_id for tenant_id in batch if self._has_nothing_to_do(tx, tenant_id, due[tenant_id])]
            if idle:
                with store.accounts.write(lazy=True) as tx:
                    for tenant_id in idle:
                        upkeep.record_run(tx, tenant_id, self._services.clock(), due[tenant_id])
            skipped.update(idle)
        return [tenant_id for tenant_id in due if tenant_id not in skipped]

    def _has_nothing_to_do(self, tx: Tx, tenant_id: str, last_fingerprint: str | None) -> bool:
        fingerprint = self._services.store.fingerprint(tenant_id)
        if fingerprint is None or fingerprint != last_fingerprint:
            return False
        tenant = tenants.get(tx, tenant_id)
        return tenant is None or not tenant.policy.auto_sweep

    def _turn(self, tenant_id: str) -> bool:
        services = self._services
        with services.store.accounts.read() as tx:
            tenant, last_run = tenants.get(tx, tenant_id), upkeep.last_run(tx, tenant_id)
        if tenant is None or (last_run and abs(services.clock() - last_run) < DAY):  # another node has seen to it
            return True
        fingerprint = services.store.fingerprint(tenant_id)
        with services.store.vault(tenant_id).read() as tx:
            names = namespaces.names(tx)
        if scan.catch_up(services, tenant_id, names, _TURN_SECONDS):
            return False
        if tenant.policy.auto_sweep and self._archive(tenant, names) == sweep.MOST_AT_ONCE:
            return False
        self._delete_old_rejections(tenant_id)
        with services.store.accounts.write(lazy=True) as tx:
            upkeep.record_run(tx, tenant_id, services.clock(), fingerprint)
        with services.store.vault(tenant_id).read() as tx:
            counts = [pairs.count(tx, kind, names, names, services.clock()) for kind in ("conflict", "duplicate")]
        log.info("Upkeep of %s found %d open conflicts and %d near-duplicate pairs.", tenant.name, *counts)
        return True

    def _archive(self, tenant: Tenant, names: list[str]) -> int:
        with writing(self._services, principals.for_operator(tenant), sweep.new_batch()) as writer:
            archived = sweep.archive_faded(writer, names)
        if archived:
            log.info("Upkeep archived %d faded memories of %s, as %s.", len(archived), tenant.name, writer.batch)
        return len(archived)

    def _delete_old_rejections(self, tenant_id: str) -> None:
        """Proposals that were rejected in bulk are kept only for as long as that can be undone."""
        vault, oldest = self._services.store.vault(tenant_id), self._services.clock() - REJECTIONS_KEPT_DAYS * DAY
        with vault.read() as tx:
            if not proposals.set_aside_before(tx, oldest):
                return
        with vault.write() as tx:
            for proposal_id in proposals.set_aside_before(tx, oldest):
                proposals.delete(tx, proposal_id)
        vault.scrub()

    def _flush_searches(self) -> None:
        for tenant_id in self._services.searches.tenant_ids():
            try:
                self._services.searches.flush(self._services.store, tenant_id)
            except Exception as error:
                log.warning("Counts of searches in tenant %s were lost: %s", tenant_id, error)
