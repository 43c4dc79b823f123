"""Scopes are a coarse view of a credential. Namespaces are chosen at consent, and grants do the rest."""

from dataclasses import replace

from memhold.storage.records import Credential

READ, WRITE, MANAGE = "memory:read", "memory:write", "manage"
EVERYDAY = (READ, WRITE)


def understood(asked: str | None, *, may_manage: bool) -> str:
    """Unknown scopes are dropped and not refused, and asking for none of ours is asking for the usual."""
    words = (asked or "").split()
    writing = [WRITE] if WRITE in words or READ not in words else []
    return " ".join([READ, *writing, *([MANAGE] if may_manage and MANAGE in words else [])])


def of(credential: Credential) -> str:
    return " ".join([READ, *([] if credential.read_only else [WRITE]), *([MANAGE] if credential.manage else [])])


def narrowed(credential: Credential, scope: str) -> Credential:
    words = scope.split()
    read_only, manage = credential.read_only or WRITE not in words, credential.manage and MANAGE in words
    return replace(credential, read_only=read_only, manage=manage)
