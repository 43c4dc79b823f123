"""Provisioned groups. Each is an ordinary group, in which the provider controls only the people that it provisioned."""

import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, NamedTuple

from scim2_models import (
    Group,
    GroupMember,
    InvalidValueException,
    NotFoundException,
    PatchOp,
    PatchOperation,
    PayloadTooLargeException,
    UniquenessException,
)

from memhold.auth.manage import groups as group_cases
from memhold.auth.manage.transaction import AdminTransaction
from memhold.auth.scim import resources
from memhold.auth.scim.tokens import Provisioner
from memhold.schemas.names import name_from
from memhold.storage.accounts import groups, scim, sso
from memhold.storage.accounts.scim import ScimGroup
from memhold.storage.records import new_id

MOST_GENERAL_OPERATIONS = 10
_ONE_MEMBER = re.compile(r'members\[\s*value\s+eq\s+"([^"\\]*)"\s*\]', re.IGNORECASE)


class _Contents(NamedTuple):
    display_name: str | None
    external_id: str | None
    members: frozenset[str]


def create(caller: Provisioner, resource: Group) -> Group:
    with caller.changing() as admin:
        display_name = _display_name(admin, resource.display_name, None)
        name = _name_here(admin, display_name, resource.external_id)
        adopted = groups.id_of(admin.tx, admin.tenant.id, name) is not None
        external_id = resources.checked("externalId", resource.external_id)
        group_id = group_cases.ensure(admin, name)
        record = ScimGroup(
            new_id("sg"), admin.tenant.id, group_id, display_name, external_id, int(adopted), admin.now, admin.now
        )
        scim.put_group(admin.tx, record)
        admin.record("scim.group_add", name, display_name=display_name)
        _change_members(admin, record, _contents(resource).members, frozenset())
        return _resource(admin, record)


def get(caller: Provisioner, scim_id: str) -> Group:
    with caller.viewing() as admin:
        return _resource(admin, _record(admin, scim_id))


def replace(caller: Provisioner, scim_id: str, resource: Group) -> Group:
    return _change(caller, scim_id, lambda _: _contents(resource))


def patch(caller: Provisioner, scim_id: str, message: PatchOp[Group]) -> Group:
    """The library's patching takes time for every member, so the usual changes of members are done on sets."""
    steps = [(operation, _named_members(operation)) for operation in message.operations or ()]
    if sum(named is None for _, named in steps) > MOST_GENERAL_OPERATIONS:
        most = f"{MOST_GENERAL_OPERATIONS} operations other than adding and removing members by id"
        raise PayloadTooLargeException(detail=f"A request may hold {most}.")

    def patched(contents: _Contents) -> _Contents:
        members = set(contents.members)
        for operation, named in steps:
            if named is None:
                listed = [GroupMember.model_validate({"value": member}) for member in members]
                group = Group(
                    id=scim_id, display_name=contents.display_name, external_id=contents.external_id, members=listed
                )
                message.model_copy(update={"operations": [operation]}).patch(group)
                contents = _contents(group)
                members = set(contents.members)
            elif operation.op == "add":
                members |= named
            else:
                members -= named
        return contents._replace(members=frozenset(members))

    return _change(caller, scim_id, patched)


def delete(caller: Provisioner, scim_id: str) -> None:
    """A group that an admin had made stays, with its grants and its other members."""
    with caller.changing() as admin:
        record = _record(admin, scim_id)
        name = groups.name_of(admin.tx, record.group_id)
        admin.record("scim.group_delete", name)
        if record.adopted:
            _change_members(admin, record, frozenset(), frozenset(scim.members(admin.tx, record.group_id)))
            scim.delete_group(admin.tx, record.id)
        else:
            group_cases.dissolve(admin, name)
    caller.context.store.accounts.await_copy()


def page(admin: AdminTransaction, skip: int, most: int) -> tuple[int, Iterator[Group]]:
    """How many there are, and some of them."""
    found = scim.groups_of_tenant(admin.tx, admin.tenant.id)
    return len(found), (_resource(admin, record) for record in found[skip : skip + most])


def candidates(admin: AdminTransaction, equal: dict[str, str]) -> Iterator[Group]:
    """All that may match a filter that requires the attributes in `equal` to have those values."""
    for record in scim.groups_of_tenant(admin.tx, admin.tenant.id):
        named = equal.get("displayname", record.display_name).lower() == record.display_name.lower()
        if named and equal.get("id", record.id) == record.id:
            yield _resource(admin, record)


