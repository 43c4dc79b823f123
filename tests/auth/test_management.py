"""Who may manage what, and what ends access."""

import pytest

from memhold.client.http import Refused
from tests.support.servers import Agent


def refusal(agent, method, path, /, **arguments):
    with pytest.raises(Refused) as caught:
        agent.api(method, path, arguments)
    return caught.value.status, caught.value.message


def test_a_revoked_key_fails_on_its_very_next_request(team, ada):
    ada.save("works")
    team.api("DELETE", f"/keys/{ada.key_id}")
    assert ada.post("tools/list").status == 401
    assert "revoked" in refusal(ada, "GET", "/whoami")[1]


@pytest.mark.parametrize("path", ["/users/ada", "/agents/ada-code"])
def test_a_leavers_access_ends_and_what_they_shared_stays(team, ada, ben, path):
    standup = ada.save("standup is at 10", namespace="shared")
    team.grant("agent:ada-code", "ops", "write")
    team.api("DELETE", path)
    assert ada.post("tools/list").status == 401
    assert ben.search("standup") == [standup]
    assert ben.ok("memory_get", id=standup)["author"] == "ada-code"
    assert [grant["subject"] for grant in team.api("GET", "/grants")["grants"]] == ["*", "*"]


def test_a_name_is_not_given_out_again_while_its_namespace_holds_anything(team, ada):
    ada.save("private")
    team.api("DELETE", "/users/ada")
    assert refusal(team.admin(), "POST", "/users", name="ada")[0] == 409
    team.api("POST", "/erase", leaver="ada")
    team.user("ada")
    assert team.agent("ada-code", "ada").timeline() == []


def test_keys_expire_and_record_their_last_use(own_server):
    team = own_server.team()
    bot = team.agent("bot", expires="90d")
    assert team.api("GET", "/keys")["keys"][0]["last_used_at"] is None
    bot.ok("memory_status")
    (listed,) = team.api("GET", "/keys")["keys"]
    assert listed["last_used_at"] and "token" not in listed
    own_server.clock.advance(91 * 86400)
    assert "expired" in refusal(bot, "GET", "/whoami")[1]


def test_keys_are_stored_hashed(own_server):
    token = own_server.team().agent("bot").token.encode()
    assert not [path for path in own_server.data.rglob("*") if path.is_file() and token in path.read_bytes()]


def test_the_operator_key_reaches_no_memories(server, team):
    assert server.operator.post("tools/list").status == 403
    assert refusal(server.operator, "POST", "/tools/memory_timeline")[0] == 403


def test_an_admin_manages_only_their_own_tenant(server, team):
    admin, other = team.admin(), server.team()
    assert admin.api("POST", "/users", {"name": "cleo"})["name"] == "cleo"
    assert [tenant["name"] for tenant in admin.api("GET", "/tenants")["tenants"]] == [team.name]
    assert refusal(admin, "GET", "/users", tenant=other.name) == refusal(admin, "GET", "/users", tenant="unheard-of")
    assert refusal(admin, "POST", "/tenants", name="mine")[0] == 403
    assert refusal(admin, "DELETE", f"/keys/{other.agent('bot').key_id}")[0] == 404


def test_an_admin_cannot_open_a_persons_private_namespace(team, ada):
    admin = team.admin()
    assert refusal(admin, "POST", "/keys", agent="ada-code")[0] == 403
    assert refusal(admin, "POST", "/keys", agent="spy", user="ada")[0] == 403
    assert refusal(admin, "PUT", "/grants", subject="user:root", namespace="users/ada", level="read")[0] == 403


def test_a_member_manages_only_their_own_agents(team, ada, ben):
    member = team.agent("ada-cli", "ada", manage=True)
    assert member.api("POST", "/keys", {"agent": "ada-script"})["user"] == "ada"
    assert {agent["name"] for agent in member.api("GET", "/agents")["agents"]} == {"ada-cli", "ada-code", "ada-script"}
    assert refusal(member, "POST", "/keys", agent="ben-code")[0] == 403
    assert refusal(member, "DELETE", f"/keys/{ben.key_id}")[0] == 404
    assert refusal(member, "POST", "/users", name="friend")[0] == 403
    assert refusal(member, "PUT", "/grants", subject="user:ada", namespace="ops", level="read")[0] == 403
    assert "--manage" in refusal(ada, "POST", "/keys", agent="ada-code")[1]


def test_no_credential_makes_a_wider_or_longer_lived_one(server, team):
    team.admin()
    maker = team.agent("root-cli", manage=True, read_only=True, namespaces=["projects/*"], expires="1d")
    narrow = {"agent": "root-cli", "read_only": True, "namespaces": ["projects/api"]}
    for wider in ({"read_only": False}, {"namespaces": None}, {"namespaces": ["*"]}, {"expires": "2d"}):
        assert refusal(maker, "POST", "/keys", **narrow | wider)[0] == 403
    assert maker.api("POST", "/keys", narrow)["expires_at"]
    assert refusal(maker, "PUT", "/grants", subject="*", namespace="ops", level="write")[0] == 403


def test_the_last_admin_stays(team):
    admin = team.admin()
    assert refusal(admin, "DELETE", "/users/root")[0] == 409
    assert refusal(admin, "PATCH", "/users/root", role="member")[0] == 409


def test_leaving_a_group_holds_at_once(team, ada):
    team.api("POST", "/groups", name="oncall")
    team.api("POST", "/groups/oncall/members", member="user:ada")
    team.grant("group:oncall", "ops", "write")
    paged = ada.save("the pager is loud", namespace="ops")
    team.api("DELETE", "/groups/oncall/members", member="user:ada")
    assert "not found" in ada.refused("memory_get", id=paged)


def test_a_grant_to_nobody_is_refused(server, team):
    grant = {"tenant": team.name, "namespace": "ops", "level": "read"}
    for subject in ("user:nobody", "agent:nobody", "group:nobody"):
        assert refusal(server.operator, "PUT", "/grants", subject=subject, **grant)[0] == 404


def test_a_deleted_tenant_leaves_nothing_to_its_namesake(server, team, ada):
    ada.save("ours", namespace="shared")
    server.operator.api("DELETE", f"/tenants/{team.name}")
    assert ada.post("tools/list").status == 401
    assert server.team(team.name).agent("ada-code", "ada").timeline() == []


def test_an_unknown_token_is_refused(server):
    assert Agent(server.url, "mhk_" + "a" * 43).post("tools/list").status == 401
