"""Bearer keys and connected clients, and the keys that sign access tokens."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from memhold.schemas.accounts import InTenant
from memhold.schemas.base import Arguments, Label, Reply, as_list
from memhold.schemas.names import Name, Pattern, Patterns


class NewKey(InTenant):
    agent: Name
    user: Name | None = None
    label: Label = ""
    read_only: bool = False
    manage: bool = False
    namespaces: Patterns | None = None
    expires: Label | None = None
    write_in: Annotated[
        Annotated[tuple[Pattern, ...], Field(max_length=50), BeforeValidator(as_list)] | None,
        Field(description="Makes a new bot narrow: beside its own namespace, it writes only in these"),
    ] = None


class KeyFilter(InTenant):
    agent: Name | None = None
    include_ended: bool = False


class KeyId(InTenant):
    id: Label


class KeyView(Reply):
    id: str
    kind: Literal["key", "oauth"]
    label: str
    agent: str
    user: str | None
    status: Literal["active", "revoked", "expired"]
    read_only: bool
    manage: bool
    namespaces: list[str] | None
    created_at: str
    expires_at: str | None
    last_used_at: str | None


class CreatedKey(KeyView):
    """The token is shown only here."""

    token: str


class KeyList(Reply):
    keys: list[KeyView]


class KeyRevoked(Reply):
    id: str
    agent: str
    status: Literal["revoked"]
    warnings: list[str]


class SigningKeyRotation(Arguments):
    revoke_old: bool = False


class SigningKeyView(Reply):
    id: str
    created_at: str
    retired_at: str | None


class SigningKeyList(Reply):
    keys: list[SigningKeyView]


class SigningKeyRotated(SigningKeyView):
    warnings: list[str]
