from urllib.parse import quote

import pytest

from tests.support.identity_provider import person, whoami
from tests.support.servers import Agent, ThreadServer
from tests.support.sign_in import join

USER = "urn:ietf:params:scim:schemas:core:2.0:User"
ENTERPRISE = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"


def found(directory, condition, kind="Users"):
    return [one["id"] for one in directory.ok("GET", f"/{kind}?filter={quote(condition)}")["Resources"]]


def members(team):
    return {group["name"]: group["members"] for group in team.api("GET", "/groups")["groups"]}


def test_the_forms_that_entra_sends(team, directory, people):
    assert found(directory, 'userName eq "8f1d"') == []
    ada = directory.ok(
        "POST",
        "/Users?aadOptscim062020",
        {
            "schemas": [USER, ENTERPRISE],
            "externalId": "0a21",
            "userName": "Ada@corp.local",
            "active": True,
            "addresses": [{"type": "work", "primary": True}],
            "meta": {"resourceType": "User"},
            "roles": [],
            ENTERPRISE: {"department": "Research"},
        },
    )["id"]
    changed = directory.patch(
        f"/Users/{ada}",
        {"op": "Replace", "path": 'emails[type eq "work"].value', "value": "ada@corp.local"},
        {"op": "Add", "path": f"{ENTERPRISE}:manager", "value": "su_1"},
        {"op": "Add", "path": 'phoneNumbers[type eq "mobile"].value', "value": "1"},
        {"op": "replace", "value": {"name.givenName": "Ada", f"{ENTERPRISE}:employeeNumber": "7"}},
        {"op": "Replace", "path": "active", "value": "False"},
    )
    assert (changed["name"], changed["active"], people()["ada"]["suspended"]) == ({"givenName": "Ada"}, False, True)
    for condition in (
        'userName eq "ADA@corp.local"',
        'externalId eq "0a21"',
        'emails[type eq "work"].value eq "ada@corp.local"',
    ):
        assert found(directory, condition) == [ada]
    ben, schemas = directory.add("ben@corp.local"), ["urn:ietf:params:scim:schemas:core:2.0:Group"]
    schemas.append("http://schemas.microsoft.com/2006/11/ResourceManagement/ADSCIM/2.0/Group")
    group = directory.ok("POST", "/Groups", {"schemas": schemas, "displayName": "Équipe R&D", "externalId": "9"})["id"]
    directory.patch(
        f"/Groups/{group}",
        {"op": "Add", "path": "members", "value": [{"$ref": None, "value": one} for one in (ada, ben)]},
    )
    assert found(directory, f'id eq "{group}" and members[value eq "{ben}"]', "Groups") == [group]
    directory.patch(f"/Groups/{group}", {"op": "Remove", "path": "members", "value": [{"$ref": None, "value": ada}]})
    assert members(team) == {"equipe-r-d": ["user:ben"]}
    assert "members" not in directory.ok("GET", f"/Groups/{group}?excludedAttributes=members")


def test_the_forms_that_okta_sends(server, team, directory, people):
    assert directory.ok("GET", "/Users?startIndex=1&count=2")["Resources"] == []
    emails = [{"primary": True, "value": "ada@acme.test", "type": "work"}]
    resource = {"schemas": [USER], "userName": "ada@acme.test", "emails": emails, "locale": "en-US", "groups": []}
    made = directory.ok("POST", "/Users", resource | {"externalId": "00u1", "password": "made-up-1", "active": True})
    with server.runtime.services.store.accounts.read() as tx:
        assert "made-up-1" not in repr([made, tx.rows("SELECT * FROM scim_users")])
    assert directory.send("POST", "/Users", resource).json()["scimType"] == "uniqueness"
    ada, group = made["id"], directory.add_group("Engineering")
    directory.patch(f"/Users/{ada}", {"op": "replace", "value": {"active": False}})
    directory.ok("PUT", f"/Users/{ada}", resource)
    assert people()["ada"]["suspended"]
    directory.ok("PUT", f"/Users/{ada}", made | {"userName": "ada.l@acme.test", "groups": []})
    assert not people()["ada"]["suspended"]
    directory.patch(f"/Groups/{group}", {"op": "replace", "value": {"id": group, "displayName": "Platform"}})
    directory.patch(
        f"/Groups/{group}",
        {"op": "remove", "path": 'members[value eq "gone"]'},
        {"op": "add", "path": "members", "value": [{"value": ada, "display": "ada@acme.test"}]},
    )
    assert (found(directory, 'displayName eq "Platform"', "Groups"), members(team)) == (
        [group],
        {"engineering": ["user:ada"]},
    )
    directory.patch(f"/Groups/{group}", {"op": "add", "path": "members", "value": [{"value": ada, "display": "A"}]})
    directory.patch(f"/Groups/{group}", {"op": "replace", "path": "members", "value": []})
    assert members(team) == {"engineering": []}


