import io
import json

from memhold.client.bridge import Bridge
from memhold.client.identity import Identity
from tests.support.laptops import Laptop


def claim_through_bridge(agent, folder):
    arguments = {"action": "claim", "paths": ["src/app.py"]}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "team_board", "arguments": arguments}}
    output = io.BytesIO()
    bridge = Bridge(Identity(agent.client.url, agent.token, folder), folder, output, wake_seconds=0)
    bridge.serve(io.BytesIO(json.dumps(call).encode()))
    return json.loads(output.getvalue())["result"]["structuredContent"]


def test_a_claim_in_a_checkout_belongs_to_its_project(tmp_path, monkeypatch, cli, team, ada, ben):
    heron, ibis = map(Laptop(tmp_path).checkout, ("heron", "ibis"))
    monkeypatch.chdir(heron)
    assert cli.json(ada, "board", "claim", "src")["claims"][0]["namespace"] == "projects/heron"
    assert "Nothing was claimed" in cli.fails(ben, "board", "claim", "src/app.py")
    assert claim_through_bridge(ben, heron)["error"] == "conflict"
    assert claim_through_bridge(ben, ibis)["claims"][0]["namespace"] == "projects/ibis"

    team.grant("user:ben", "projects/heron", "read")
    fallen_back = cli.json(ben, "board", "claim", "src/app.py")
    assert fallen_back["claims"][0]["namespace"] == "shared"
    assert "ada-code holds an overlapping claim in projects/heron" in fallen_back["warnings"][0]


def test_claims_and_notices_end_with_their_owner(team, ada, ben):
    for number, agent in enumerate((ada, ben, team.agent("bot"))):
        agent.ok("team_board", action="claim", task=f"T-{number}")
        agent.ok("team_board", action="notice", text="Deploying")
    team.api("DELETE", "/users/ben")
    team.api("DELETE", "/agents/bot")
    board = ada.ok("team_board")
    assert [entry["author"] for entry in board["claims"] + board["notices"]] == ["ada-code", "ada-code"]
