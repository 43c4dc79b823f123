"""The client for asyncio."""

import asyncio
import copy
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import aclosing
from itertools import count
from typing import Literal, Self, TypeVar, Unpack

import httpx2

from memhold.client.library.calls import Call, ends_a_batch, unreachable
from memhold.client.library.connection import Connection
from memhold.client.library.methods import Methods, getting, saving
from memhold.client.library.options import NewMemory, TimelineOptions
from memhold.errors import MemholdError
from memhold.schemas.editing import SaveReply
from memhold.schemas.exporting import ExportedMemory
from memhold.schemas.memories import MemorySummary
from memhold.schemas.reading import MemoryReply

R = TypeVar("R")


class AsyncClient(Methods):
    """As `Client`, with methods to await. Use it within one event loop."""

    awaited: Literal[True] = True

    def __init__(
        self, url: str | None = None, token: str | None = None, *, timeout: float = 30, retries: int = 4
    ) -> None:
        self.connection = Connection.find(url, token, timeout, retries)
        # Not an httpx2.AsyncClient, whose cookies would pass from one end user's calls to another's.
        self._transport = httpx2.AsyncHTTPTransport(**self.connection.transport_options())
        self._owns_transport = True

    def for_user(self, end_user: str) -> Self:
        """A client that the server confines to one end user. It shares this one's connections, and makes no call."""
        confined = copy.copy(self)
        confined.connection, confined._owns_transport = self.connection.for_user(end_user), False
        return confined

    async def iter_timeline(self, **options: Unpack[TimelineOptions]) -> AsyncIterator[MemorySummary]:
        """Every memory that passes the filters, newest first. `limit` is the size of a page."""
        options.setdefault("limit", 100)
        while True:
            page = await self.timeline(**options)
            for memory in page.results:
                yield memory
            if page.next_cursor is None:
                return
            options["cursor"] = page.next_cursor

    async def export(self, *, namespaces: Sequence[str] | None = None) -> AsyncIterator[ExportedMemory]:
        """Every memory that the caller may read, whole, with its revisions and links. Forgotten ones are left out."""
        after: int | None = 0
        while after is not None:
            page = await self.export_page(after=after, namespaces=namespaces)
            for memory in page.memories:
                yield memory
            after = page.next

    async def save_many(self, memories: Iterable[str | NewMemory]) -> list[SaveReply | MemholdError]:
        """Saves in order. A memory that is refused has its error in its place, and does not stop the rest."""
        return await self._batch(map(saving, memories))

    async def get_many(self, ids: Iterable[int]) -> list[MemoryReply | MemholdError]:
        """As `save_many`."""
        return await self._batch(map(getting, ids))

    async def _batch(self, calls: Iterable[Call[R]]) -> list[R | MemholdError]:
        outcomes: list[R | MemholdError] = []
        for call in calls:
            try:
                outcomes.append(await self.send(call))
            except MemholdError as error:
                if ends_a_batch(error, outcomes):
                    raise
                outcomes.append(error)
        return outcomes

    async def send(self, call: Call[R]) -> R:
        attempts = count()
        while True:
            try:
                response = await self._exchange(call)
                if response.status_code == 401 and self.connection.credential.renewable:
                    response = await self._exchange(call, refused=True)
                return call.result(self.connection.url, response)
            except MemholdError as error:
                attempt = next(attempts)
                if attempt >= self.connection.retries or (pause := call.pause_after(error, attempt)) is None:
                    raise
            await asyncio.sleep(pause)

    async def _exchange(self, call: Call[R], *, refused: bool = False) -> httpx2.Response:
        connection = self.connection
        renewable = connection.credential.renewable  # then it may wait for a lock, or for the network
        token = await asyncio.to_thread(connection.bearer, refused=refused) if renewable else connection.bearer()
        request = call.request(connection.url, token, connection.timeout)
        try:
            async with aclosing(await self._transport.handle_async_request(request)) as response:
                await response.aread()
                return response
        except httpx2.RequestError as error:
            raise unreachable(connection.url, error) from error

    async def close(self) -> None:
        """Does nothing on a client from `for_user`, whose connections are shared."""
        if self._owns_transport:
            await self._transport.aclose()

    aclose = close

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()
