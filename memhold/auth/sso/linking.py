"""Seeing and changing which company account a person has, other than through a sign-in."""

from memhold.auth.context import Context
from memhold.auth.manage.transaction import await_replication, changing, require_operator
from memhold.auth.people.sessions import user_of
from memhold.auth.principals import Actor, Principal
from memhold.auth.sso.providers import required_provider
from memhold.clock import iso_or_none
from memhold.errors import Conflict, NotFound
from memhold.schemas.accounts import Named
from memhold.schemas.base import Arguments
from memhold.schemas.sso import IdentityChanged, IdentityLink, OwnIdentity
from memhold.storage.accounts import browsers, former_guests, passwords, sso
from memhold.storage.accounts.sso import Identity


def own(context: Context, person: Principal, request: Arguments) -> OwnIdentity:
    user = user_of(person)
    with context.store.accounts.read() as tx:
        provider, identity = sso.provider(tx, user.tenant_id), sso.identity_of(tx, user.id)
        current = identity if identity and provider and identity.issuer == provider.issuer else None
        return OwnIdentity(
            issuer=provider.issuer if provider else None,
            linked=current is not None,
            email=current.email if current else None,
            signed_in_at=iso_or_none(current.signed_in_at if current else None),
            has_password=passwords.get(tx, user.id) is not None,
        )


def link(context: Context, actor: Actor, request: IdentityLink) -> IdentityChanged:
    require_operator(actor, "link a company account to a person, which opens their private memories")
    with changing(context, actor, request.tenant) as admin:
        user, issuer = admin.user_named(request.name), required_provider(admin.tx, admin.tenant.id).issuer
        known = sso.identity(admin.tx, admin.tenant.id, issuer, request.subject)
        if known and known.user_id != user.id:
            holder = admin.user_with_id(known.user_id).name
            raise Conflict(f"That company account is linked to {holder}. First: memhold sso unlink {holder}")
        if known is None:
            sso.put_identity(admin.tx, Identity(user.id, user.tenant_id, issuer, request.subject))
            passwords.end_link(admin.tx, user.id)
            browsers.end_sessions(admin.tx, user.id)
            admin.record("sso.link", user.name, issuer=issuer, subject=request.subject)
    return IdentityChanged(name=user.name, warnings=await_replication(context))


def unlink(context: Context, actor: Actor, request: Named) -> IdentityChanged:
    """Not for admins or the person: an account without a link is one that the company can no longer close."""
    require_operator(actor, "unlink a company account")
    with changing(context, actor, request.tenant) as admin:
        user = admin.user_named(request.name)
        former_guests.remember(admin.tx, user)
        if not sso.delete_identity(admin.tx, user.id):
            raise NotFound(f"{user.name} has no company account linked.")
        browsers.end_sessions(admin.tx, user.id)
        admin.record("sso.unlink", user.name)
    return IdentityChanged(name=user.name, warnings=await_replication(context))
