"""The requests that are in the server now, by tenant, and the bounds on how many and how large."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from memhold.errors import Unavailable

MOST_REQUESTS = 400
MOST_REQUESTS_A_TENANT = 256
MOST_STRANGERS_SENDING = 64
# Bodies count from the first byte beyond this, so that large ones never crowd out small ones.
FREE_BODY_BYTES = 64 * 1024
BODY_BYTES = 32 * 1024 * 1024
BODY_BYTES_A_TENANT = 12 * 1024 * 1024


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

    def __init__(self) -> None:
        self.tickets: set[Ticket] = set()
        self._requests: Counter[str | None] = Counter()
        self._bytes: Counter[str | None] = Counter()
        self._sending: dict[asyncio.Timeout, None] = {}

    @contextmanager
    def arrival(self) -> Iterator[Ticket]:
        if len(self.tickets) >= MOST_REQUESTS:
            raise Overloaded("it has as many requests in hand as it can hold")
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
        """Says whose the request in hand is, unless that is one which is never turned away."""
        if (ticket := _current.get(None)) is None:
            return
        if self._requests[tenant] >= MOST_REQUESTS_A_TENANT:
            raise Overloaded(f"{MOST_REQUESTS_A_TENANT} requests like this one are in hand")
        self._count(ticket, -1)
        ticket.tenant = tenant
        self._count(ticket, 1)

    @asynccontextmanager
    async def stranger_sending(self) -> AsyncIterator[None]:
        """Around reading the body of a caller who is not signed in. A newcomer displaces the slowest of them."""
        if len(self._sending) >= MOST_STRANGERS_SENDING:
            del self._sending[slowest := next(iter(self._sending))]
            slowest.reschedule(0)
        self.identify("strangers")
        try:
            async with asyncio.timeout(None) as deadline:
                self._sending[deadline] = None
                try:
                    yield
                finally:
                    self._sending.pop(deadline, None)
        except TimeoutError:
            raise Overloaded("this request's body was the slowest of many to arrive") from None

    def hold(self, ticket: Ticket, received: int) -> None:
        """Accounts for a body of which `received` bytes have arrived."""
        more = received - FREE_BODY_BYTES - ticket.held_bytes
        if more > 0:
            if self._bytes[ticket.tenant] + more > BODY_BYTES_A_TENANT or self._bytes.total() + more > BODY_BYTES:
                raise Overloaded("too many large requests are in hand")
            self._bytes[ticket.tenant] += more
            ticket.held_bytes += more

    def _count(self, ticket: Ticket, sign: int) -> None:
        self._requests[ticket.tenant] += sign
        self._bytes[ticket.tenant] += sign * ticket.held_bytes
        if not self._requests[ticket.tenant]:
            del self._requests[ticket.tenant], self._bytes[ticket.tenant]
