"""Nothing that a provider says or does turns a guest into a member."""

import pytest

from tests.support.identity_provider import person


def test_an_admin_group_does_not_promote_a_guest(team, provider, people):
    provider.set_up(team, admin_groups=["IT"])
    provider.sign_in(team, person("gus"))
    team.api("PATCH", "/users/gus", role="guest")
    for groups in (["IT"], []):
        provider.sign_in(team, person("gus", groups=groups))
        assert people()["gus"]["role"] == "guest"


@pytest.mark.parametrize("path", ["/users/gus", "/users/gus/identity"])
def test_a_removed_or_unlinked_guest_comes_back_as_a_guest(team, provider, people, path):
    provider.set_up(team, admin_groups=["IT"])
    provider.sign_in(team, person("gus"))
    team.api("PATCH", "/users/gus", role="guest")
    team.api("DELETE", path)
    assert provider.sign_in(team, person("gus", groups=["IT"])).signed_in
    assert {one["role"] for one in people().values()} == {"guest"}


def test_provisioning_keeps_a_guest_a_guest(team, directory, people):
    gus = directory.add("gus@acme.test", userType="Guest")
    directory.patch(f"/Users/{gus}", {"op": "replace", "path": "userType", "value": "Member"})
    directory.send("DELETE", f"/Users/{gus}")
    assert people()["gus"]["suspended"]
    directory.add("gus@acme.test")
    assert [(one["role"], one["suspended"]) for one in people().values()] == [("guest", False)]
