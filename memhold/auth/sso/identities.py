"""Finds or makes the account for someone whom the provider vouches for.

An admin chooses the provider, and so can make it claim anything. Therefore an account that anyone has used is reached
only through the issuer and subject that are linked to it. An address only ever leads to an account that is still empty.
"""

from memhold.auth.manage import groups as group_cases
from memhold.auth.manage import users as user_cases
from memhold.auth.manage.transaction import AdminTransaction
from memhold.auth.sso.profiles import Profile
from memhold.errors import Conflict, Forbidden
from memhold.storage.accounts import former_guests, groups, passwords, scim, sso, users
from memhold.storage.accounts.scim import ScimUser
from memhold.storage.accounts.sso import Identity, SsoProvider
from memhold.storage.records import User


def admit(admin: AdminTransaction, provider: SsoProvider, profile: Profile) -> User:
    """Raises before it changes anything. The person that it returns may be suspended."""
    known = sso.identity(admin.tx, admin.tenant.id, provider.issuer, profile.subject)
    user = admin.user_with_id(known.user_id) if known else _newcomer(admin, provider, profile)
    if known is None:
        _record_link(admin, provider, profile, user)
        if former_guests.take(admin.tx, admin.tenant.id, provider.issuer, profile.subject):
            user = _make_guest(admin, user)
    return _refresh(admin, provider, profile, user)


def link(admin: AdminTransaction, provider: SsoProvider, profile: Profile, user: User) -> User:
    """For a person who has proved both that the account is theirs and that the identity is."""
    known = sso.identity(admin.tx, admin.tenant.id, provider.issuer, profile.subject)
    present = sso.identity_of(admin.tx, user.id)
    if present and present.issuer == provider.issuer and present.subject != profile.subject:
        raise Conflict(f"{user.name} has another company account. The operator can run: memhold sso unlink {user.name}")
    if known is None and provider.options.domains and _provisioned(admin, profile) is None:
        # Otherwise a personal account at the same provider would be a way around the company's control.
        _require_allowed_domain(admin, provider, profile)
    if known and known.user_id != user.id:
        holder = admin.user_with_id(known.user_id)
        if not _can_merge(admin, holder, user):
            raise Conflict(
                f"That company account already signs in as {holder.name}, an account that is in use. "
                f"An admin can remove it, or the operator can run: memhold sso unlink {holder.name}"
            )
        merge(admin, holder, user)
    _record_link(admin, provider, profile, user)
    return _refresh(admin, provider, profile, user)


def _newcomer(admin: AdminTransaction, provider: SsoProvider, profile: Profile) -> User:
    if record := _provisioned(admin, profile):
        user = admin.user_with_id(record.user_id)
        if not user_cases.is_unclaimed(admin, user):
            raise Forbidden(
                f"Your company lists you as {user.name}, and that account is in use already. Sign in to it as before "
                "and link it under My account, or ask the operator for a reset link."
            )
        return user
    email = _require_allowed_domain(admin, provider, profile)
    return user_cases.make(admin, user_cases.free_name(admin, email), "member")


def _make_guest(admin: AdminTransaction, user: User) -> User:
    users.set_role(admin.tx, user.id, "guest")
    admin.record("user.role", user.name, role="guest")
    return admin.user_with_id(user.id)


def _require_allowed_domain(admin: AdminTransaction, provider: SsoProvider, profile: Profile) -> str:
    if profile.email is None:
        raise Forbidden("Your company's provider gave no e-mail address for you, so you cannot join. Ask an admin.")
    if not profile.email_verified:
        raise Forbidden(f"The provider has not verified the address {profile.email}, so it cannot join. Ask an admin.")
    if (domain := profile.email.partition("@")[2]) not in provider.options.domains:
        raise Forbidden(
            f"Addresses at {domain} may not join {admin.tenant.name}. Use your work account, or ask an admin."
        )
    return profile.email


def _provisioned(admin: AdminTransaction, profile: Profile) -> ScimUser | None:
    """The provisioned person whom this is: by the provider's own id if possible, and else by a verified address."""
    for column, value in (
        ("external_id", profile.subject),
        ("external_id", profile.directory_id),
        ("user_name", profile.verified_email),
        ("email", profile.verified_email),
    ):
        if value and len(found := scim.users_with(admin.tx, admin.tenant.id, column, value)) == 1:
            return found[0]
    return None


