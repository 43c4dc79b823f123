"""The client for ordinary code."""

import copy
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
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


class Client(Methods):
    """Keeps its connections open, and may be shared by threads.

    Without `url` and `token` it uses MEMHOLD_URL and MEMHOLD_TOKEN, the saved login, or the local server. `timeout` is
    in seconds, for each attempt. A call that is refused for now, or gets no answer, is tried `retries` more times.
    """

    awaited: Literal[False] = False

    def __init__(
        self, url: str | None = None, token: str | None = None, *, timeout: float = 30, retries: int = 4
    ) -> None:
        self._open(Connection.find(url, token, timeout, retries))

    @classmethod
    def through(cls, connection: Connection) -> Self:
        """A client with the same server, credential and end user as the one whose `connection` this is."""
        client = cls.__new__(cls)
        client._open(connection)
        return client

    def _open(self, connection: Connection) -> None:
        self.connection = connection
        # Not an httpx2.Client, whose cookies would pass from one end user's calls to another's.
        self._transport = httpx2.HTTPTransport(**connection.transport_options())
        self._owns_transport = True

    def for_user(self, end_user: str) -> Self:
        """A client that the server confines to one end user. It shares this one's connections, and makes no call."""
        confined = copy.copy(self)
        confined.connection, confined._owns_transport = self.connection.for_user(end_user), False
        return confined

    def iter_timeline(self, **options: Unpack[TimelineOptions]) -> Iterator[MemorySummary]:
        """Every memory that passes the filters, newest first. `limit` is the size of a page."""
        options.setdefault("limit", 100)
        while True:
            page = self.timeline(**options)
            yield from page.results
            if page.next_cursor is None:
                return
            options["cursor"] = page.next_cursor

    def export(self, *, namespaces: Sequence[str] | None = None) -> Iterator[ExportedMemory]:
        """Every memory that the caller may read, whole, with its revisions and links. Forgotten ones are left out."""
        after: int | None = 0
        while after is not None:
            page = self.export_page(after=after, namespaces=namespaces)
            yield from page.memories
            after = page.next

    def save_many(self, memories: Iterable[str | NewMemory]) -> list[SaveReply | MemholdError]:
        """Saves in order. A memory that is refused has its error in its place, and does not stop the rest."""
        return self._batch(map(saving, memories))

    def get_many(self, ids: Iterable[int]) -> list[MemoryReply | MemholdError]:
        """As `save_many`."""
        return self._batch(map(getting, ids))

    def _batch(self, calls: Iterable[Call[R]]) -> list[R | MemholdError]:
        outcomes: list[R | MemholdError] = []
        for call in calls:
            try:
                outcomes.append(self.send(call))
            except MemholdError as error:
                if ends_a_batch(error, outcomes):
                    raise
                outcomes.append(error)
        return outcomes

    def send(self, call: Call[R]) -> R:
        attempts = count()
        while True:
            try:
                response = self._exchange(call)
                if response.status_code == 401 and self.connection.credential.renewable:
                    response = self._exchange(call, refused=True)
                return call.result(self.connection.url, response)
            except MemholdError as error:
                attempt = next(attempts)
                if attempt >= self.connection.retries or (pause := call.pause_after(error, attempt)) is None:
                    raise
            time.sleep(pause)

    def _exchange(self, call: Call[R], *, refused: bool = False) -> httpx2.Response:
        connection = self.connection
        request = call.request(connection.url, connection.bearer(refused=refused), connection.timeout)
        try:
            with closing(self._transport.handle_request(request)) as response:
                response.read()
                return response
        except httpx2.RequestError as error:
            raise unreachable(connection.url, error) from error

    def close(self) -> None:
        """Does nothing on a client from `for_user`, whose connections are shared."""
        if self._owns_transport:
            self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
