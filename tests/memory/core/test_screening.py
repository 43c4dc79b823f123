"""Secrets are taken out, or refused, on every way in: no file of the server ever holds one."""

import json
from random import Random

import pytest

from memhold.client.http import Refused

_random = Random(0)
TOKEN_BODY = "".join(_random.choices("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", k=36))
# Each with the part that must be nowhere, in any letter case.
TOKEN = ("ghp_" + TOKEN_BODY, TOKEN_BODY[18:])
OWN = ("ACME-73019284", "73019284")
NOISE = "".join(f"INFO fetched page {n} of the catalogue\n" for n in range(300))


def ways_in(team, cli):
    """Functions that send a secret and return the reply as text."""
    ada, intern = team.agent("ada-code", "ada"), team.agent("intern")
    team.grant("agent:intern", "shared", "propose")
    target = ada.save("The deploy job runs nightly", namespace="shared")

    def tool(agent, name, /, **template):
        return lambda secret: agent.call(name, **filled(template, secret)).text

    def api(method, path, **template):
        def send(secret):
            try:
                return json.dumps(ada.api(method, path, filled(template, secret)))
            except Refused as error:
                return error.message

        return send

    def command(*words, stdin=None):
        return lambda secret: cli.run(ada, *filled(words, secret), stdin=filled(stdin, secret)).output

    def imported(name, text):
        def send(secret):
            path = team.server.folder / name
            path.write_text(filled(text, secret))
            return cli.run(ada, "import", path).output

        return send

    fields = {"content": "Use SECRET", "title": "SECRET", "tags": ["SECRET"], "session": "SECRET", "key": "SECRET"}
    ways = {}
    for name, value in fields.items():
        ways[f"save {name}"] = tool(ada, "memory_save", **{"content": f"About the {name}", name: value})
        ways[f"update {name}"] = tool(ada, "memory_update", id=target, **{name: value})
    return ways | {
        "proposed save": tool(intern, "memory_save", content="Try SECRET", namespace="shared"),
        "proposed update": tool(intern, "memory_update", id=target, content="Or SECRET"),
        "profile": tool(ada, "profile_update", content="I sign with SECRET", title="SECRET"),
        "condensed": tool(ada, "memory_save", content=NOISE + "ERROR SECRET was rejected", condense=True),
        "coloured": tool(ada, "memory_save", content="Signed in with \x1b[1;32mSECRET\x1b[0m"),
        "notice": tool(ada, "team_board", action="notice", text="Use SECRET"),
        "claimed task": tool(ada, "team_board", action="claim", task="Rotate SECRET"),
        "claimed path": tool(ada, "team_board", action="claim", paths=["keys/SECRET"]),
        "notice's session": tool(ada, "team_board", action="notice", text="Hello", session="SECRET"),
        "API": api("POST", "/tools/memory_save", content="By the API: SECRET"),
        "entity's text": api("PUT", "/entities", name="Deploys", about="They use SECRET"),
        "entity's alias": api("PUT", "/entities", name="Builds", aliases=["SECRET"]),
        "entity's name": api("PUT", "/entities", name="SECRET"),
        "imported note": imported("note.md", "# Deploys\n\nThe nightly job signs in with SECRET\n"),
        "imported table": imported("notes.csv", "title,content,tags\nSECRET,Imported from a table,SECRET\n"),
        "command": command("save", "-", stdin="Piped in: SECRET"),
        "batch": command("batch", stdin='{"tool": "memory_save", "arguments": {"content": "Batched: SECRET"}}'),
    }


def filled(template, secret):
    return json.loads(json.dumps(template).replace("SECRET", secret))


def on_disk(server, text):
    return [path.name for path in server.data.rglob("*") if path.is_file() and holds(path.read_bytes(), text)]


def holds(data, text):
    return text.lower().encode() in data.lower()


@pytest.mark.parametrize(("policy", "said"), [("redact", "Secrets were redacted"), ("refuse", "this team refuses")])
@pytest.mark.sqlite
def test_no_way_in_stores_a_secret(own_server, cli, caplog, policy, said):
    caplog.set_level("INFO")
    team = own_server.team()
    team.api("PATCH", "/policy", secrets=policy, secret_patterns=["ACME-[0-9]{8}"])
    for name, send in ways_in(team, cli).items():
        for secret, core in (TOKEN, OWN):
            reply = send(secret)
            assert said in reply and not holds(reply.encode(), core), (name, reply)
    own_server.stop()
    assert on_disk(own_server, "The deploy job runs nightly")
    assert bool(on_disk(own_server, "[redacted: ")) == (policy == "redact")
    for _, core in (TOKEN, OWN):
        assert not on_disk(own_server, core) and not holds(caplog.text.encode(), core)


def test_a_secret_that_condensing_joins_is_caught(ada):
    saved = ada.ok("memory_save", content=f"{NOISE}ERROR ghp_\ufeff{TOKEN_BODY} was rejected", condense=True)
    assert "ERROR [redacted: github-token] was rejected" in ada.ok("memory_get", id=saved["id"])["content"]
    assert any("github-token" in warning for warning in saved["warnings"])


def test_a_policy_binds_its_own_tenant_from_the_next_call(server, team, ada, cli):
    admin, stranger = team.admin(), server.team().agent("ada-code", "ada")
    text = f"Badge {OWN[0]}"
    cli.text(admin, "policy", "set", "secret_patterns", "ACME-[0-9]{8}")
    assert ada.ok("memory_get", id=ada.save(text))["content"] == "Badge [redacted: custom]"
    cli.text(admin, "policy", "set", "secrets", "refuse")
    assert "(custom)" in ada.refused("memory_save", content=text)
    assert stranger.ok("memory_get", id=stranger.save(text))["content"] == text
    assert "not valid" in cli.fails(admin, "policy", "set", "secret_patterns", "(?=ACME)")
    cli.fails(ada, "policy", "set", "secrets", "redact")
    cli.text(admin, "policy", "set", "secret_patterns")
    assert ada.ok("memory_get", id=ada.save(text))["content"] == text
