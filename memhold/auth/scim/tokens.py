"""The token with which a tenant's provider provisions it. It opens /scim/v2 and nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from memhold.auth.context import Context
from memhold.auth.manage import users as user_cases
from memhold.auth.manage.transaction import AdminTransaction, as_provider, await_replication, changing, viewing
from memhold.auth.principals import Actor
from memhold.auth.sso.providers import provisioning_concerns
from memhold.auth.tokens import hash_secret, new_secret
from memhold.clock import iso, iso_or_none
from memhold.errors import NotFound, Unauthenticated, Unavailable
from memhold.schemas.accounts import InTenant
from memhold.schemas.sso import ScimStatus, ScimTokenCreated
from memhold.storage.accounts import scim
from memhold.storage.accounts.scim import ScimToken
from memhold.storage.interface import Tx

PATH = "/scim/v2"
_ACTION = "set up provisioning"


@dataclass(frozen=True)
class Provisioner:
    """The caller behind a token. Each of its transactions checks the token again."""

    context: Context
    token_hash: str
    tenant_id: str

    @contextmanager
    def viewing(self) -> Iterator[AdminTransaction]:
        with self.context.store.accounts.read() as tx:
            yield as_provider(self.context, tx, _stored(tx, self.token_hash).tenant_id)

    @contextmanager
    def changing(self) -> Iterator[AdminTransaction]:
        with self.context.store.accounts.write() as tx:
            yield as_provider(self.context, tx, _stored(tx, self.token_hash).tenant_id)


def authenticate(context: Context, token: str) -> Provisioner:
    with context.store.accounts.read() as tx:
        stored = _stored(tx, hash_secret(token))
    if abs((now := context.clock()) - (stored.last_used_at or 0)) >= 60:
        with suppress(Unavailable), context.store.accounts.write(lazy=True) as tx:
            scim.note_use(tx, stored.token_hash, now)
    return Provisioner(context, stored.token_hash, stored.tenant_id)


def create(context: Context, actor: Actor, request: InTenant) -> ScimTokenCreated:
    """Any earlier token ends."""
    token = new_secret("mhp_")
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin(_ACTION)
        user_cases.require_lasting(admin, "this token")
        replaced = scim.token_of(admin.tx, admin.tenant.id) is not None
        scim.put_token(admin.tx, ScimToken(admin.tenant.id, hash_secret(token), admin.now))
        admin.record("scim.token", admin.tenant.name, replaced=replaced)
    notes = ["The earlier token has ended. Give the provider this one."] if replaced else []
    return ScimTokenCreated(url=context.public_url + PATH, token=token, warnings=await_replication(context, *notes))


def revoke(context: Context, actor: Actor, request: InTenant) -> ScimStatus:
    """Provisioned people and groups stay as they are."""
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin(_ACTION)
        if not scim.delete_token(admin.tx, admin.tenant.id):
            raise NotFound(f"{admin.tenant.name} has no provisioning token.")
        admin.record("scim.revoke", admin.tenant.name)
        now = _status(admin)
    return now.model_copy(update={"warnings": await_replication(context)})


def status(context: Context, actor: Actor, request: InTenant) -> ScimStatus:
    with viewing(context, actor, request.tenant) as admin:
        admin.require_admin(_ACTION)
        return _status(admin)


def _status(admin: AdminTransaction) -> ScimStatus:
    token = scim.token_of(admin.tx, admin.tenant.id)
    return ScimStatus(
        url=admin.context.public_url + PATH,
        token_created_at=iso(token.created_at) if token else None,
        last_used_at=iso_or_none(token.last_used_at if token else None),
        users=scim.count_users(admin.tx, admin.tenant.id),
        groups=len(scim.groups_of_tenant(admin.tx, admin.tenant.id)),
        warnings=provisioning_concerns(admin.tx, admin.tenant.id),
    )


def _stored(tx: Tx, token_hash: str) -> ScimToken:
    if token := scim.token_with(tx, token_hash):
        return token
    raise Unauthenticated("This is not a provisioning token of this server. An admin can run: memhold scim token")
