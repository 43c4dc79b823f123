"""Makes every form safe to send twice: a repeat gets the first answer again, and has no effect of its own.

Each page's CSRF token holds a random part, so a repeat is the same token with the same address and fields, from the
same browser. The record is in the accounts database, which every node shares and a restart keeps. An answer may hold
a new key or session, so it is sealed under a key made from the request itself, which the server does not store.
"""

import asyncio
import hmac
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from starlette.responses import Response, StreamingResponse

from memhold.auth.people.sessions import SESSION_SECONDS, Session
from memhold.auth.sealing import Sealer
from memhold.auth.tokens import hash_secret
from memhold.errors import Conflict, Unavailable
from memhold.server import logs
from memhold.server.pages.browser_request import BrowserRequest, out_of_date
from memhold.storage.accounts import submissions
from memhold.storage.accounts.submissions import Submission

# Only a double click or a retry repeats a form that was redirected. A page can be reloaded at any time.
REDIRECT_SECONDS = 120
PAGE_SECONDS = 600
# After this long, the node that was handling a form is taken to have stopped.
HANDLING_SECONDS = 300
_WAIT_SECONDS, _POLL_SECONDS = 60, 0.05
_LARGEST_PAGE = 64 * 1024
_PURPOSE = "form reply"


class _Reply(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: str
    old_session_hash: str
    session: str  # the browser's token after the form


class SentForm:
    """Make it before the form is handled."""

    def __init__(self, browser: BrowserRequest) -> None:
        self._browser, self._run = browser, browser.runtime.run
        self._accounts, self._clock = browser.runtime.services.store.accounts, browser.runtime.services.clock
        self._session = browser.session_token
        request = json.dumps([browser.given_token, browser.here, sorted(map(repr, browser.form.multi_items()))])
        secret = hmac.new(browser.device.id.encode(), request.encode(), "sha256").hexdigest()
        self._id, self._sealer = hash_secret(secret), Sealer([secret])

    async def handle_once(self, handle: Callable[[], Awaitable[Response]]) -> Response:
        """A refusal is not remembered: it changed nothing, and the same form may succeed later."""
        while not await self._run(self._claim):
            if earlier := await self.earlier_answer():
                return earlier
        response = None
        try:
            response = await handle()
            return response
        finally:
            with suppress(Unavailable):
                await self._run(self._finish, response)

    async def earlier_answer(self) -> Response | None:
        """None if this form was not sent before. Waits if it is still being handled."""
        deadline = time.monotonic() + _WAIT_SECONDS
        while (found := await self._run(self._look_up)) and found.sealed_reply is None:
            if time.monotonic() > deadline:
                raise Conflict("This form was sent before, and is still being handled. Check whether it took effect.")
            await asyncio.sleep(_POLL_SECONDS)
        if found is None:
            return None
        logs.note(outcome="repeated")
        if not found.sealed_reply or (found.reply_until or 0) <= self._clock():
            raise Conflict("This form was sent before, so nothing more was done. What it showed is no longer kept.")
        return self._replay(_Reply(*json.loads(self._sealer.unseal(found.sealed_reply, _PURPOSE))))

    def _replay(self, reply: _Reply) -> Response:
        """The browser may or may not have received the session that the first answer gave it."""
        browser = self._browser
        if self._session != reply.session and hash_secret(self._session) != reply.old_session_hash:
            raise out_of_date()
        if reply.body and browser.signed_in is None:
            raise out_of_date()
        if self._session != reply.session:
            browser.keep(Session(reply.session, complete=True) if reply.session else None)
        response = Response(reply.body, reply.status)
        response.raw_headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in reply.headers]
        return response

    def _claim(self) -> bool:
        """Whether this request is the one to handle the form."""
        try:
            with self._accounts.write(lazy=True) as tx:
                return submissions.claim(tx, self._id, self._clock(), self._clock() + HANDLING_SECONDS)
        except Unavailable:  # a full disk must not stop people from erasing
            return self._look_up() is None

    def _look_up(self) -> Submission | None:
        with self._accounts.read() as tx:
            return submissions.get(tx, self._id, self._clock())

    def _finish(self, response: Response | None) -> None:
        browser, now = self._browser, self._clock()
        if response is None or not self._had_effect(response):
            with self._accounts.write(lazy=True) as tx:
                submissions.delete(tx, self._id)
            return
        headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in response.raw_headers]
        body = bytes(response.body).decode()
        reply = _Reply(response.status_code, headers, body, hash_secret(self._session), browser.session_token)
        until = now + (PAGE_SECONDS if body else REDIRECT_SECONDS)
        done = Submission(self._sealer.seal(json.dumps(reply), _PURPOSE), until)
        user = browser.signed_in.user if browser.signed_in else None
        with self._accounts.write(lazy=True) as tx:
            submissions.finish(tx, self._id, user.id if user else None, done, now + SESSION_SECONDS if body else until)

    def _had_effect(self, response: Response) -> bool:
        """Downloads and long previews change nothing. Nor does a stranger's form, unless it signs them in."""
        browser = self._browser
        if response.status_code >= 400 or browser.changed_nothing or isinstance(response, StreamingResponse):
            return False
        signs_in = browser.session_token not in ("", self._session)
        return (browser.signed_in is not None or signs_in) and len(response.body) <= _LARGEST_PAGE
