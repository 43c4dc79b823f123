import json
import threading

import apsw
import pytest

from memhold.auth import principals
from memhold.client.http import Refused
from memhold.engine.index.indexing import passages_of
from memhold.memory.core.writer import MOST_NAMESPACES, writing
from memhold.server.issuer import issuer_of
from memhold.server.tools.catalog import tool_named
from memhold.storage.accounts import tenants
from tests.support.end_users import acting_for, minted_for
from tests.support.servers import Agent, ThreadServer

IDS = ["auth0|AbC", "auth0|abc", "a@b.example", " a@b.example", "../shared", "*", "", "é", "e\u0301", "\0", "\ud800"]


@pytest.fixture
def bot(team):
    return team.agent("support")


def status_of(caller):
    return caller.client.send("POST", "/api/v1/tools/memory_status", b"{}").status


def test_any_string_names_its_own_end_user(bot):
    saved = {name: acting_for(bot, name).save("My locker code is on the card") for name in [*IDS, "x" * 100_000]}
    for name, memory_id in saved.items():
        assert acting_for(bot, name).timeline() == [memory_id]
    assert bot.search("locker") == bot.timeline() == []


def test_nobody_else_reaches_an_end_user_and_they_reach_nothing_else(team, bot):
    alice, shared = acting_for(bot, "alice"), bot.save("Refunds take five days", namespace="shared")
    saved = alice.ok("memory_save", content="Alice is allergic to nuts")
    team.grant("*", "*", "admin")
    for other in (bot, acting_for(bot, "bob"), acting_for(team.agent("sales"), "alice"), team.admin()):
        assert "not found" in other.refused("memory_get", id=saved["id"])
        assert "end user" in other.refused("memory_search", query="nuts", namespace=saved["namespace"])
        assert saved["id"] not in other.search("allergic to nuts", namespace="agents/*")
    assert "not found" in alice.refused("memory_get", id=shared)
    assert "confined" in alice.refused("memory_save", content="planted", namespace="shared")
    assert "confined" in alice.refused("memory_update", id=saved["id"], namespace="agents/support")
    assert acting_for(team.agent("support"), "alice").search("nuts", namespace=saved["namespace"]) == [saved["id"]]


def test_an_end_users_index_follows_each_change(bot):
    alice = acting_for(bot, "alice")
    first, second = alice.save("The parcel is in Oslo"), alice.save("She prefers e-mail to calls")
    assert alice.search("parcel")[0] == alice.search("where is my shipment")[0] == first
    alice.ok("memory_update", id=first, content="The invoice zq4711 is paid")
    assert alice.search("zq4711")[0] == first
    alice.ok("memory_forget", id=second)
    alice.ok("memory_forget", id=first, erase=True)
    assert alice.search("zq4711 e-mail") == []
    alice.ok("memory_update", id=second, restore=True)
    assert alice.search("e-mail") == [second]


def test_a_token_is_never_wider_than_its_key(team, bot):
    memory_id = acting_for(bot, "alice").save("Alice lives in Oslo")
    for reader in (
        minted_for(bot, "alice", read_only=True),
        minted_for(team.agent("support", read_only=True), "alice"),
    ):
        assert reader.timeline() == [memory_id]
        assert "read-only" in reader.refused("memory_save", content="more")
        with pytest.raises(Refused, match="read-only"):
            reader.api("POST", "/end-user/erase")
    with pytest.raises(Refused, match="limited to shared"):
        minted_for(team.agent("support", namespaces=["shared"]), "alice")
    token = minted_for(bot, "alice")
    team.grant("agent:support", "agents/support", "none")
    assert token.timeline() == []


