"""Gives each editor an agent and a key of its own, and takes the key back."""

import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from memhold.client import config, local_server
from memhold.client.hooks.saves import send_save
from memhold.client.hooks.spool import Spool
from memhold.client.http import Client, Refused
from memhold.client.identity import Identity, agent_folder, identity_file, read_identity, write_identity
from memhold.client.private_files import NewerFormat
from memhold.errors import Forbidden, Invalid, MemholdError

_TIMEOUT = 30
_LONGEST_NAME = 64


class Keys:
    """Acts as the person who runs `memhold setup`. The server is contacted only when a key is needed."""

    def __init__(self, url: str | None, token: str | None) -> None:
        self._url, self._token = url, token

    def provide(self, editor: str, *, own_token: bool = False) -> tuple[Identity, bool]:
        """The editor's identity, and whether it is new. With `own_token` the editor gets the caller's very key."""
        me, old = self._me, current_identity(editor)
        if me["operator"]:
            raise Forbidden("An editor's key belongs to a person, not to the operator. Run `memhold login URL` first.")
        if own_token and config.find_target(self._url, self._token).login:
            raise Invalid("A login's token expires, so no editor can keep it. Drop --use-token, or set MEMHOLD_TOKEN.")
        if not own_token and not me["manages"]:
            raise Forbidden(
                f"The key of {me['agent']} may not make a key for {editor}. Run `memhold login URL` first, "
                "or pass --use-token to give the editor this very key."
            )
        agent = me["agent"] if own_token else f"{me['user'][: _LONGEST_NAME - len(editor) - 1]}-{editor}"
        folder = agent_folder(str(self._local_data or self._client.url), me["tenant"], agent)
        if old and old.folder == folder and (old.token == self._client.token if own_token else _works(old)):
            return old, False
        if own_token:
            key: dict[str, Any] = {"token": self._client.token, "id": None}
        else:
            key = self._client.request("POST", "/keys", {"agent": agent, "user": me["user"], "label": "memhold setup"})
        identity = Identity(self._client.url, key["token"], folder, self._local_data, me["tenant"], agent, key["id"])
        write_identity(identity_file(editor), identity)
        if old and old.token != identity.token:
            with suppress(MemholdError):  # it is dead already, or on a server that this login has no say over
                self._revoke(old)
        return identity, True

    def withdraw(self, editor: str, identity: Identity) -> list[str]:
        """Returns what is left for the person to do."""
        notes = []
        spool = Spool(identity.folder)
        with suppress(MemholdError):
            client = identity.client(_TIMEOUT)
            spool.deliver(lambda save: send_save(client, save, identity.agent), time.monotonic() + _TIMEOUT)
        if waiting := len(spool.waiting()):
            notes.append(f"{waiting} unsent captures stay in {spool.folder}, and go if you set {editor} up again.")
        try:
            self._revoke(identity)
        except MemholdError as error:
            notes.append(f"Its key is still valid: {error.message} Run `memhold key revoke {identity.key_id}`.")
        identity_file(editor).unlink()
        return notes

    def _revoke(self, identity: Identity) -> None:
        if identity.key_id is None:
            return
        if identity.client(_TIMEOUT).url != self._client.url:
            raise Invalid(f"You are not signed in to {identity.url}.")
        self._client.request("DELETE", f"/keys/{identity.key_id}")

    @cached_property
    def _local_data(self) -> Path | None:
        return local_server.local_data(self._url, self._token)

    @cached_property
    def _client(self) -> Client:
        if self._local_data:
            local_server.ensure_running(self._local_data)
        return config.connect(self._url, self._token, timeout=_TIMEOUT)

    @cached_property
    def _me(self) -> dict[str, Any]:
        return self._client.request("GET", "/whoami")


def current_identity(editor: str) -> Identity | None:
    """A damaged file counts as none, so that running set-up again repairs it."""
    try:
        return read_identity(identity_file(editor))
    except NewerFormat:
        raise
    except Invalid:
        return None


def _works(identity: Identity) -> bool:
    try:
        identity.client(_TIMEOUT).request("GET", "/whoami")
    except Refused as refusal:
        if refusal.status != 401:
            raise
        return False
    return True
