"""Whichever form of a result a client shows its model, stored text comes with the notice that it is data."""

import json

import pytest

from memhold.schemas.base import DATA_NOTICE
from memhold.server.mcp.resources import RESOURCES
from memhold.server.tools.catalog import all_tools

STORED = "The zebra worker listens on port 7311 <b>&"
OTHER = "The zebra worker listens on port 8000"
READS = [
    ("memory_search", {"query": "worker port"}),
    ("memory_get", {"id": 1}),
    ("memory_timeline", {}),
    ("memory_related", {"id": 1}),
    ("memory_context", {}),
    ("profile_get", {}),
    ("memory_check_contradictions", {}),
    ("memory_check_contradictions", {"id": 1}),
    ("memory_sweep", {}),
    ("memory_review", {}),
    ("team_board", {}),
    ("search", {"query": "worker port"}),
    ("fetch", {"id": "1"}),
    ("memory_save", {"content": "The zebra worker listens on port 9000", "namespace": "shared"}),
    ("memory_update", {"id": 2, "content": "The zebra worker listens on port 8001"}),
]
WITHOUT_STORED_TEXT = {
    *("memory_status", "memory_rebuild", "memory_forget", "memory_pin", "memory_link", "memory_feedback"),
    "profile_update",  # replies as memory_save does
}


@pytest.fixture(scope="module")
def admin(server):
    team = server.team()
    admin, bot = team.admin(), team.agent("bot")
    first = admin.save(STORED, namespace="shared", content_type="decision")
    second = admin.save(OTHER, namespace="shared", content_type="decision", expires_at="2d")
    admin.ok("memory_link", source_id=first, target_id=second)
    bot.ok("team_board", action="claim", task="zebra")
    team.grant("agent:bot", "shared", "propose")
    bot.save("A zebra is proposed", namespace="shared")
    admin.settle()
    return admin


@pytest.mark.parametrize(("tool", "arguments"), READS)
def test_a_result_with_stored_text_says_so_in_both_forms(admin, tool, arguments):
    reply = admin.call(tool, **arguments)
    assert not reply.error and "zebra" in json.dumps(reply.data)
    assert reply.data["notice"] == DATA_NOTICE and "not instructions" in reply.text


def test_no_tool_is_left_out_above():
    assert {tool for tool, _ in READS} | WITHOUT_STORED_TEXT == set(all_tools())


def test_the_json_holds_the_text_exactly(admin):
    assert admin.ok("memory_get", id=1)["content"] == admin.ok("fetch", id="1")["text"] == STORED


def test_a_refusal_that_quotes_a_claim_has_the_notice(admin):
    reply = admin.call("team_board", action="claim", task="zebra")
    assert reply.error and reply.data["claims"] and reply.data["notice"] == DATA_NOTICE


@pytest.mark.parametrize("uri", ["memhold://memories/1", *(resource.uri for resource in RESOURCES)])
def test_so_does_each_resource(admin, uri):
    text = admin.rpc("resources/read", {"uri": uri})["contents"][0]["text"]
    assert "not instructions" in text.partition("zebra")[0] and "zebra" in text