def test_a_token_mints_no_other_and_changes_to_no_other_user(bot):
    token = minted_for(bot, "alice")
    with pytest.raises(Refused, match="Only a key"):
        token.api("POST", "/end-user/token")
    with pytest.raises(Refused, match="which end user"):
        bot.api("POST", "/end-user/token")
    spoilt = [token.token[:-1] + letter for letter in "ABCD" if letter != token.token[-1]]
    spoilt += [token.token + "=", token.token[:-4], acting_for(token, "bob").token, f"{bot.token}~", f"{bot.token}~bob"]
    assert {status_of(Agent(bot.client.url, text)) for text in spoilt} == {401}
    assert bot.token not in token.token


def test_a_managing_key_manages_nothing_for_an_end_user(team):
    alice = minted_for(team.admin(), "alice")
    for method, path in [("GET", "/users"), ("GET", "/audit"), ("POST", "/keys"), ("GET", "/whoami")]:
        with pytest.raises(Refused, match="confined to one end user"):
            alice.api(method, path)
    assert alice.ok("memory_status")["manages"] is False


def test_a_token_ends_on_time_and_with_its_key(own_server):
    team = own_server.team()
    bot, brief = team.agent("support"), team.agent("support", expires="1h")
    short, long, capped = (minted_for(key, "a", expires_in=s) for key, s in [(bot, 60), (bot, 86400), (brief, 86400)])
    own_server.stop()
    own_server.start()
    assert [status_of(token) for token in (short, long, capped)] == [200, 200, 200]
    own_server.clock.advance(61)
    assert [status_of(token) for token in (short, long, capped)] == [401, 200, 200]
    own_server.clock.advance(3600)
    assert [status_of(token) for token in (long, capped)] == [200, 401]
    team.api("DELETE", f"/keys/{bot.key_id}")
    assert status_of(long) == 401


def test_a_token_cannot_use_up_its_keys_calls(tmp_path):
    with ThreadServer(tmp_path, timer=lambda: 0.0, rate_limit=4) as server:
        bot = server.team().agent("support")
        alice, again = minted_for(bot, "alice"), minted_for(bot, "alice")
        assert [status_of(alice) for _ in range(4)] + [status_of(again), status_of(bot)] == [200] * 4 + [429, 200]


def test_export_and_erase_serve_one_end_user(team, bot):
    alice, bob = acting_for(bot, "alice"), acting_for(bot, "bob")
    edited, forgotten, kept = alice.save("first draft"), alice.save("regretted"), bob.save("Bob's own")
    bot.save("the team's", namespace="shared")
    alice.ok("memory_update", id=edited, content="second draft")
    alice.ok("memory_forget", id=forgotten)
    _, line, _ = alice.client.stream("GET", "/export")
    assert (line["content"], line["revisions"][0]["content"]) == ("second draft", "first draft")
    assert alice.api("POST", "/end-user/erase")["erased"] == 2
    assert alice.timeline() == alice.timeline(state="forgotten") == alice.search("draft") == []
    assert bob.timeline() == [kept]
    assert "alice" not in json.dumps(team.api("GET", "/audit"))


def test_end_users_move_with_their_tenant(server, team, bot, cli, tmp_path):
    acting_for(bot, "auth0|AbC").save("Her parcel is in Oslo")
    cli.text(server.operator, "export", tmp_path / "all.jsonl", "--tenant", team.name)
    copy = server.team()
    assert cli.json(server.operator, "import", tmp_path / "all.jsonl", "--tenant", copy.name)["imported"] == 1
    new_bot = copy.agent("support")
    assert acting_for(new_bot, "auth0|AbC").search("parcel") and not new_bot.search("parcel")


def test_a_new_agent_inherits_no_end_users(team, bot, ada, cli):
    acting_for(bot, "alice").save("private")
    team.api("DELETE", "/agents/support")
    with pytest.raises(Refused, match="earlier owner"):
        team.agent("support")
    assert "Only an admin" in cli.fails(
        team.agent("ada-cli", "ada", manage=True), "erase", "--end-users-of", "support", "--yes"
    )
    assert cli.json(team.admin(), "erase", "--end-users-of", "support", "--yes")["erased"] == 1
    assert acting_for(team.agent("support"), "alice").timeline() == []

    acting_for(ada, "alice").save("private")
    team.api("DELETE", "/users/ada")
    assert team.api("POST", "/erase", leaver="ada")["erased"] == 1