def _record_link(admin: AdminTransaction, provider: SsoProvider, profile: Profile, user: User) -> None:
    # Whoever holds an invitation to this account must not be able to join the person in it.
    passwords.end_link(admin.tx, user.id)
    admin.record("sso.link", user.name, issuer=provider.issuer, subject=profile.subject)


def _refresh(admin: AdminTransaction, provider: SsoProvider, profile: Profile, user: User) -> User:
    """Brings the account up to date with what the provider says now."""
    identity = Identity(
        user.id,
        user.tenant_id,
        provider.issuer,
        profile.subject,
        profile.verified_email,
        profile.directory_id,
        admin.now,
    )
    before = sso.identity_of(admin.tx, user.id)
    if before and (before.issuer, before.subject) == (
        provider.issuer,
        profile.subject,
    ):  # an assertion may say less than a sign-in did
        identity = identity._replace(
            email=before.email if profile.email in (None, before.email) else identity.email,
            directory_id=identity.directory_id or before.directory_id,
        )
    sso.put_identity(admin.tx, identity)
    # Provisioning makes a second, empty account for a person whose own account was not yet linked.
    if (record := _provisioned(admin, profile)) and record.user_id != user.id:
        duplicate = admin.user_with_id(record.user_id)
        is_free = sso.identity_of(admin.tx, duplicate.id) is None and not _succeeds(admin, record, user)
        if is_free and _can_merge(admin, duplicate, user):
            merge(admin, duplicate, user)
    if profile.groups is not None:
        _map_groups(admin, provider, profile.groups, user)
    return admin.user_with_id(user.id)


def _succeeds(admin: AdminTransaction, record: ScimUser, user: User) -> bool:
    """Whether `user` was deleted at the provider, and `record` is of someone else who has their address now."""
    earlier = scim.record_of(admin.tx, user.id)
    return bool(user.suspended_by and earlier and earlier.external_id not in (None, record.external_id))


def _can_merge(admin: AdminTransaction, duplicate: User, user: User) -> bool:
    records = [scim.record_of(admin.tx, one.id) for one in (duplicate, user)]
    both_provisioned = all(record and not record.deleted for record in records)
    return not both_provisioned and user_cases.is_empty(admin, duplicate)


def merge(admin: AdminTransaction, duplicate: User, user: User) -> None:
    """Removes an empty account. Its provisioning, its groups and its standing pass to `user`."""
    record = scim.record_of(admin.tx, duplicate.id)
    if record and not record.deleted:
        scim.put_user(admin.tx, record._replace(user_id=user.id))
    for name in groups.of_member(admin.tx, duplicate.id):
        group_cases.set_membership(admin, name, user, True)
    if duplicate.suspended_by and user.suspended_by != "admin":
        user_cases.set_suspension(admin, user, duplicate.suspended_by)
    elif record and record.active and user.suspended_by == "scim":
        user_cases.set_suspension(admin, user, None)
    user_cases.delete(admin, duplicate)
    admin.record("sso.merge", user.name, duplicate=duplicate.name)


def _map_groups(admin: AdminTransaction, provider: SsoProvider, theirs: list[str], user: User) -> None:
    """Only the groups that the map names are touched, and the role only if admin groups are set.

    A guest stays a guest, whatever groups they are in: only an admin or the operator promotes one.
    """
    options, held = provider.options, set(theirs)
    wanted = {ours for name, ours in options.groups.items() if name in held}
    for name in sorted(set(options.groups.values())):
        group_cases.set_membership(admin, name, user, name in wanted)
    if user.role == "guest":
        return
    if options.admin_groups and (is_admin := bool(held.intersection(options.admin_groups))) != (user.role == "admin"):
        users.set_role(admin.tx, user.id, "admin" if is_admin else "member")
        if not is_admin:
            passwords.end_invitations_by(admin.tx, user.id)
        admin.record("user.role", user.name, role="admin" if is_admin else "member")
