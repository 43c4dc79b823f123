"""The operator's sign-in to their own page. It opens nothing else, and changes nothing."""

import hmac

from memhold.auth.people.sessions import Browser
from memhold.auth.tokens import hash_secret
from memhold.clock import Clock
from memhold.errors import Unauthenticated

SECONDS = 3600


class OperatorSessions:
    """A token is signed, not stored, so that the page opens on a full disk. Changing the operator key ends them all."""

    def __init__(self, clock: Clock, operator_key: str) -> None:
        self._clock = clock
        self._key_hash = hash_secret(operator_key)

    def start(self, browser: Browser, key: str) -> str:
        """Attempts are not throttled, here or on the API: the key has at least 32 characters."""
        if hmac.compare_digest(hash_secret(key), self._key_hash):
            return self._token(browser, int(self._clock()) + SECONDS)
        raise Unauthenticated("That is not the operator key.")

    def is_open(self, browser: Browser, token: str) -> bool:
        until = token.partition(".")[0]
        if not (until.isascii() and until.isdigit() and len(until) < 16):
            return False
        genuine = hmac.compare_digest(token.encode(), self._token(browser, int(until)).encode())
        return genuine and self._clock() < int(until)

    def _token(self, browser: Browser, until: int) -> str:
        signed = f"operator session {browser.id} {until}".encode()
        return f"{until}.{hmac.new(self._key_hash.encode(), signed, 'sha256').hexdigest()}"
