"""One fact keeps one current version, whoever changes it and whatever is undone."""

import ast
import re

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from memhold.memory.editing.supersession import LONGEST_CHAIN

actors = st.sampled_from(["ada", "bot"])
picks = st.integers(0, 7)


def undo(admin, agent="ben-code", **arguments):
    return admin.api("POST", "/undo", {"agent": agent, "since": "1h", "apply": True, **arguments})


def follow_advice(agent, reply):
    """Makes the call that the reply's warning gives."""
    for warning in reply.get("warnings", ()):
        if call := re.search(r"memory_update\(.*\)", warning):
            words = ast.parse(call[0].replace("true", "True"), mode="eval").body.keywords
            follow_advice(
                agent, agent.ok("memory_update", **{word.arg: ast.literal_eval(word.value) for word in words})
            )


def test_no_cycle_and_one_current_version(server):
    class OneFact(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.team = server.team()
            self.agents = {"ada": self.team.admin("ada"), "bot": self.team.agent("bot")}
            self.agents["ada"].save("version 0", namespace="shared", key="office")
            self.saves, self.last_undo = 0, None

        def rows(self):
            with server.runtime.services.store.vault(self.team.id).read() as tx:
                return tx.rows("SELECT id, state, superseded_by, namespace, key FROM memories ORDER BY id")

        def current(self):
            return [row for row in self.rows() if row[1:3] == ("live", None)]

        def act(self, actor, tool, pick, **arguments):
            rows = self.rows()
            chosen = rows[pick % len(rows)]
            if tool == "memory_forget" and [row for row in rows if row[1] == "live"] == [chosen]:
                return
            reply = self.agents[actor].call(tool, id=chosen[0], **arguments)
            if not reply.error:
                follow_advice(self.agents[actor], reply.data)

        @precondition(lambda self: self.current())
        @rule(actor=actors, by_key=st.booleans())
        def correct(self, actor, by_key):
            ((number, _, _, namespace, key),) = self.current()
            self.saves += 1
            how = {"key": key} if by_key and key else {"supersedes": [number]}
            self.agents[actor].save(f"version {self.saves}", namespace=namespace, **how)

        @rule(actor=actors, pick=picks)
        def restore(self, actor, pick):
            self.act(actor, "memory_update", pick, restore=True)

        @rule(actor=actors, pick=picks, namespace=st.sampled_from(["shared", "projects/a"]))
        def move(self, actor, pick, namespace):
            self.act(actor, "memory_update", pick, namespace=namespace)

        @rule(actor=actors, pick=picks, erase=st.sampled_from([False, False, True]))
        def forget(self, actor, pick, erase):
            # The first is the only one that nobody's undo forgets, and erasing can cut a chain's history in two.
            if not erase or (pick % len(self.rows()) and self.rows()[pick % len(self.rows())][2]):
                self.act(actor, "memory_forget", pick, erase=erase)

        @rule()
        def undo_the_bot(self):
            preview, done = (undo(self.agents["ada"], "bot", apply=apply) for apply in (False, True))
            assert (preview["changes"], preview["kept"]) == (done["changes"], done["kept"])
            self.last_undo = done["batch"]

        @precondition(lambda self: self.last_undo)
        @rule()
        def take_the_undo_back(self):
            self.last_undo = self.agents["ada"].api("POST", "/undo", {"batch": self.last_undo, "apply": True})["batch"]

        @invariant()
        def holds(self):
            successors = {row[0]: row[2] for row in self.rows()}
            for number in successors:
                for _ in successors:
                    number = successors.get(number)
                assert number not in successors, successors
            # An undo does not bring back a version that someone else has forgotten, even if no other is left.
            assert len(self.current()) == any(row[1] == "live" for row in self.rows()), self.rows()

    examples = settings().max_examples // 2
    run_state_machine_as_test(OneFact, settings=settings(max_examples=examples, stateful_step_count=12))


def test_a_later_correction_of_an_undone_one_stays_current(ada, ben):
    leeds = ada.save("Leeds", namespace="shared", occurred_at="2021-01-01")
    york = ada.save("York", supersedes=[ben.save("Hull", supersedes=[leeds], occurred_at="2022-01-01")])
    undo(ada)
    assert ada.timeline() == [york] and ada.ok("memory_get", id=leeds)["superseded_by"] == york
    assert ada.timeline(as_of="2023-01-01") == [leeds]


def test_an_undo_makes_no_cycle(ada, ben):
    leeds = ada.save("Leeds", namespace="shared")
    york = ada.save("York", supersedes=[leeds])
    ben.ok("memory_update", id=leeds, restore=True)
    ada.ok("memory_update", id=leeds, supersedes=[york])
    assert "stays current" in undo(ada)["kept"][0]["reason"]
    assert ada.timeline() == [leeds]


def test_unrelated_memories_that_a_bot_merged_all_come_back(ada, ben):
    one, other = (ada.save(text, namespace="shared") for text in ("one", "other"))
    ben.save("both", supersedes=[one, other])
    ada.ok("memory_update", id=other, restore=True)
    undo(ada)
    assert ada.timeline() == [other, one]


def test_erasing_a_correction_says_how_to_bring_the_last_version_back(ada):
    leeds = ada.save("Leeds")
    york = ada.save("York", supersedes=[leeds])
    follow_advice(ada, ada.ok("memory_forget", id=york, erase=True))
    assert ada.timeline() == [leeds]


def test_a_long_chain_names_its_current_memory(ada):
    ids = [ada.save(f"value {n}", key="k") for n in range(LONGEST_CHAIN + 3)]
    assert f"Supersede #{ids[-1]} instead" in ada.refused("memory_save", content="late", supersedes=ids[:1])
    assert ada.ok("memory_get", id=ids[0])["chain"][-1]["id"] == ids[-1]


def test_an_undo_says_when_the_earlier_version_stays_forgotten(ada, ben):
    leeds = ada.save("Leeds", namespace="shared")
    ben.save("Hull", supersedes=[leeds])
    ada.ok("memory_forget", id=leeds)
    follow_advice(ada, {"warnings": [entry["reason"] for entry in undo(ada)["kept"]]})
    assert ada.timeline() == [leeds]
