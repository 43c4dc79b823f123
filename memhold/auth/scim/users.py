"""Provisioned people. A record describes an account, and can suspend it. It never opens one that is in use."""

import json
from collections.abc import Callable, Iterator
from itertools import count

from scim2_models import (
    GroupMembership,
    InvalidValueException,
    NotFoundException,
    PatchOp,
    UniquenessException,
)

from memhold.auth.manage import users as user_cases
from memhold.auth.manage.transaction import AdminTransaction
from memhold.auth.scim import resources
from memhold.auth.scim.resources import User
from memhold.auth.scim.tokens import Provisioner
from memhold.auth.sso import identities
from memhold.auth.sso.profiles import folded
from memhold.errors import Unavailable
from memhold.storage import records
from memhold.storage.accounts import groups, scim, sso, users
from memhold.storage.accounts.scim import ScimUser

DOCUMENT_BYTES = 8 * 1024
_COLUMNS = {"username": "user_name", "externalid": "external_id", "id": "id"}
_PAGE = 200
_ATTEMPTS = 5


def create(caller: Provisioner, resource: User) -> User:
    with caller.changing() as admin:
        record = _described(admin, records.new_id("su"), "", resource, admin.now)
        user = _existing_account(admin, record)
        if user is None:
            name = user_cases.free_name(admin, record.email or record.user_name)
            user = user_cases.make(admin, name, "guest" if folded(resource.user_type or "") == "guest" else "member")
        record = record._replace(user_id=user.id)
        admin.record("scim.user_add", user.name, user_name=resource.user_name)
        suspends = _store(admin, record, user)
        created = _resource(admin, record)
    if suspends:
        caller.context.store.accounts.await_copy()
    return created


def get(caller: Provisioner, scim_id: str) -> User:
    with caller.viewing() as admin:
        return _resource(admin, _record(admin, scim_id))


def replace(caller: Provisioner, scim_id: str, resource: User) -> User:
    return _change(caller, scim_id, lambda _: resource)


def patch(caller: Provisioner, scim_id: str, operations: PatchOp[User]) -> User:
    def patched(resource: User) -> User:
        operations.patch(resource)
        return resource

    return _change(caller, scim_id, patched)


def delete(caller: Provisioner, scim_id: str) -> None:
    """An account that nobody has used goes. Any other is suspended, and keeps its memories.

    A guest's is always kept, or provisioning them again would make a member.
    """
    with caller.changing() as admin:
        record = _record(admin, scim_id)
        user = _account_for(admin, record)
        record = record._replace(user_id=user.id)
        admin.record("scim.user_delete", user.name)
        if user.role != "guest" and user_cases.is_unclaimed(admin, user):
            user_cases.delete(admin, user)
        else:
            for group in scim.groups_of_user(admin.tx, user.id):
                groups.remove(admin.tx, group.group_id, user.id)
            _store(admin, record._replace(active=0, deleted=1, email=None, document="{}", updated_at=admin.now), user)
    caller.context.store.accounts.await_copy()


def page(admin: AdminTransaction, skip: int, most: int) -> tuple[int, list[User]]:
    """How many there are, and some of them."""
    found = scim.users_page(admin.tx, admin.tenant.id, skip, most)
    return scim.count_users(admin.tx, admin.tenant.id), [_resource(admin, record) for record in found]


def candidates(admin: AdminTransaction, equal: dict[str, str]) -> Iterator[User]:
    """All who may match a filter that requires the attributes in `equal` to have those values."""
    if attribute := next((name for name in _COLUMNS if name in equal), None):
        value = folded(equal[attribute]) if attribute == "username" else equal[attribute]
        if resources.is_storable(value):
            found = scim.users_with(admin.tx, admin.tenant.id, _COLUMNS[attribute], value)
            yield from (_resource(admin, record) for record in found)
        return
    for skip in count(0, _PAGE):
        if not (found := scim.users_page(admin.tx, admin.tenant.id, skip, _PAGE)):
            return
        yield from (_resource(admin, record) for record in found)


def _change(caller: Provisioner, scim_id: str, edit: Callable[[User], User]) -> User:
    """A long patch is slow, so it is applied outside the write, and again if the record has changed meanwhile."""
    for _ in range(_ATTEMPTS):
        with caller.viewing() as admin:
            old = _record(admin, scim_id)
            resource = _resource(admin, old)
        edited = edit(resource)
        with caller.changing() as admin:
            if _record(admin, scim_id) != old:
                continue
            new = _described(admin, old.id, old.user_id, edited, old.created_at)
            user = _account_for(admin, new)
            new = new._replace(user_id=user.id)
            if edited.active is None:  # leaving it out reactivates nobody
                new = new._replace(active=old.active)
            if new._replace(updated_at=old.updated_at) == old:
                new = old
            else:
                admin.record("scim.user_change", user.name, user_name=edited.user_name)
            suspends = _store(admin, new, user)
            changed = _resource(admin, new)
        if suspends or new.user_id != old.user_id:
            caller.context.store.accounts.await_copy()
        return changed
    raise Unavailable("Other requests keep changing this user. Try again.")


