"""A person's own password."""

from memhold.auth.context import Context
from memhold.auth.manage.transaction import AdminTransaction, await_replication, changing
from memhold.auth.people import passwords, throttle
from memhold.auth.people.sessions import user_of
from memhold.auth.principals import Principal
from memhold.clock import iso_or_none
from memhold.errors import Invalid
from memhold.schemas.base import Arguments, Result
from memhold.storage.accounts import agents, browsers, credentials, grants, second_factors
from memhold.storage.accounts import passwords as password_rows
from memhold.storage.records import User


class Confirmed(Arguments):
    password: passwords.Typed


class PasswordChange(Confirmed):
    new_password: passwords.NewPassword
    end_grants: bool = False


def summary(context: Context, person: Principal, request: Arguments) -> Result:
    user = user_of(person)
    with context.store.accounts.read() as tx:
        stored = password_rows.get(tx, user.id)
        return {
            "password_changed_at": iso_or_none(stored.changed_at if stored else None),
            "totp": second_factors.is_on(tx, user.id),
            "recovery_codes_left": second_factors.codes_left(tx, user.id),
        }


def change_password(context: Context, person: Principal, request: PasswordChange) -> Result:
    """Ends every browser session, this one too."""
    user = confirm(context, person, request)
    digest = passwords.hashed(request.new_password)
    with changing(context, person, None) as scope:
        ended = set_password(scope, scope.user_named(user.name), digest, end_grants=request.end_grants)
    return await_replication(context, {"grants_ended": ended})


def confirm(context: Context, person: Principal, request: Confirmed) -> User:
    """A browser left signed in is not enough to take an account over."""
    user = user_of(person)
    limits = [throttle.Limit(("confirm", user.id), 5)]
    with context.store.accounts.write(lazy=True) as tx:
        throttle.charge(tx, limits, context.clock())
        stored = password_rows.get(tx, user.id)
    if not passwords.matches(stored.hash if stored else None, request.password):
        raise Invalid("That is not your current password. Nothing was changed.")
    with context.store.accounts.write(lazy=True) as tx:
        throttle.succeed(tx, limits)
    return user


def set_password(scope: AdminTransaction, user: User, digest: str, *, end_grants: bool = False) -> int:
    """Returns how many clients and keys `end_grants` ended."""
    password_rows.put(scope.tx, user.id, password_rows.Password(digest, scope.now))
    browsers.end_sessions(scope.tx, user.id)
    browsers.forget_all(scope.tx, user.id)
    ended = _end_grants(scope, user) if end_grants else 0
    scope.record("user.password", user.name, grants_ended=ended)
    return ended


def _end_grants(scope: AdminTransaction, user: User) -> int:
    """What someone with the old password could have left behind: invitations, shares, clients and keys."""
    password_rows.end_invitations_by(scope.tx, user.id)
    theirs = {agent.id: agent.name for agent in agents.of_user(scope.tx, user.id)}
    for root in (f"users/{user.name}", *(f"agents/{name}" for name in theirs.values())):
        grants.delete_on(scope.tx, user.tenant_id, root)
    ending = [
        credential
        for credential in credentials.of_tenant(scope.tx, user.tenant_id)
        if credential.agent_id in theirs and credential.active(scope.now)
    ]
    for credential in ending:
        credentials.revoke(scope.tx, credential.id, scope.now)
    return len(ending)