def _change(caller: Provisioner, scim_id: str, edit: Callable[[_Contents], _Contents]) -> Group:
    """Editing a large group is slow, so it happens outside the write, which then applies only the differences."""
    with caller.viewing() as admin:
        record = _record(admin, scim_id)
        before = _Contents(record.display_name, record.external_id, frozenset(scim.members(admin.tx, record.group_id)))
    after = edit(before)
    with caller.changing() as admin:
        record = _record(admin, scim_id)._replace(updated_at=admin.now)
        if (after.display_name, after.external_id) != (before.display_name, before.external_id):
            # Its name here stays, because grants refer to it.
            display_name = _display_name(admin, after.display_name, scim_id)
            external_id = resources.checked("externalId", after.external_id)
            record = record._replace(display_name=display_name, external_id=external_id)
            admin.record("scim.group_change", groups.name_of(admin.tx, record.group_id), display_name=display_name)
        scim.put_group(admin.tx, record)
        _change_members(admin, record, after.members - before.members, before.members - after.members)
    if before.members - after.members:
        caller.context.store.accounts.await_copy()
    return get(caller, scim_id)


def _change_members(
    admin: AdminTransaction, record: ScimGroup, joining: frozenset[str], leaving: frozenset[str]
) -> None:
    """An id that is not a provisioned user's is skipped, so that one stale member holds up no removal."""
    name = groups.name_of(admin.tx, record.group_id)
    # One query, since a request can name 100,000 ids and every tenant waits for this transaction.
    accounts = scim.accounts(admin.tx, admin.tenant.id)
    for scim_id in sorted(accounts.keys() & (joining | leaving)):
        group_cases.set_membership(admin, name, admin.user_with_id(accounts[scim_id]), scim_id in joining)


def _named_members(operation: PatchOperation[Any]) -> set[str] | None:
    """The ids that an operation adds or removes, or None if it does anything else.

    Only the id counts: Entra sends `"$ref": null` beside it, and Okta a display name.
    """
    path, listed = str(operation.path or ""), operation.value
    if operation.op == "remove" and (one := _ONE_MEMBER.fullmatch(path)):
        return {one[1]}
    if operation.op != "replace" and path.lower() == "members" and isinstance(listed, list):
        ids = [member.get("value") if isinstance(member, dict) else None for member in listed]
        return set(map(str, ids)) if all(isinstance(one, str) for one in ids) else None
    return None


def _contents(resource: Group) -> _Contents:
    members = frozenset(member.value for member in resource.members or () if member.value)
    return _Contents(resource.display_name, resource.external_id, members)


def _display_name(admin: AdminTransaction, given: str | None, own_id: str | None) -> str:
    name = resources.checked("displayName", given)
    if name is None:
        raise InvalidValueException(detail="displayName is required.")
    others = (other for other in scim.groups_of_tenant(admin.tx, admin.tenant.id) if other.id != own_id)
    if any(other.display_name.lower() == name.lower() for other in others):
        raise UniquenessException(detail="Another group has this displayName.")
    return name


def _name_here(admin: AdminTransaction, display_name: str, external_id: str | None) -> str:
    """The name that the sign-in's group map gives it, or else its own, made fit. No two share a group."""
    provider = sso.provider(admin.tx, admin.tenant.id)
    mapped = provider.options.groups if provider else {}
    stem = mapped.get(external_id or "") or mapped.get(display_name) or name_from(display_name) or "group"
    taken = {record.group_id for record in scim.groups_of_tenant(admin.tx, admin.tenant.id)}
    names = (stem if number == 1 else f"{name_from(stem)}-{number}" for number in count(1))
    return next(name for name in names if groups.id_of(admin.tx, admin.tenant.id, name) not in taken)


def _record(admin: AdminTransaction, scim_id: str) -> ScimGroup:
    if resources.is_storable(scim_id) and (record := scim.group(admin.tx, admin.tenant.id, scim_id)):
        return record
    raise NotFoundException(detail="There is no group with this id.")


def _resource(admin: AdminTransaction, record: ScimGroup) -> Group:
    members = [
        GroupMember.model_validate(
            {"value": scim_id, "type": "User", "$ref": resources.location(admin.context, "User", scim_id)}
        )
        for scim_id in scim.members(admin.tx, record.group_id)
    ]
    return Group(
        id=record.id,
        external_id=record.external_id,
        display_name=record.display_name,
        members=members or None,
        meta=resources.meta(admin.context, "Group", record.id, record.created_at, record.updated_at),
    )