def _store(admin: AdminTransaction, record: ScimUser, user: records.User) -> bool:
    """Returns whether it suspended the person. An admin's suspension is not the provider's to lift."""
    scim.put_user(admin.tx, record)
    if record.active and user.suspended_by == "scim":
        user_cases.set_suspension(admin, user, None)
    elif not record.active and user.suspended_by is None:
        user_cases.set_suspension(admin, user, "scim")
        return True
    return False


def _described(admin: AdminTransaction, scim_id: str, user_id: str, resource: User, created_at: float) -> ScimUser:
    user_name = folded(resources.checked("userName", resource.user_name) or "")
    if not user_name.strip():
        raise InvalidValueException(detail="userName is required.")
    if any(other.id != scim_id for other in scim.users_with(admin.tx, admin.tenant.id, "user_name", user_name)):
        raise UniquenessException(detail="Another user has this userName.")
    emails = sorted((email for email in resource.emails or () if email.value), key=lambda email: not email.primary)
    email = resources.checked("An e-mail address", emails[0].value) if emails else None
    external_id = resources.checked("externalId", resource.external_id)
    attributes = resource.model_copy(update={"id": None, "meta": None, "groups": None}).model_dump()
    if len(document := json.dumps(attributes)) > DOCUMENT_BYTES:
        raise InvalidValueException(detail=f"A user's attributes may take {DOCUMENT_BYTES} bytes at most.")
    active = int(resource.active is not False)
    return ScimUser(
        scim_id,
        admin.tenant.id,
        user_id,
        user_name,
        email and folded(email),
        external_id,
        active,
        0,
        document,
        created_at,
        admin.now,
    )


def _account_for(admin: AdminTransaction, record: ScimUser) -> records.User:
    """A record moves from an unused account to the person's real one, once a change or a link shows which that is."""
    user = admin.user_with_id(record.user_id)
    if (real := _existing_account(admin, record)) and user_cases.is_unclaimed(admin, user):
        identities.merge(admin, user, real)
        return admin.user_with_id(real.id)
    return user


def _existing_account(admin: AdminTransaction, new: ScimUser) -> records.User | None:
    """The account of someone who signed in first, who was provisioned before, or whose name here is the userName."""
    for user_id, by_id in _possible_accounts(admin, new):
        earlier, user = scim.record_of(admin.tx, user_id), admin.user_with_id(user_id)
        # An address may have passed from a leaver to a newcomer, who must not bring the leaver's keys back to life.
        same_id = by_id or (new.external_id is not None and earlier and earlier.external_id == new.external_id)
        if earlier is None or (earlier.deleted and (same_id or user_cases.is_unclaimed(admin, user))):
            return user
    return None


def _possible_accounts(admin: AdminTransaction, new: ScimUser) -> Iterator[tuple[str, bool]]:
    """User ids, the surest first, each with whether it was found by the provider's own id for the person."""
    tx, tenant_id = admin.tx, admin.tenant.id
    if provider := sso.provider(tx, tenant_id):
        keys = (
            ("subject", new.external_id),
            ("directory_id", new.external_id),
            ("email", new.user_name),
            ("email", new.email),
        )
        for column, value in keys:
            found = sso.identities_with(tx, tenant_id, provider.issuer, column, value) if value else []
            # Of several who have had one address, the last to sign in is the one who has it now.
            if latest := max(found, key=lambda identity: identity.signed_in_at or 0, default=None):
                yield latest.user_id, column != "email"
    for record in scim.users_with(tx, tenant_id, "user_name", new.user_name, deleted=True):
        yield record.user_id, False
    if user := users.named(tx, tenant_id, new.user_name):
        yield user.id, False


def _record(admin: AdminTransaction, scim_id: str) -> ScimUser:
    if resources.is_storable(scim_id) and (found := scim.users_with(admin.tx, admin.tenant.id, "id", scim_id)):
        return found[0]
    raise NotFoundException(detail="There is no user with this id.")


def _resource(admin: AdminTransaction, record: ScimUser) -> User:
    memberships = [
        GroupMembership(value=group.id, display=group.display_name, ref=None, type="direct")
        for group in scim.groups_of_user(admin.tx, record.user_id)
    ]
    meta = resources.meta(admin.context, "User", record.id, record.created_at, record.updated_at)
    stored = User.model_validate(json.loads(record.document))
    return stored.model_copy(update={"id": record.id, "meta": meta, "groups": memberships or None})
