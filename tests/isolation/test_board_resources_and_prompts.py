"""The board, resources, prompts, stories and ChatGPT's tools show what the model of the access rules allows."""

import json
import re
from random import Random

import pytest

from tests.isolation import calls
from tests.isolation.model import ADMIN, READ, WRITE
from tests.isolation.test_random_calls import Tenant

BOARD = ("tools/call", {"name": "team_board", "arguments": {}})


def resource(uri):
    return "resources/read", {"uri": uri}


def tool(name, **arguments):
    return "tools/call", {"name": name, "arguments": arguments}


def prompt(name, **arguments):
    return "prompts/get", {"name": name, "arguments": arguments}


def answer(agent, request):
    return agent.post(*request).body.decode()


def markers(agent, request):
    return set(calls.MARKER.findall(answer(agent, request)))


class Filled(Tenant):
    """Each namespace that anyone may write to gets a decision, a handoff, a notice and a claim."""

    def __init__(self, server, random):
        super().__init__(server, random)
        self.decisions, self.entries, self.claims = {}, set(), {}
        for namespace in calls.NAMESPACES:
            if writers := [key for key in self.keys if self.may(key, namespace, WRITE)]:
                self._fill(random.choice(writers), namespace, [calls.sentence(random) for _ in range(4)])

    def _fill(self, author, namespace, texts):
        found = [calls.MARKER.search(text)[0] for text in texts]
        self.places |= dict.fromkeys(found, namespace)
        self.decisions[author.save(texts[0], namespace=namespace, content_type="decision")] = found[0]
        author.save(texts[1], namespace=namespace, content_type="handoff")
        author.ok("team_board", action="notice", text=texts[2], namespace=namespace)
        (claim,) = author.ok("team_board", action="claim", paths=["src"], text=texts[3], namespace=namespace)["claims"]
        self.entries |= set(found[2:])
        self.claims[namespace] = (claim["id"], author)

    def may(self, key, namespace, level):
        return self.accounts.level(key.key_id, namespace) >= level

    def readable(self, key):
        return {marker for marker, namespace in self.places.items() if self.may(key, namespace, READ)}


@pytest.fixture(params=range(2))
def home(request, server):
    """Another tenant has the same names, ids and claims; its markers are readable to nobody here."""
    Filled(server, Random(100 + request.param))
    return Filled(server, Random(request.param))


def test_each_key_is_shown_what_it_may_read_and_no_more(home):
    random = Random(0)
    assert any(0 < len(home.readable(key)) < len(home.places) for key in home.keys)
    for key in home.keys:
        readable = home.readable(key)
        assert markers(key, BOARD) == markers(key, resource("memhold://board")) == readable & home.entries
        assert markers(key, resource("memhold://decisions")) == readable & set(home.decisions.values())
        for memory_id, marker in random.sample(sorted(home.decisions.items()), 3):
            for request in (resource(f"memhold://memories/{memory_id}"), tool("fetch", id=str(memory_id))):
                shown = markers(key, request)
                assert shown <= readable and (marker in shown) == (marker in readable), (key.name, request)
        namespace = random.choice(calls.NAMESPACES)
        for request in [
            *(resource(listed["uri"]) for listed in key.rpc("resources/list")["resources"]),
            prompt("recall", topic="billing database port"),
            prompt("recall", topic="staging", namespace=namespace),
            prompt("handoff"),
            prompt("handoff", namespace=namespace),
            tool("search", query="billing database port"),
        ]:
            assert markers(key, request) <= readable, (key.name, request)
        standup = key.client.send("GET", "/api/v1/stories/standup?everyone=true").body.decode()
        assert set(calls.MARKER.findall(standup)) <= readable


def test_the_board_changes_only_as_levels_allow(home):
    random = Random(0)
    for namespace, (claim_id, holder) in home.claims.items():
        others = random.sample([key for key in home.keys if key.name != holder.name], 4)
        for key in others:
            expected = "conflict" if home.may(key, namespace, WRITE) else "forbidden"
            assert key.call("team_board", action="claim", paths="src/a", namespace=namespace).data["error"] == expected
            posted = key.call("team_board", action="notice", text="Hello", namespace=namespace)
            assert posted.error != home.may(key, namespace, WRITE)
        for key in others:
            reply = key.call("team_board", action="release", id=claim_id)
            if not reply.error:
                same_user = calls.AGENTS[key.name] and calls.AGENTS[key.name] == calls.AGENTS[holder.name]
                assert home.may(key, namespace, WRITE if same_user else ADMIN)
                break
            assert reply.data["error"] == ("forbidden" if home.may(key, namespace, READ) else "not_found")


def test_what_is_hidden_is_answered_like_what_is_absent(server):
    def replies(with_hidden):
        team = server.team()
        ada, ben = team.agent("ada-chatgpt", "ada"), team.agent("ben-code", "ben")
        claim_id = "claim_0"
        if with_hidden:
            assert ben.save("Billing listens on port 1432", content_type="decision") == 1
            ben.save("Billing listens on port 2432", content_type="decision")
            ben.save("Half way through billing", content_type="handoff")
            ben.ok("team_board", action="notice", text="Billing is down", namespace="users/ben")
            claim_id = ben.ok("team_board", action="claim", paths=["."], namespace="users/ben")["claims"][0]["id"]
            ben.settle()
        requests = [
            *(resource(listed["uri"]) for listed in ada.rpc("resources/list")["resources"]),
            resource("memhold://memories/1"),
            prompt("recall", topic="billing port"),
            prompt("handoff"),
            prompt("handoff", namespace="users/ben"),
            tool("search", query="billing port"),
            tool("fetch", id="1"),
            tool("team_board", namespace="users/*", paths=["src"]),
            tool("team_board", namespace="users/ben"),
            tool("team_board", action="claim", paths=["src"], namespace="users/ben"),
            tool("team_board", action="release", id=claim_id),
        ]
        ada.ok("team_board", action="claim", paths=["src"])
        ada.ok("team_board", action="release")
        return [json.loads(re.sub(rf"\b{team.name}\b", "TEAM", answer(ada, request))) for request in requests]

    assert replies(with_hidden=True) == replies(with_hidden=False)
