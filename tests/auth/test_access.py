"""The access rules, each as docs/access.md states it."""

import pytest


def level(team, agent, namespace):
    return team.api("GET", "/grants/explain", agent=agent, namespace=namespace)["level"]


def test_tenants_share_nothing(server):
    oslo, lima = (server.team().agent("ada-code", "ada") for _ in range(2))
    oslo.save("I live in Oslo", namespace="shared")
    oslo.save("My cat lives in Oslo too")
    lima.save("I live in Lima", namespace="shared")
    reply = lima.call("memory_search", query="where do I live")
    assert "Lima" in reply.text and "Oslo" not in reply.text
    assert "not found" in lima.refused("memory_get", id=2)
    assert "Unknown argument `tenant`" in lima.refused("memory_search", query="live", tenant="team1")


def test_a_private_memory_reads_as_one_that_never_existed(ada, ben):
    hidden = ada.save("my salary talk is on Friday")
    for tool in ("memory_get", "memory_related", "memory_forget", "memory_pin"):
        assert ben.refused(tool, id=hidden).replace(f"#{hidden}", "#999") == ben.refused(tool, id=999)
    assert ben.search("salary talk") == ben.timeline() == []
    assert ben.ok("memory_status")["total"] == 0
    assert ben.ok("memory_save", content="my salary talk is on Friday")["status"] == "saved"


def test_a_save_is_private_unless_it_names_a_namespace(team, ada):
    assert ada.ok("memory_save", content="mine")["namespace"] == "users/ada"
    assert team.agent("ci").ok("memory_save", content="the bot's")["namespace"] == "agents/ci"
    assert team.agent("ada-phone", "ada").timeline(namespace="users/ada") == [1]


def test_a_refusal_names_the_missing_grant(team):
    reviewer, lead = team.agent("reviewer"), team.agent("lead")
    team.grant("agent:lead", "team", "write")
    team.grant("agent:reviewer", "team", "read")
    noted = lead.save("reviews are due by Friday", namespace="team")
    assert "memhold acl grant agent:reviewer team write" in reviewer.refused(
        "memory_save", content="x", namespace="team"
    )
    assert reviewer.search("reviews due") == [noted]
    assert reviewer.save("my own note")


def test_one_search_ranks_every_readable_namespace(ada):
    ada.save("tests use pytest", namespace="projects/code")
    ada.save("deploy with make ship", namespace="projects/ops")
    hits = ada.ok("memory_search", query="test and deploy")["results"]
    assert {hit["namespace"] for hit in hits} == {"projects/code", "projects/ops"}


@pytest.mark.parametrize(
    ("grants", "expected"),
    [
        ([], "none"),
        ([("*", "ops/db", "read"), ("group:oncall", "ops/*", "write")], "write"),
        ([("group:oncall", "ops/db", "admin"), ("user:ada", "ops/*", "read")], "read"),
        ([("user:ada", "ops/db", "write"), ("agent:ada-*", "*", "propose")], "propose"),
        ([("user:ada", "*", "admin"), ("agent:ada-*", "ops/db", "read"), ("agent:ada-code", "*", "write")], "write"),
        ([("user:ada", "*", "read"), ("user:ada", "ops/*", "write")], "write"),
        ([("user:ada", "op*", "write"), ("user:ada", "*db", "read")], "read"),
        ([("user:ada", "ops", "write")], "none"),
        ([("user:ada", "ops/db", "read"), ("agent:ada-code", "ops/db", "admin")], "read"),
    ],
    ids=[
        "no grant",
        "group over everyone",
        "user over group",
        "agent pattern over user",
        "agent over agent pattern",
        "more literal characters",
        "a tie goes to the lower",
        "names match exactly",
        "never more than the user",
    ],
)
def test_the_most_specific_grant_wins(team, ada, grants, expected):
    team.api("POST", "/groups", name="oncall")
    team.api("POST", "/groups/oncall/members", member="ada")
    for grant in grants:
        team.grant(*grant)
    assert level(team, "ada-code", "ops/db") == expected


def test_no_wildcard_and_no_admin_reaches_a_private_namespace(team, ada, ben):
    admin, hidden = team.admin(), ada.save("private")
    team.grant("*", "*", "admin")
    for outsider in (admin, ben):
        assert "not found" in outsider.refused("memory_get", id=hidden)
    assert level(team, "ben-code", "agents/ada-code") == level(team, "ben-code", "users/ada/diary") == "none"


def test_an_owner_may_share_a_private_namespace(team, ada, ben):
    noted = ada.save("my notes")
    grant = {"subject": "user:ben", "namespace": "users/ada", "level": "read"}
    team.agent("ada-cli", "ada", manage=True).api("PUT", "/grants", grant)
    assert ben.timeline() == [noted]


def test_an_admins_agent_is_ordinary_without_manage(team):
    team.admin()
    assert "needs `propose`" in team.agent("root-code", "root").refused("memory_save", content="x", namespace="ops")


def test_a_credential_can_be_narrowed(team, ada):
    shared, private = ada.save("for all", namespace="shared"), ada.save("for me")
    reader, confined = team.agent("ada-code", read_only=True), team.agent("ada-code", namespaces=["shared"])
    assert reader.timeline() == [private, shared]
    assert "read-only" in reader.refused("memory_forget", id=private)
    assert confined.timeline() == [shared]
    assert "limited to shared" in confined.refused("memory_save", content="x")


def test_a_move_needs_write_on_both_sides_and_exposes_no_earlier_revision(team, ada, ben):
    moved = ada.save("first draft, with a rude remark")
    assert "ops" in ada.refused("memory_update", id=moved, namespace="ops")
    ada.ok("memory_update", id=moved, content="polite version", namespace="shared")
    assert [entry["revision"] for entry in ben.ok("memory_get", id=moved, history=True)["history"]] == [2]
    assert "not found" in ben.refused("memory_get", id=moved, revision=1)
    assert "not found" in ben.refused("memory_update", id=moved, restore_revision=1)
