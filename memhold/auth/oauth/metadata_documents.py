"""Client ID Metadata Documents: the client's id is the https address of a document that describes it."""

import logging
from urllib.parse import unquote, urlsplit

from authlib.oauth2.rfc6749 import InvalidClientError

from memhold.auth.context import Context
from memhold.auth.oauth import client_metadata, clients, redirects
from memhold.auth.oauth.client_metadata import BadMetadata
from memhold.auth.oauth.clients import Client
from memhold.outbound import FetchFailed, GuardedClient
from memhold.storage.accounts import oauth_clients

log = logging.getLogger(__name__)

FRESH_SECONDS = 3600
DOCUMENT_BYTES = 5 * 1024
_WITHDRAWN = (404, 410)


def bring_up_to_date(context: Context, fetcher: GuardedClient, client_id: str) -> None:
    """Fetches the client's document if it has one and our copy is stale. Call it outside any transaction."""
    if not client_id.startswith("https://") or client_id in clients.BUILT_IN:
        return
    _require_shape(client_id)
    with context.store.accounts.read() as tx:
        copy = oauth_clients.get(tx, client_id, context.clock())
    if copy and context.clock() - copy.stored_at < FRESH_SECONDS:
        return
    try:
        client = _read(client_id, fetcher.get(client_id, DOCUMENT_BYTES))
    except (FetchFailed, BadMetadata) as error:
        reason = error.message if isinstance(error, FetchFailed) else error.description.rstrip(".")
        withdrawn = isinstance(error, FetchFailed) and error.facts.get("http_status") in _WITHDRAWN
        facts = {"client": client_id, "reason": reason, "using_last_copy": bool(copy) and not withdrawn}
        log.warning("client metadata not fetched", extra={"facts": facts})
        if copy is None or withdrawn:
            raise InvalidClientError(f"The client's metadata document cannot be used: {reason}.") from None
        return
    with context.store.accounts.write(lazy=True) as tx:
        clients.store(tx, client, context.clock(), context.account_limits.unused_clients)


def _require_shape(client_id: str) -> None:
    path = unquote(urlsplit(client_id).path) if redirects.acceptable(client_id) else ""
    if path in ("", "/") or {".", ".."} & set(path.split("/")):
        raise InvalidClientError("A client_id that is a URL needs a plain path, and no fragment or user name.")


def _read(client_id: str, body: bytes) -> Client:
    document = client_metadata.decode(body)
    if document.get("client_id") != client_id:
        raise BadMetadata("its client_id is not its own address")
    if "client_secret" in document:
        raise BadMetadata("it publishes a secret")
    if not document.get("client_name"):
        raise BadMetadata("it has no client_name")
    return Client(client_id, client_metadata.understood(document, may_have_secret=False))
