"""Counts the requests in progress and their bytes, by tenant, and refuses those over the limits."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from memhold.errors import Unavailable
from memhold.server.limits.capacity import Capacity

# Only the bytes of a body beyond these count against the limits, so that large bodies never crowd out small ones.
FREE_BODY_BYTES = 64 * 1024


class Overloaded(Unavailable):
    code = "overloaded"

    def __init__(self, cause: str) -> None:
        super().__init__(f"The server is busy, so nothing was done: {cause}. Try again shortly.", retry_after=2)


@dataclass(eq=False, slots=True)
class Ticket:
    """One request. Its tenant is None until its caller is known."""

    since: float
    tenant: str | None = None
    held_bytes: int = 0


_current: ContextVar[Ticket] = ContextVar("ticket")


class Traffic:
    """Changed only on the event loop's thread."""

    def __init__(self, capacity: Capacity) -> None:
        self._capacity = capacity
        self.tickets: set[Ticket] = set()
        self._requests: Counter[str | None] = Counter()
        self._bytes: Counter[str | None] = Counter()
        self._uploads: dict[asyncio.Timeout, None] = {}

    @contextmanager
    def arrival(self) -> Iterator[Ticket]:
        if len(self.tickets) >= self._capacity.requests:
            raise Overloaded("it has as many requests in progress as it can hold")
        ticket = Ticket(time.monotonic())
        self.tickets.add(ticket)
        self._count(ticket, 1)
        reset = _current.set(ticket)
        try:
            yield ticket
        finally:
            _current.reset(reset)
            self._count(ticket, -1)
            self.tickets.remove(ticket)

    def identify(self, tenant: str) -> None:
        """Counts the current request against this tenant. /health and /metrics have no ticket, and are not counted."""
        if (ticket := _current.get(None)) is None:
            return
        if self._requests[tenant] >= self._capacity.requests_per_tenant:
            raise Overloaded(f"{self._capacity.requests_per_tenant} requests like this one are in progress")
        self._count(ticket, -1)
        ticket.tenant = tenant
        self._count(ticket, 1)

    @asynccontextmanager
    async def anonymous_upload(self) -> AsyncIterator[None]:
        """Wraps reading the body of a caller who is not signed in. At the limit, the oldest such read is cut off."""
        if len(self._uploads) >= self._capacity.anonymous_uploads:
            del self._uploads[slowest := next(iter(self._uploads))]
            slowest.reschedule(0)
        self.identify("anonymous")
        try:
            async with asyncio.timeout(None) as deadline:
                self._uploads[deadline] = None
                try:
                    yield
                finally:
                    self._uploads.pop(deadline, None)
        except TimeoutError:
            raise Overloaded("this request's body was the slowest of many to arrive") from None

    def count_body(self, ticket: Ticket, received: int) -> None:
        """Counts a body of which `received` bytes have arrived."""
        more = received - FREE_BODY_BYTES - ticket.held_bytes
        if more > 0:
            tenant_is_full = self._bytes[ticket.tenant] + more > self._capacity.body_bytes_per_tenant
            if tenant_is_full or self._bytes.total() + more > self._capacity.body_bytes:
                raise Overloaded("too many large requests are in progress")
            self._bytes[ticket.tenant] += more
            ticket.held_bytes += more

    def _count(self, ticket: Ticket, sign: int) -> None:
        self._requests[ticket.tenant] += sign
        self._bytes[ticket.tenant] += sign * ticket.held_bytes
        if not self._requests[ticket.tenant]:
            del self._requests[ticket.tenant], self._bytes[ticket.tenant]