def test_an_end_user_cannot_fill_the_agents_queue_of_proposals(bot):
    assert "Nobody reviews" in minted_for(bot, "alice").refused("memory_save", content="unread", propose=True)


def test_erasing_an_agents_end_users_clears_their_boards(team, bot):
    alice = acting_for(bot, "alice")
    alice.ok("team_board", action="notice", namespace=alice.ok("memory_status")["default_namespace"], text="zqaway")
    team.admin().api("POST", "/erase", {"end_users_of": "support"})
    assert "zqaway" not in alice.call("team_board").text


def test_a_token_does_not_name_the_person_whose_key_minted_it(ada):
    assert minted_for(ada, "alice").ok("memory_status")["user"] is None


def add_end_users(server, team, first, count):
    """Each gets the same words, tag, metadata and key, and a copied vector, so that the model need not run."""
    services = server.runtime.services
    with services.store.accounts.read() as tx:
        operator = principals.for_operator(tenants.get(tx, team.id))
    fields = {"content": "The parcel is late", "tags": ("post",), "metadata": {"kind": "order"}, "key": "status"}
    with writing(services, operator) as writer:
        new = [writer.draft(namespace=f"agents/support/@{n:032x}", **fields) for n in range(first, first + count)]
        writer.create_many("import", new, [], [(memory.id, one) for memory in new for one in passages_of(memory)])
        done = writer.tx.row("SELECT model, vector, words FROM passages WHERE model <> ''")
        writer.tx.execute("UPDATE passages SET model = ?, vector = ?, words = ? WHERE model = ''", *done)


@pytest.mark.sqlite
def test_work_does_not_grow_with_the_number_of_end_users(tmp_path):
    """Counts the steps of SQLite's virtual machine, for an end user and for a member of the team."""
    steps, here = [0], threading.get_ident()

    def count():
        steps[0] += threading.get_ident() == here
        return False

    apsw.connection_hooks.append(lambda connection: connection.set_progress_handler(count, 100))
    try:
        with ThreadServer(tmp_path) as server:
            team = server.team()
            bot, services = team.agent("support"), server.runtime.services

            def cost(caller, word):
                who = server.runtime.authenticator.authenticate(caller.token, issuer_of(server.runtime.settings))
                calls = [
                    ("memory_save", {"content": f"The parcel is {word}", "key": "status", "tags": ["post"]}),
                    ("memory_search", {"query": "late parcl"}),
                    ("memory_status", {}),
                    ("memory_timeline", {}),
                ]
                if who.access.end_user:
                    filters = {"tags": ["post"], "any_tags": ["post"], "metadata": {"kind": "order"}}
                    calls += [("memory_search", {"query": "late", **filters}), ("memory_timeline", filters)]
                    calls += [("memory_context", {}), ("memory_context", {"query": "parcel"}), ("profile_get", {})]
                before = steps[0]
                for tool, arguments in calls:
                    tool_named(tool).call(services, who, arguments)
                return steps[0] - before

            alone = cost(acting_for(bot, "alice"), "here"), cost(bot, "here")
            bot.settle()
            add_end_users(server, team, 0, MOST_NAMESPACES + 1)
            cost(bot, "away")  # its index passes over the new rows once
            crowded = cost(acting_for(bot, "bob"), "here"), cost(bot, "back")
            assert bot.save("There is room", namespace="projects/new")
    finally:
        apsw.connection_hooks.pop()
    # One walk over the other end users would add 150 or more.
    assert crowded[0] < alone[0] + 60 and crowded[1] < alone[1] + 140, (alone, crowded)
