import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

COMPARED = ("title", "content", "content_type", "namespace", "tags", "pinned", "state", "superseded_by", "key")
COMPARED += ("occurred_at", "expires_at", "session")

ids = st.integers(1, 7)
fields = st.fixed_dictionaries(
    {},
    optional={
        "title": st.sampled_from(["", "A title"]),
        "content_type": st.sampled_from(["note", "decision"]),
        "namespace": st.sampled_from(["shared", "projects/a"]),
        "tags": st.sampled_from([[], ["x"], ["x", "y"]]),
        "key": st.sampled_from(["port", "host"]),
        "session": st.just("chat"),
        "occurred_at": st.sampled_from(["2021-01-01", "2023-01-01"]),
        "expires_at": st.sampled_from(["30d", "never"]),
        "supersedes": st.lists(ids, max_size=2),
    },
)
contents = st.sampled_from(["alpha", "beta", "gamma", "note 0", "note 1"])


def undo(agent, /, **arguments):
    return agent.api("POST", "/undo", arguments)


def picture(agent):
    """All that is not forgotten, with its links; and what was true at an earlier time."""
    seen = {"then": agent.timeline(as_of="2022-06-01")}
    for number in agent.timeline(include_superseded=True, limit=100):
        memory = agent.ok("memory_get", id=number)
        links = sorted((link["id"], link["relation"]) for link in memory["links"] if link["via"] == number)
        seen[number] = [memory[name] for name in COMPARED], links
    return seen


