"""Counts each agent's searches, and how many found nothing. No query is kept."""

import threading

from memhold.auth.principals import Principal
from memhold.clock import DAY
from memhold.storage.interface import Store
from memhold.storage.vault import upkeep
from memhold.storage.vault.upkeep import SearchCounts

KEPT_DAYS = 30


class SearchTally:
    """Counts gather in memory, so that no search waits for a writer. A crash loses those not yet flushed."""

    def __init__(self) -> None:
        self._waiting: dict[str, dict[tuple[str, int], SearchCounts]] = {}
        self._lock = threading.Lock()

    def count(self, principal: Principal, match: str, now: float) -> None:
        key = (principal.author.agent_id or principal.author.user_id or "", int(now // DAY))
        with self._lock:
            counts = self._waiting.setdefault(principal.tenant.id, {})
            searches, weak, empty = counts.get(key, SearchCounts())
            counts[key] = SearchCounts(searches + 1, weak + (match == "weak"), empty + (match == "none"))

    def tenant_ids(self) -> list[str]:
        with self._lock:
            return list(self._waiting)

    def flush(self, store: Store, tenant_id: str) -> None:
        with self._lock:
            counts = self._waiting.pop(tenant_id, None)
        if counts:
            with store.vault(tenant_id).write(lazy=True) as tx:
                for (agent_id, day), added in counts.items():
                    upkeep.add_searches(tx, agent_id, day, added)
                upkeep.drop_searches(tx, max(day for _, day in counts) - KEPT_DAYS)