@pytest.mark.parametrize("first", ["sign-in", "provisioning"])
@pytest.mark.parametrize(
    ("user_name", "attributes", "claims"),
    [
        ("ADA@acme.test", {}, {}),
        ("a1", {"emails": [{"value": "ada@acme.test"}]}, {}),
        ("ada@upn.test", {"externalId": "id-ada"}, {}),
        ("ada@upn.test", {"externalId": "0a21"}, {"oid": "0a21"}),
    ],
    ids=["userName", "email", "sub", "oid"],
)
def test_either_order_makes_one_person(server, team, provider, directory, people, first, user_name, attributes, claims):
    if first == "sign-in":
        provider.sign_in(team, person("ada", **claims))
    scim_id = directory.add(user_name, **attributes)
    browser = provider.sign_in(team, person("ada", **claims))
    assert (whoami(server, browser), list(people())) == ("ada", ["ada"])
    directory.set_active(scim_id, False)
    assert not browser.signed_in


def test_a_provisioned_person_needs_no_allowed_domain_but_a_verified_address(server, team, provider, directory):
    directory.add("kim@partner.test")
    for claims in ({"email": "kim@partner.test", "email_verified": False}, {"email": "\u212aim@partner.test"}):
        assert whoami(server, provider.sign_in(team, person("eve", **claims))) is None
    assert whoami(server, provider.sign_in(team, person("kim", email="kim@partner.test"))) == "kim"


def test_an_older_account_takes_over_its_provisioned_twin_once_linked(server, team, provider, directory, people):
    join(team, "ada")
    directory.add_group("Eng", scim_id := directory.add("ada@acme.test"))
    assert list(people()) == ["ada", "ada-2"]
    team.api("PUT", "/users/ada/identity", subject="id-ada")
    browser = provider.sign_in(team, person("ada"))
    assert (list(people()), members(team)) == (["ada"], {"eng": ["user:ada"]})
    directory.set_active(scim_id, False)
    assert not browser.signed_in


def test_deleting_keeps_a_used_account_for_the_same_person_only(server, team, provider, directory, people):
    unused, ada = directory.add("ben@acme.test"), directory.add("ada@acme.test", externalId="first")
    provider.sign_in(team, person("ada"))
    for scim_id in (unused, ada):
        directory.ok("DELETE", f"/Users/{scim_id}")
        assert directory.send("GET", f"/Users/{scim_id}").status == 404
    newcomer = directory.add("ada@acme.test", externalId="second")
    assert {name: user["suspended"] for name, user in people().items()} == {"ada": True, "ada-2": False}
    directory.ok("DELETE", f"/Users/{newcomer}")
    directory.add("ada@acme.test", externalId="first")
    assert whoami(server, provider.sign_in(team, person("ada"))) == "ada"


def test_an_address_alone_brings_no_leaver_back(server, team, provider, directory, people):
    for name, attributes in (("ada", {}), ("ben", {"externalId": "first"})):
        provider.sign_in(team, person(name))
        directory.ok("DELETE", f"/Users/{directory.add(f'{name}@acme.test', **attributes)}")
    directory.add("ada@acme.test")
    newcomer = directory.add("ben@acme.test", externalId="second")
    assert people()["ada"]["suspended"]
    assert whoami(server, provider.sign_in(team, person("ada"))) == "ada"
    provider.sign_in(team, person("ben"))
    directory.set_active(newcomer, True)
    assert {name: user["suspended"] for name, user in people().items()} == {"ada": False, "ben": True, "ben-2": False}


def test_a_record_that_comes_to_match_someone_later_reaches_them(team, provider, directory, people):
    provider.sign_in(team, person("ada")), team.user("ben"), team.agent("ben-code", "ben")
    ada, ben = directory.add("a1"), directory.add("ben@acme.test", externalId="id-ben")
    for warnings in (team.api("GET", "/scim")["warnings"], team.api("GET", "/sso")["warnings"]):
        assert "cannot deactivate these people, whom it has not provisioned: ada, ben." in str(warnings)
    directory.patch(f"/Users/{ada}", {"op": "add", "path": "emails", "value": [{"value": "ada@acme.test"}]})
    directory.set_active(ada, False)
    team.api("PUT", "/users/ben/identity", subject="id-ben")
    directory.ok("DELETE", f"/Users/{ben}")
    assert {name: user["suspended"] for name, user in people().items()} == {"ada": True, "ben": True}
    assert team.api("GET", "/scim")["warnings"] == []