@pytest.mark.slow
def test_any_sequence_of_changes_can_be_undone_and_so_can_the_undo(server):
    class Runaway(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            team = server.team()
            self.keeper, self.bot = team.agent("keeper"), team.agent("bot")
            for n in range(3):
                self.keeper.save(
                    f"note {n}", namespace="shared", key="port" if n else None, occurred_at=f"202{n}-01-01"
                )
            self.keeper.ok("memory_link", source_id=1, target_id=3)
            self.keeper.ok("memory_forget", id=self.keeper.save("forgotten before", namespace="shared"))
            self.before = picture(self.keeper)

        @rule(content=contents, fields=fields)
        def save(self, content, fields):
            self.bot.call("memory_save", content=content, **{"namespace": "shared"} | fields)

        @rule(id=ids, content=st.none() | contents, fields=fields)
        def update(self, id, content, fields):
            self.bot.call("memory_update", id=id, content=content, **fields)

        @rule(id=ids, revision=st.none() | st.integers(1, 3))
        def bring_back(self, id, revision):
            self.bot.call("memory_update", id=id, restore=True, restore_revision=revision)

        @rule(id=ids)
        def forget(self, id):
            self.bot.call("memory_forget", id=id)

        @rule(id=ids, pinned=st.booleans())
        def pin(self, id, pinned):
            self.bot.call("memory_pin", id=id, pinned=pinned)

        @rule(one=ids, other=ids, remove=st.booleans())
        def link(self, one, other, remove):
            self.bot.call("memory_link", source_id=one, target_id=other, remove=remove)

        def teardown(self):
            after = picture(self.keeper)
            batch = undo(self.keeper, agent="bot", since="1h", apply=True)["batch"]
            assert picture(self.keeper) == self.before
            if batch:
                undo(self.keeper, batch=batch, apply=True)
            assert picture(self.keeper) == after

    run_state_machine_as_test(Runaway, settings=settings(max_examples=25, stateful_step_count=20))


def test_the_preview_changes_nothing(ada, ben, cli):
    kept = ada.save("the truth", namespace="shared")
    ben.ok("memory_update", id=kept, content="nonsense")
    junk = ben.save("junk", namespace="shared")
    preview = cli.text(ada, "undo", "--agent", "ben-code", "--since", "1h")
    assert "put back content" in preview and "would revert 2 memories" in preview
    assert ada.timeline() == [junk, kept]
    assert cli.json(ada, "undo", "--agent", "ben-code", "--since", "1h", "--yes")["memories"] == 2
    assert ada.timeline() == [kept] and ada.ok("memory_get", id=kept)["content"] == "the truth"


def test_what_others_did_since_stands(ada, ben):
    note = ada.save("first", namespace="shared")
    ben.ok("memory_update", id=note, content="nonsense", tags=["junk"])
    ada.ok("memory_update", id=note, content="mended by hand")
    assert "content" in undo(ada, agent="ben-code", since="1h", apply=True)["kept"][0]["reason"]
    memory = ada.ok("memory_get", id=note)
    assert (memory["content"], memory["tags"]) == ("mended by hand", [])


def test_earlier_changes_stand(own_server):
    team = own_server.team()
    bot = team.agent("bot")
    good = bot.save("good work", namespace="shared")
    own_server.clock.advance(7200)
    bot.save("junk", namespace="shared")
    undo(team.admin(), agent="bot", since="1h", apply=True)
    assert bot.timeline() == [good]


def test_undo_reaches_only_where_the_caller_may_write(team, ada, ben):
    private, shared = ada.save("private"), ada.save("shared", namespace="shared")
    team.grant("user:ben", "shared", "read")
    result = undo(ben, agent="ada-code", since="1h", apply=True)
    assert (result["memories"], [entry["id"] for entry in result["kept"]]) == (0, [shared])
    assert ada.timeline() == [shared, private]


def test_a_memory_carried_off_to_a_private_namespace_can_be_got_back_by_the_operator(team, ada, ben):
    taken = ada.save("ours", namespace="shared")
    ben.ok("memory_update", id=taken, namespace="users/ben")
    assert team.api("POST", "/undo", agent="ben-code", since="1h", apply=True)["changes"][0]["title"] is None
    assert ada.timeline() == [taken]


def test_a_memory_whose_key_has_a_new_holder_comes_back_as_history(ada, ben):
    leeds = ada.save("office is in Leeds", namespace="shared", key="office")
    ben.ok("memory_forget", id=leeds)
    york = ada.save("office is in York", namespace="shared", key="office")
    result = undo(ada, agent="ben-code", since="1h", apply=True)
    assert f"#{york} holds its key" in result["kept"][0]["reason"]
    assert ada.timeline() == [york] and ada.ok("memory_get", id=leeds)["superseded_by"] == york


def test_an_agent_that_filled_the_quota_can_be_undone(team, ada, ben):
    note = ada.save("the truth", namespace="shared")
    ben.ok("memory_update", id=note, content="nonsense " * 20)
    team.server.operator.api("PATCH", f"/tenants/{team.name}", {"max_bytes": 100})
    assert "quota" in ben.refused("memory_update", id=note, content="more")
    undo(ada, agent="ben-code", since="1h", apply=True)
    assert ada.ok("memory_get", id=note)["content"] == "the truth"


def test_an_admin_sees_and_undoes_a_move_out_of_sight_and_learns_nothing_private(team, ada, ben):
    admin, taken = team.admin(), ada.save("ours", namespace="shared")
    ben.ok("memory_update", id=taken, namespace="users/ben", title="zqtitle")
    ben.ok("memory_update", id=taken, content="zqtext", metadata={"zq": 1})
    moved = admin.api("GET", "/audit", {"target": taken})["entries"][0]
    assert (moved["action"], moved["actor"], moved["namespace"]) == ("memory.move", "ben-code", "shared")
    assert undo(ada, agent="ben-code", since="1h")["memories"] == 0
    undone = undo(admin, agent="ben-code", since="1h", apply=True)
    assert undone["changes"] == [{"id": taken, "title": "ours", "namespace": "shared", "effect": "put back namespace"}]
    memory, log = admin.ok("memory_get", id=taken, history=True), admin.api("GET", "/audit", {"target": taken})
    assert (memory["content"], memory["namespace"]) == ("ours", "shared")
    assert "zq" not in f"{memory}{log}" and "content" not in str(log) and "users/ben" not in str(log)


def test_an_undo_does_not_publish_again_what_was_shared_and_taken_back(team, ada, ben):
    admin, note = team.admin(), ben.save("zqprivate")
    for namespace in ("shared", "users/ben"):
        ben.ok("memory_update", id=note, namespace=namespace)
    undone = undo(admin, agent="ben-code", since="1h", apply=True)
    assert "zqprivate" not in str(undone)
    assert (ada.timeline(), ben.timeline()) == ([], [note])


def test_an_undo_applies_the_window_that_it_previewed(own_server):
    team = own_server.team()
    admin, bot = team.admin(), team.agent("bot")
    bot.save("junk", namespace="shared")
    own_server.clock.advance(3500)
    preview = undo(admin, agent="bot", since="1h")
    own_server.clock.advance(200)
    later = bot.save("not previewed", namespace="shared")
    done = undo(admin, agent="bot", since=preview["since"], until=preview["until"], apply=True)
    assert done["changes"] == preview["changes"] and admin.timeline() == [later]


def test_an_undo_withdraws_all_that_the_agent_said(team, ada, ben, cli):
    admin, note = team.admin(), ada.save("the truth", namespace="shared")
    team.grant("user:ben", "projects/strict", "propose")
    ben.save("waiting", namespace="projects/strict")
    for agent in (ada, ben):
        agent.ok("memory_feedback", id=note, verdict="wrong")
        agent.ok("team_board", action="notice", namespace="shared", text=f"from {agent.name}")
    ben.ok("team_board", action="claim", namespace="shared", paths=["src"])
    assert not any(undo(ada, agent="ben-code", since="1h")["withdrawn"].values())
    text = cli.text(admin, "undo", "--agent", "ben-code", "--since", "1h", "--yes")
    assert "notices: 1, claims: 1, feedback: 1, proposals: 1" in text
    board = admin.call("team_board").text
    assert "from ada-code" in board and "ben-code" not in board
    assert admin.ok("memory_get", id=note)["feedback"]["wrong"] == 1 and not admin.ok("memory_review")["proposals"]


def test_an_unknown_agent_is_refused_by_name_but_a_removed_one_is_not(team, ben, cli):
    admin = team.admin()
    assert "'ben-cod'" in cli.fails(admin, "undo", "--agent", "ben-cod", "--since", "1h")
    admin.api("DELETE", "/agents/ben-code")
    assert undo(admin, agent="ben-code", since="1h")["memories"] == 0
