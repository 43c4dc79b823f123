"""Invitations and resets: links that set a password once. Whoever makes one passes it on, so no mail is sent."""

from memhold.auth import principals
from memhold.auth.authentication import hash_secret, new_secret
from memhold.auth.context import Context
from memhold.auth.manage import users as user_cases
from memhold.auth.manage.transaction import AdminTransaction, Named, await_replication, changing
from memhold.auth.people import account, passwords, sessions
from memhold.auth.people.sessions import Browser, Session
from memhold.auth.principals import Actor, Principal
from memhold.clock import DAY, iso
from memhold.errors import Conflict, Forbidden, Invalid, NotFound
from memhold.periods import expiry
from memhold.schemas.base import Arguments, Label, Result
from memhold.storage import audit
from memhold.storage.accounts import browsers, credentials, second_factors, users
from memhold.storage.accounts import passwords as password_rows
from memhold.storage.accounts.passwords import LinkKind, PasswordLink
from memhold.storage.interface import Tx
from memhold.storage.records import Role, Tenant, User
from memhold.storage.vault import namespaces

LONGEST_DAYS = 30


class Invitation(Named):
    role: Role | None = None
    expires: Label = "7d"


class Reset(Named):
    clear_totp: bool = False
    expires: Label = "1d"


class Choice(Arguments):
    password: passwords.NewPassword
    end_grants: bool = False


def invite(context: Context, actor: Actor, request: Invitation) -> Result:
    """Adds the person if they are new. The result's `path` goes after the public URL, and is shown only here."""
    with changing(context, actor, request.tenant) as scope:
        user = users.named(scope.tx, scope.tenant.id, request.name)
        if user is None or not scope.is_self(user.id):
            scope.require_admin("invite people")
        user = user or user_cases.make(scope, request.name, request.role or "member")
        if password_rows.get(scope.tx, user.id):
            raise Conflict(f"{user.name} has already joined. For a lost password: memhold user reset {user.name}")
        if request.role not in (None, user.role):
            raise Conflict(f"{user.name} is here as {user.role}. First: memhold user role {user.name} {request.role}")
        if not _untouched(context, scope.tx, scope.tenant, user):
            scope.require_self(user, f"invite {user.name}, who has had agents, memories or a private share")
        link = _issue(scope, user, "invitation", request.expires)
    return await_replication(context, link)


def reset(context: Context, actor: Actor, request: Reset) -> Result:
    """The old password works until the link is used."""
    with changing(context, actor, request.tenant) as scope:
        user = scope.user_named(request.name)
        scope.require_self(user, f"reset {user.name}'s password")
        if request.clear_totp:
            if scope.user is not None:
                raise Forbidden("Only the operator may turn two-step sign-in off this way. Use a recovery code.")
            second_factors.delete(scope.tx, user.id)
            browsers.end_sessions(scope.tx, user.id)
            scope.record("user.totp_off", user.name)
        link = _issue(scope, user, "reset", request.expires)
    return await_replication(context, link)


def describe(context: Context, token: str) -> Result:
    """Does not use the link up: chat programs fetch a link to preview it."""
    with context.store.accounts.read() as tx:
        link, person = _open(context, tx, token)
    return {"kind": link.kind, "team": person.tenant.name, "username": sessions.user_of(person).name}


def redeem(context: Context, browser: Browser, token: str, request: Choice) -> Session:
    """Signs the person in, though a link never stands in for their one-time code."""
    describe(context, token)
    digest = passwords.hashed(request.password)
    with context.store.accounts.write() as tx:
        _, person = _open(context, tx, token)
        user, scope = sessions.user_of(person), AdminTransaction(context, tx, person, person.tenant, context.clock())
        account.set_password(scope, user, digest, end_grants=request.end_grants)
        session = sessions.start(tx, user.id, browser, scope.now, complete=not second_factors.is_on(tx, user.id))
    context.store.accounts.await_copy()
    return session


def _issue(scope: AdminTransaction, user: User, kind: LinkKind, expires: str) -> Result:
    user_cases.require_lasting(scope)
    inviter_id = scope.user.id if scope.user and not scope.is_self(user.id) else None
    expires_at = expiry("expires", expires, scope.now)
    if expires_at is None or expires_at > scope.now + LONGEST_DAYS * DAY:
        raise Invalid(f"A link lasts {LONGEST_DAYS} days at most. Give `expires` as a duration such as 2d.")
    link, maker = PasswordLink(user.id, kind, inviter_id, expires_at), scope.actor.credential
    # The token names the credential that it ends with. The stored hash covers that part too, so it cannot be cut off.
    token = new_secret("mhl_") + (f".{maker.id}" if maker else "")
    password_rows.put_link(scope.tx, link, hash_secret(token))
    scope.record("user.invite" if kind == "invitation" else "user.reset", user.name)
    return {"name": user.name, "role": user.role, "path": f"/{kind}/{token}", "expires_at": iso(link.expires_at)}


def _open(context: Context, tx: Tx, token: str) -> tuple[PasswordLink, Principal]:
    now = context.clock()
    if (link := password_rows.link(tx, hash_secret(token), now)) and _maker_lasts(tx, token, now):
        person = sessions.load_person(tx, link.user_id)
        # The admin has seen the link, so it must not open what the person has saved or been shown since.
        if link.inviter_id is None or _untouched(context, tx, person.tenant, sessions.user_of(person)):
            return link, person
    raise NotFound("This link has expired, or was used, replaced or revoked. Ask whoever sent it for a new one.")


def _maker_lasts(tx: Tx, token: str, now: float) -> bool:
    if not (credential_id := token.partition(".")[2]):
        return True
    maker = credentials.get(tx, credential_id)
    return maker is not None and maker.active(now)


def _untouched(context: Context, tx: Tx, tenant: Tenant, user: User) -> bool:
    """Whether nobody has acted as this person yet, and signing in as them would open nothing private."""
    access = principals.for_person(tx, tenant, user).access
    shares = (grant for grant in access.grants if grant.level != "none" and access.is_private(grant.namespace))
    if access.user_agents or any(grant.subject == f"user:{user.name}" for grant in shares) or _had_agents(tx, user):
        return False
    with context.store.vault(tenant.id).read() as vault:
        return not namespaces.holds_anything(vault, f"users/{user.name}", context.clock())


def _had_agents(tx: Tx, user: User) -> bool:
    """An admin can remove anyone's agents, so only the log can tell."""
    made = audit.newest(tx, user.tenant_id, since=user.created_at, action="agent.create")
    return any(entry.detail.get("user") == user.name for entry in made)
