import json

import pytest

from tests.support.identity_provider import IdentityProvider
from tests.support.servers import ThreadServer


@pytest.fixture(scope="package")
def server(tmp_path_factory, _own_home):
    """Not the shared one: it trusts loopback, and these tests move its clock forward."""
    with ThreadServer(tmp_path_factory.mktemp("sso"), trusted_hosts="127.0.0.1") as running:
        running.team()
        yield running


@pytest.fixture
def provider(server, team):
    """The team's provider, with the domain acme.test allowed."""
    with IdentityProvider(server.clock) as running:
        running.set_up(team)
        yield running


@pytest.fixture
def other_provider(server):
    with IdentityProvider(server.clock) as running:
        yield running


class Directory:
    """A SCIM client that sends exactly what it is given."""

    def __init__(self, team):
        self.server, self.token = team.server, team.api("POST", "/scim/token")["token"]

    def send(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/scim+json"}
        raw = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        return self.server.anonymous.send(method, f"/scim/v2{path}", raw, headers)

    def ok(self, method, path, body=None):
        response = self.send(method, path, body)
        assert response.status < 300, response.body
        return response.json()

    def add(self, user_name, **attributes):
        resource = {"schemas": ["urn:ietf:params:scim:schemas:core:2.0:User"], "userName": user_name, **attributes}
        return self.ok("POST", "/Users", resource)["id"]

    def add_group(self, name, *members):
        resource = {"schemas": ["urn:ietf:params:scim:schemas:core:2.0:Group"], "displayName": name}
        return self.ok("POST", "/Groups", resource | {"members": [{"value": one} for one in members]})["id"]

    def patch(self, path, *operations):
        message = {"schemas": ["urn:ietf:params:scim:api:messages:2.0:PatchOp"], "Operations": operations}
        return self.ok("PATCH", path, message)

    def set_active(self, scim_id, active):
        self.patch(f"/Users/{scim_id}", {"op": "replace", "path": "active", "value": active})


@pytest.fixture
def directory(team):
    return Directory(team)


@pytest.fixture
def people(team):
    return lambda: {user["name"]: user for user in team.api("GET", "/users")["users"]}


@pytest.fixture
def logged(team):
    return lambda action: team.api("GET", "/audit", action=action)["entries"]
