"""What every route works with: settings, services, and the threads that use cases run on."""

import asyncio
import contextvars
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import ParamSpec, TypeVar

from memhold.auth.authentication import Authenticator
from memhold.auth.context import AccountLimits, Context
from memhold.auth.operator_sessions import OperatorSessions
from memhold.auth.principals import Actor, Principal
from memhold.auth.sealing import Sealer
from memhold.clock import Clock, system_clock
from memhold.engine.index.scratch import Placement
from memhold.engine.models.options import EndpointOptions, ModelOptions
from memhold.engine.search_engine import SearchEngine
from memhold.errors import RateLimited
from memhold.memory.core.services import Services
from memhold.memory.team.webhooks.dispatcher import Dispatcher
from memhold.memory.upkeep.schedule import Schedule
from memhold.outbound import GuardedClient
from memhold.server import first_start, stores
from memhold.server.limits.capacity import Capacity
from memhold.server.limits.rates import Rates
from memhold.server.limits.scheduler import Scheduler
from memhold.server.limits.traffic import Overloaded, Traffic
from memhold.server.monitoring.metrics import Metrics
from memhold.server.monitoring.traces import tracer_provider
from memhold.server.settings import Settings
from memhold.storage.interface import Store

P = ParamSpec("P")
T = TypeVar("T")

# By default, a tenant may make this many times the calls of one credential.
TENANT_RATE_FACTOR = 10
# A client that retries at once, whatever it is told, is slowed by this much.
REFUSAL_SECONDS = 0.1
# A pool of its own, so that slow calls hold up no sign-in, health check or refusal.
QUICK_THREADS = 4


class Runtime:
    """Opens the store, so make it after any fork. `timer` is the monotonic time that rate limits go by."""

    def __init__(
        self,
        settings: Settings,
        clock: Clock = system_clock,
        *,
        capacity: Capacity | None = None,
        timer: Callable[[], float] = time.monotonic,
        account_limits: AccountLimits | None = None,
        outbound: GuardedClient | None = None,
        open_store: Callable[[Settings, Clock], Store] = stores.open_store,
    ) -> None:
        self.settings = settings
        capacity = capacity or Capacity()
        self.traffic = Traffic(capacity)
        self.scheduler = Scheduler(self.traffic, capacity)
        store = open_store(settings, clock)
        search = SearchEngine(
            store,
            clock,
            settings.model,
            settings.model_dir,
            options=_model_options(settings),
            cache_bytes=settings.search_cache_mb << 20,
            placement=Placement(None if settings.database_url else settings.data),
            stand_aside=self.scheduler.stand_aside,
        )
        operator_key = first_start.operator_key(Context(store, clock), settings)
        sealing_keys = [settings.secrets_key.get_secret_value()] if settings.secrets_key else []
        self.services = Services(
            store,
            clock,
            search,
            public_url=settings.url,
            outbound=replace(outbound or GuardedClient(), trusted_hosts=settings.trusted_hosts),
            sealer=Sealer([*sealing_keys, operator_key]),
            account_limits=account_limits or AccountLimits(),
        )
        self.authenticator = Authenticator(self.services, operator_key)
        self.operator_sessions = OperatorSessions(clock, operator_key)
        self.upkeep = Schedule(self.services)
        self.webhooks = Dispatcher(self.services)
        self.metrics = Metrics()
        self.tracer_provider = tracer_provider(settings)
        per_tenant = settings.tenant_rate_limit
        if per_tenant is None:
            per_tenant = TENANT_RATE_FACTOR * settings.rate_limit
        self._rates = Rates(settings.rate_limit, per_tenant, timer)
        self._quick = ThreadPoolExecutor(QUICK_THREADS, "quick")

    async def admit(self, actor: Actor) -> None:
        """Call it once a request's caller is known. Raises if they, or their tenant, must wait."""
        try:
            self.traffic.identify(_tenant_id(actor))
            if isinstance(actor, Principal):
                self._rates.charge(actor)
        except (Overloaded, RateLimited):
            await asyncio.sleep(REFUSAL_SECONDS)
            raise

    async def run_for(self, actor: Actor, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Runs a signed-in caller's use case off the event loop."""
        return await self.scheduler.run(_tenant_id(actor), partial(work, *args, **kwargs))

    async def run(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Runs short work on the accounts off the event loop."""
        call = partial(work, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._quick, contextvars.copy_context().run, call)

    def start(self) -> None:
        self.services.search.start()
        self.upkeep.start()
        self.webhooks.start()

    def close(self) -> None:
        self.scheduler.close()
        self._quick.shutdown()
        self.upkeep.stop()
        self.webhooks.stop()
        self.services.search.stop()
        self.services.store.close()
        if self.tracer_provider:
            self.tracer_provider.shutdown()


def _model_options(settings: Settings) -> ModelOptions:
    endpoint = None
    if url := settings.embedding_url:
        key = settings.embedding_key.get_secret_value() if settings.embedding_key else None
        endpoint = EndpointOptions(url, key, settings.embedding_dimensions, settings.embedding_timeout)
    prefixes = settings.embedding_query_prefix, settings.embedding_document_prefix
    return ModelOptions(endpoint, *prefixes, reranker=settings.reranker)


def _tenant_id(actor: Actor) -> str:
    return actor.tenant.id if isinstance(actor, Principal) else "operator"
