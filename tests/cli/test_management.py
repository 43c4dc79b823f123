"""Setting a team up from the command line."""

import json

from tests.support.servers import Agent


def test_an_operator_sets_up_a_team_and_takes_it_down(server, cli):
    def manage(*words):
        return cli.text(server.operator, *words, "--tenant", "harbour")

    cli.text(server.operator, "tenant", "create", "harbour")
    manage("user", "add", "ada", "--role", "admin")
    manage("agent", "create", "ci")
    key = json.loads(manage("key", "create", "ada-code", "--user", "ada", "--expires", "90d", "--json"))
    manage("group", "create", "oncall")
    manage("group", "add", "oncall", "ada")
    manage("acl", "grant", "group:oncall", "ops/*", "write")
    assert (
        manage("acl", "explain", "ada-code", "ops/db")
        == "ada-code has write in ops/db: grant `group:oncall ops/* write`.\n"
    )
    for kind, entry in {"user": "oncall", "agent": "ci", "group": "ada", "key": key["id"], "acl": "ops/*"}.items():
        assert entry in manage(kind, "list") and key["token"] not in manage(kind, "list", "--json")

    ada = Agent(f"{server.url}/mcp", key["token"])
    assert cli.json(ada, "save", "-", "-n", "ops/db", stdin="the pager is loud\n")["id"] == 1
    manage("acl", "revoke", "group:oncall", "ops/*")
    assert "not found" in cli.fails(ada, "get", 1)
    manage("key", "revoke", key["id"])
    assert "revoked" in cli.fails(ada, "status")

    assert "--yes" in cli.fails(server.operator, "user", "remove", "ada", "--tenant", "harbour")
    manage("user", "remove", "ada", "--yes")
    manage("agent", "remove", "ci", "--yes")
    manage("group", "delete", "oncall")
    assert "--yes" in cli.fails(server.operator, "tenant", "delete", "harbour")
    cli.text(server.operator, "tenant", "delete", "harbour", "--yes")
    assert "harbour" not in cli.text(server.operator, "tenant", "list")


def test_a_failure_is_one_json_value_too(ada, cli):
    done = cli.run(ada, "get", 7, "--json")
    assert done.exit_code == 1 and json.loads(done.stdout)["error"] == "not_found"


def test_an_operator_of_several_must_name_the_tenant(server, team, cli):
    server.team()
    assert "--tenant" in cli.fails(server.operator, "user", "list")


def test_stored_text_cannot_drive_the_terminal(ada, cli):
    ada.save("plain \x1b]0;title\x07 \u202e text")
    for words in (["get", 1], ["timeline"], ["search", "plain"]):
        assert not set(cli.text(ada, *words)) & set("\x1b\x07\u202e")