def test_provisioning_has_a_rate_limit_of_its_own(directory, tmp_path):
    with ThreadServer(tmp_path, rate_limit=2) as limited:
        busy, quiet = (type(directory)(limited.team()) for _ in range(2))
        replies = [one.send("GET", "/Users") for one in (busy, busy, busy, quiet)]
    assert [reply.status for reply in replies] == [200, 200, 429, 200] and replies[2].headers["retry-after"]


def test_an_admins_group_keeps_its_other_members_and_its_grants(team, directory):
    team.agent("bot"), team.api("POST", "/groups", name="eng"), team.grant("group:eng", "ops", "read")
    team.api("POST", "/groups/eng/members", member="agent:bot")
    ada = directory.add("ada")
    adopted, made = directory.add_group("Eng", ada), directory.add_group("eng!", ada)
    assert members(team) == {"eng": ["agent:bot", "user:ada"], "eng-2": ["user:ada"]}
    for group in (adopted, made):
        directory.ok("DELETE", f"/Groups/{group}")
    assert members(team) == {"eng": ["agent:bot"]} and "group:eng" in str(team.api("GET", "/grants"))


def test_a_token_reaches_only_its_tenants_provisioning(server, team, directory, cli):
    ada, theirs = directory.add("ada"), type(directory)(other := server.team())
    assert theirs.send("GET", f"/Users/{ada}").status == theirs.send("DELETE", f"/Users/{ada}").status == 404
    theirs.add_group("Eng", ada)
    assert (members(other), found(theirs, 'userName eq "ada"')) == ({"eng": []}, [])
    assert Agent(server.url, directory.token).client.send("GET", "/api/v1/whoami").status == 401
    root = team.admin()
    made = cli.json(root, "scim", "token")
    assert made["url"] == f"{server.url}/scim/v2" and "1 person" in cli.text(root, "scim", "status")
    for wrong in (directory.token, root.token, server.operator.token):
        directory.token = wrong
        assert directory.send("GET", "/Users").json()["status"] == "401"
    directory.token = made["token"]
    directory.ok("GET", "/Users")
    cli.text(root, "scim", "revoke")
    assert directory.send("GET", "/Users").status == 401


def test_pages_and_bad_requests(directory):
    made = [directory.add(f"p{n}", title="Dr") for n in range(3)]
    for condition in ("", "&filter=title%20pr"):
        pages = [directory.ok("GET", f"/Users?count=2&startIndex={start}{condition}") for start in (0, 3, 10**30)]
        assert sorted(one["id"] for page in pages for one in page["Resources"]) == sorted(made)
        assert {page["totalResults"] for page in pages} == {3}
    user = {"schemas": [USER], "userName": "x"}
    for method, path, body, expected in [
        ("POST", "/Users", b"[", 400),
        ("POST", "/Users", b"[" * 50_000, 400),
        ("POST", "/Users", b" " * 70_000, 413),
        ("POST", "/Users", {"schemas": [USER]}, 400),
        ("POST", "/Users", user | {"userName": "a\0"}, 400),
        ("POST", "/Users", user | {"title": "\ud800"}, 400),
        ("POST", "/Users", user | {"title": "x" * 9000}, 400),
        ("POST", "/Users", user | {"active": "perhaps"}, 400),
        ("PATCH", f"/Users/{made[0]}", {"Operations": 7}, 400),
        ("GET", "/Users?filter=userName%20eq", None, 400),
        ("GET", "/Users?filter=" + "(" * 2000, None, 400),
        ("GET", "/Users?count=many", None, 400),
        ("GET", "/Users/%00", None, 404),
        ("DELETE", "/Users", None, 405),
        ("POST", "/Bulk", {}, 501),
    ]:
        response = directory.send(method, path, body)
        assert (response.status, response.json()["status"]) == (expected, str(expected)), (path, response.body)


@pytest.mark.services
def test_scim2_tester_reports_no_error(server, directory):
    import httpx2
    from scim2_client.engines.httpx2 import SyncSCIMClient
    from scim2_tester import Status, check_server

    headers = {"Authorization": f"Bearer {directory.token}"}
    with httpx2.Client(base_url=f"{server.url}/scim/v2", headers=headers, trust_env=False, timeout=120) as http:
        results = check_server(SyncSCIMClient(http), seed=1)
    assert [(one.title, one.reason) for one in results if one.status in (Status.ERROR, Status.CRITICAL)] == []
    assert sum(one.status == Status.SUCCESS for one in results) > 50
