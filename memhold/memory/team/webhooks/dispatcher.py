"""Looks for each webhook's news in the background, and makes the attempts that are due."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

from memhold.auth.context import Context
from memhold.errors import Unavailable
from memhold.memory.team.webhooks import news, sending
from memhold.storage.accounts import tenants, webhooks

log = logging.getLogger(__name__)

LOOK_SECONDS = 10.0
# A round sends one message to each webhook, and Slack takes about one a second.
_BUSY_SECONDS = 1.0
_THREADS = 4


class Dispatcher:
    """With no webhook, a round is one query on the accounts, and opens no vault."""

    def __init__(self, context: Context, *, look: float = LOOK_SECONDS) -> None:
        self._context, self._look = context, look
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._loop, name="webhooks", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def run_due(self) -> bool:
        """One round. Returns whether more is due already."""
        with self._context.store.accounts.read() as tx:
            ids = webhooks.active_ids(tx)
        with ThreadPoolExecutor(_THREADS, "webhook") as pool:
            return any(list(pool.map(self._serve, ids)))

    def _loop(self) -> None:
        pause = self._look
        while not self._stopping.wait(pause):
            try:
                pause = min(_BUSY_SECONDS, self._look) if self.run_due() else self._look
            except Exception:
                log.exception("The webhooks could not be listed.")

    def _serve(self, webhook_id: str) -> bool:
        if self._stopping.is_set():
            return False
        try:
            return self._collect_and_send(webhook_id)
        except Unavailable as error:
            log.warning("Webhook %s must wait: %s", webhook_id, error.message)
        except Exception:
            log.exception("Webhook %s failed, and will be tried again.", webhook_id)
        return False

    def _collect_and_send(self, webhook_id: str) -> bool:
        context = self._context
        with context.store.accounts.read() as tx:
            webhook = webhooks.get(tx, webhook_id)
            tenant = tenants.get(tx, webhook.tenant_id) if webhook else None
        if webhook is None or tenant is None:
            return False
        news.collect(context, webhook, tenant)
        with context.store.accounts.read() as tx:
            due = [one for one in webhooks.pending(tx, webhook_id) if sending.is_due(one, context.clock())]
        if due:
            sending.attempt(context, due[0].id)
        return len(due) > 1
