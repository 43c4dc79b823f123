"""Invitations and resets: links that set a password once. Whoever makes one passes it on, so no mail is sent."""

from memhold.auth import callers, passwords
from memhold.auth.context import Context
from memhold.auth.manage import grants as grant_cases
from memhold.auth.manage import users as user_cases
from memhold.auth.manage.transaction import AdminTransaction, await_replication, changing
from memhold.auth.people import account, sessions, sign_in
from memhold.auth.people.sessions import Browser, Session
from memhold.auth.principals import Actor, Principal
from memhold.auth.tokens import hash_secret, new_secret
from memhold.clock import DAY, iso
from memhold.errors import Conflict, Forbidden, Invalid, NotFound
from memhold.periods import expiry
from memhold.schemas.accounts import Invitation, IssuedLink, PasswordReset
from memhold.schemas.sign_in import LinkDetails, PasswordChoice
from memhold.storage.accounts import browsers, credentials, second_factors, users
from memhold.storage.accounts import passwords as password_rows
from memhold.storage.accounts.passwords import LinkKind, PasswordLink
from memhold.storage.interface import Tx
from memhold.storage.records import User

LONGEST_DAYS = 30


def invite(context: Context, actor: Actor, request: Invitation) -> IssuedLink:
    """Adds the person if they are new. The result's `path` goes after the public URL, and is shown only here."""
    with changing(context, actor, request.tenant) as admin:
        user = users.named(admin.tx, admin.tenant.id, request.name)
        if user is None or not admin.is_self(user.id):
            admin.require_admin("invite people")
        user = user or user_cases.make(admin, request.name, request.role or "member")
        if password_rows.get(admin.tx, user.id):
            who = "For a lost password" if admin.user in (None, user) else "If the password is lost, the operator runs"
            raise Conflict(f"{user.name} has already joined. {who}: memhold user reset {user.name}")
        if request.role not in (None, user.role):
            raise Conflict(f"{user.name} is here as {user.role}. First: memhold user role {user.name} {request.role}")
        if not user_cases.is_unclaimed(admin, user):
            admin.require_self(
                user, f"invite {user.name}, who has signed in or had agents, memories or a private share"
            )
        if request.projects:
            admin.require_admin("choose a guest's projects")
            if user.role != "guest":
                raise Invalid("`projects` is only for a guest. A member reaches all that is granted to everyone.")
            grant_cases.let_into(admin, f"user:{user.name}", request.projects, request.level)
        link = _issue(admin, user, "invitation", request.expires)
    return link.model_copy(update={"warnings": await_replication(context)})


def reset(context: Context, actor: Actor, request: PasswordReset) -> IssuedLink:
    """The old password works until the link is used."""
    with changing(context, actor, request.tenant) as admin:
        user = admin.user_named(request.name)
        admin.require_self(user, f"reset {user.name}'s password")
        if request.clear_totp:
            if admin.user is not None:
                raise Forbidden("Only the operator may turn two-step sign-in off this way. Use a recovery code.")
            second_factors.delete(admin.tx, user.id)
            browsers.end_sessions(admin.tx, user.id)
            admin.record("user.totp_off", user.name)
        link = _issue(admin, user, "reset", request.expires)
    return link.model_copy(update={"warnings": await_replication(context)})


def describe(context: Context, token: str) -> LinkDetails:
    """Does not use the link up: chat programs fetch a link to preview it."""
    with context.store.accounts.read() as tx:
        link, person = open_link(context, tx, token)
        company = sign_in.company_sign_in(tx, person.tenant.id)
    return LinkDetails(kind=link.kind, team=person.tenant.name, username=sessions.user_of(person).name, company=company)


def redeem(context: Context, browser: Browser, token: str, request: PasswordChoice) -> Session:
    """Signs the person in, though a link never stands in for their one-time code."""
    describe(context, token)
    digest = passwords.hashed(request.password)
    with context.store.accounts.write() as tx:
        _, person = open_link(context, tx, token)
        user, admin = sessions.user_of(person), AdminTransaction(context, tx, person, person.tenant, context.clock())
        callers.require_passwords_allowed(tx, user)
        account.set_password(admin, user, digest, end_grants=request.end_grants)
        session = sessions.start(tx, user.id, browser, admin.now, complete=not second_factors.is_on(tx, user.id))
    context.store.accounts.await_copy()
    return session


def _issue(admin: AdminTransaction, user: User, kind: LinkKind, expires: str) -> IssuedLink:
    user_cases.require_lasting(admin, "a password")
    inviter_id = admin.user.id if admin.user and not admin.is_self(user.id) else None
    expires_at = expiry("expires", expires, admin.now)
    if expires_at is None or expires_at > admin.now + LONGEST_DAYS * DAY:
        raise Invalid(f"A link lasts {LONGEST_DAYS} days at most. Give `expires` as a duration such as 2d.")
    link, maker = PasswordLink(user.id, kind, inviter_id, expires_at), admin.actor.credential
    # The token names the credential that it ends with. The stored hash covers that part too, so it cannot be cut off.
    token = new_secret("mhl_") + (f".{maker.id}" if maker else "")
    password_rows.put_link(admin.tx, link, hash_secret(token))
    admin.record("user.invite" if kind == "invitation" else "user.reset", user.name)
    return IssuedLink(name=user.name, role=user.role, path=f"/{kind}/{token}", expires_at=iso(expires_at), warnings=[])


def open_link(context: Context, tx: Tx, token: str) -> tuple[PasswordLink, Principal]:
    now = context.clock()
    if (link := password_rows.link(tx, hash_secret(token), now)) and _maker_lasts(tx, token, now):
        person = callers.load_person(tx, link.user_id)
        # The admin has seen the link, so it must not open what the person has saved or been shown since.
        admin = AdminTransaction(context, tx, person, person.tenant, now)
        if link.inviter_id is None or user_cases.is_unclaimed(admin, sessions.user_of(person)):
            return link, person
    raise NotFound("This link has expired, or was used, replaced or revoked. Ask whoever sent it for a new one.")


def _maker_lasts(tx: Tx, token: str, now: float) -> bool:
    if not (credential_id := token.partition(".")[2]):
        return True
    maker = credentials.get(tx, credential_id)
    return maker is not None and maker.active(now)
