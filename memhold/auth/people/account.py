"""A person's own password."""

from memhold.auth import passwords
from memhold.auth.context import Context
from memhold.auth.manage.transaction import AdminTransaction, await_replication, changing
from memhold.auth.people import throttle
from memhold.auth.people.sessions import user_of
from memhold.auth.principals import Principal
from memhold.clock import iso_or_none
from memhold.errors import Invalid
from memhold.schemas.base import Arguments
from memhold.schemas.sign_in import AccountSecurity, CurrentPassword, PasswordChange, PasswordChanged
from memhold.storage.accounts import agents, browsers, credentials, grants, second_factors
from memhold.storage.accounts import passwords as password_rows
from memhold.storage.records import User


def summary(context: Context, person: Principal, request: Arguments) -> AccountSecurity:
    user = user_of(person)
    with context.store.accounts.read() as tx:
        stored = password_rows.get(tx, user.id)
        return AccountSecurity(
            password_changed_at=iso_or_none(stored.changed_at if stored else None),
            totp=second_factors.is_on(tx, user.id),
            recovery_codes_left=second_factors.codes_left(tx, user.id),
        )


def change_password(context: Context, person: Principal, request: PasswordChange) -> PasswordChanged:
    """Ends every browser session, this one too."""
    user = confirm(context, person, request)
    digest = passwords.hashed(request.new_password)
    with changing(context, person, None) as admin:
        ended = set_password(admin, admin.user_named(user.name), digest, end_grants=request.end_grants)
    return PasswordChanged(grants_ended=ended, warnings=await_replication(context))


def confirm(context: Context, person: Principal, request: CurrentPassword) -> User:
    """A browser left signed in is not enough to take an account over."""
    user = user_of(person)
    limits = [throttle.Limit(("confirm", user.id), 5)]
    with context.store.accounts.write(lazy=True) as tx:
        throttle.charge(context, tx, limits)
        stored = password_rows.get(tx, user.id)
    if stored is None:
        raise Invalid("This account has no password. Your company looks after how you sign in.")
    if not passwords.matches(stored.hash, request.password):
        raise Invalid("That is not your current password. Nothing was changed.")
    with context.store.accounts.write(lazy=True) as tx:
        throttle.succeed(tx, limits)
    return user


def set_password(admin: AdminTransaction, user: User, digest: str, *, end_grants: bool = False) -> int:
    """Returns how many clients and keys `end_grants` ended."""
    password_rows.put(admin.tx, user.id, password_rows.Password(digest, admin.now))
    browsers.end_sessions(admin.tx, user.id)
    browsers.forget_all(admin.tx, user.id)
    ended = end_all_access(admin, user) if end_grants else 0
    admin.record("user.password", user.name, grants_ended=ended)
    return ended


def end_all_access(admin: AdminTransaction, user: User) -> int:
    """What someone with the old password could have left behind: invitations, shares, clients and keys."""
    password_rows.end_invitations_by(admin.tx, user.id)
    theirs = {agent.id: agent.name for agent in agents.of_user(admin.tx, user.id)}
    for root in (f"users/{user.name}", *(f"agents/{name}" for name in theirs.values())):
        grants.delete_on(admin.tx, user.tenant_id, root)
    ending = [
        credential
        for credential in credentials.of_tenant(admin.tx, user.tenant_id)
        if credential.agent_id in theirs and credential.active(admin.now)
    ]
    for credential in ending:
        credentials.revoke(admin.tx, credential.id, admin.now)
    return len(ending)
