"""Provisioned groups. Each is an ordinary group, in which the provider controls only the people that it provisioned."""

from collections.abc import Callable, Iterator
from itertools import count

from scim2_models import Group, GroupMember, InvalidValueException, NotFoundException, PatchOp, UniquenessException

from memhold.auth.manage import groups as group_cases
from memhold.auth.manage.transaction import AdminTransaction
from memhold.auth.scim import resources
from memhold.auth.scim.tokens import Provisioner
from memhold.schemas.names import name_from
from memhold.storage.accounts import groups, scim, sso
from memhold.storage.accounts.scim import ScimGroup
from memhold.storage.records import new_id


def create(caller: Provisioner, resource: Group) -> Group:
    with caller.changing() as admin:
        display_name = _display_name(admin, resource, None)
        name = _name_here(admin, display_name, resource.external_id)
        adopted = groups.id_of(admin.tx, admin.tenant.id, name) is not None
        external_id = resources.checked("externalId", resource.external_id)
        group_id = group_cases.ensure(admin, name)
        record = ScimGroup(
            new_id("sg"), admin.tenant.id, group_id, display_name, external_id, int(adopted), admin.now, admin.now
        )
        scim.put_group(admin.tx, record)
        admin.record("scim.group_add", name, display_name=display_name)
        _change_members(admin, record, _member_ids(resource), set())
        return _resource(admin, record)


def get(caller: Provisioner, scim_id: str) -> Group:
    with caller.viewing() as admin:
        return _resource(admin, _record(admin, scim_id))


def replace(caller: Provisioner, scim_id: str, resource: Group) -> Group:
    return _change(caller, scim_id, lambda _: resource)


def patch(caller: Provisioner, scim_id: str, operations: PatchOp[Group]) -> Group:
    def patched(resource: Group) -> Group:
        operations.patch(resource)
        return resource

    return _change(caller, scim_id, patched)


def delete(caller: Provisioner, scim_id: str) -> None:
    """A group that an admin had made stays, with its grants and its other members."""
    with caller.changing() as admin:
        record = _record(admin, scim_id)
        name = groups.name_of(admin.tx, record.group_id)
        admin.record("scim.group_delete", name)
        if record.adopted:
            _change_members(admin, record, set(), set(scim.members(admin.tx, record.group_id)))
            scim.delete_group(admin.tx, record.id)
        else:
            group_cases.dissolve(admin, name)
    caller.context.store.accounts.await_copy()


def page(admin: AdminTransaction, skip: int, most: int) -> tuple[int, list[Group]]:
    """How many there are, and some of them."""
    found = scim.groups_of_tenant(admin.tx, admin.tenant.id)
    return len(found), [_resource(admin, record) for record in found[skip : skip + most]]


def candidates(admin: AdminTransaction, equal: dict[str, str]) -> Iterator[Group]:
    """All that may match a filter that requires the attributes in `equal` to have those values."""
    for record in scim.groups_of_tenant(admin.tx, admin.tenant.id):
        named = equal.get("displayname", record.display_name).lower() == record.display_name.lower()
        if named and equal.get("id", record.id) == record.id:
            yield _resource(admin, record)


def _change(caller: Provisioner, scim_id: str, edit: Callable[[Group], Group]) -> Group:
    """Editing a large group is slow, so it happens outside the write, which then applies only the differences."""
    seen = get(caller, scim_id)
    names_before, before = (seen.display_name, seen.external_id), _member_ids(seen)
    edited = edit(seen)
    after = _member_ids(edited)
    with caller.changing() as admin:
        record = _record(admin, scim_id)._replace(updated_at=admin.now)
        if (edited.display_name, edited.external_id) != names_before:
            # Its name here stays, because grants refer to it.
            external_id = resources.checked("externalId", edited.external_id)
            record = record._replace(display_name=_display_name(admin, edited, scim_id), external_id=external_id)
            admin.record(
                "scim.group_change", groups.name_of(admin.tx, record.group_id), display_name=record.display_name
            )
        scim.put_group(admin.tx, record)
        _change_members(admin, record, after - before, before - after)
    if before - after:
        caller.context.store.accounts.await_copy()
    return get(caller, scim_id)


def _change_members(admin: AdminTransaction, record: ScimGroup, joining: set[str], leaving: set[str]) -> None:
    """An id that is not a provisioned user's is skipped, so that one stale member holds up no removal."""
    name = groups.name_of(admin.tx, record.group_id)
    for scim_id in sorted(filter(resources.is_storable, joining | leaving)):
        for person in scim.users_with(admin.tx, admin.tenant.id, "id", scim_id):
            group_cases.set_membership(admin, name, admin.user_with_id(person.user_id), scim_id in joining)


def _member_ids(resource: Group) -> set[str]:
    return {member.value for member in resource.members or () if member.value}


def _display_name(admin: AdminTransaction, resource: Group, own_id: str | None) -> str:
    name = resources.checked("displayName", resource.display_name)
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
