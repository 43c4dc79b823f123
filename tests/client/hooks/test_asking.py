"""The request to save, and the conversation's one handoff. Hooks run in this process, against a real server."""

import json
import time

import pytest

from memhold.client.hooks import tool_traffic
from memhold.client.hooks.events import Hook
from memhold.client.hooks.payload import Payload
from memhold.client.identity import Identity
from tests.support.laptops import Chat, Laptop, acting_as

TASK, REPORT = "Add retry with backoff to the invoice uploader", "Retry is written. The integration test is not."
CURSOR = {"cursor_version": "3.20.17"}


class QuickChat(Chat):
    def __init__(self, tmp_path, agent, project_file=None):
        laptop = Laptop(tmp_path)
        super().__init__(laptop, "s1", laptop.checkout("heron", project_file))
        self.identity = Identity(agent.client.url, agent.token, tmp_path / "state")

    def fire(self, event, **fields):
        answers = []
        common = {"session_id": self.session, "transcript_path": str(self.transcript), "cwd": str(self.cwd)}
        Hook(Payload(event, common | fields), self.identity, time.monotonic() + 60, answers.append).run()
        return answers[0] if answers else {}

    def turn(self, prompt=TASK, reply=REPORT, edits=0, calls=(), **fields):
        """Returns the request, if one is made."""
        record_turn(self, prompt, reply, edits, calls)
        answer = self.fire("stop", last_assistant_message=reply, **fields)
        return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def record_turn(chat, prompt=TASK, reply=REPORT, edits=0, calls=()):
    if prompt:
        chat.record("user", prompt)
    for name, given in [*(("Edit", {"file_path": str(chat.cwd / f"{n}.py")}) for n in range(edits)), *calls]:
        chat.record("assistant", [{"type": "tool_use", "id": "1", "name": name, "input": given}])
    chat.record("assistant", reply)


@pytest.fixture
def chat(tmp_path, ada):
    return QuickChat(tmp_path, ada)


def handoffs(agent):
    found = agent.ok("memory_timeline", content_type="handoff", include_superseded=True)["results"]
    return [agent.ok("memory_get", id=each["id"])["content"] for each in found]


def test_it_asks_after_eight_edits_and_not_again_in_that_turn(chat, ada):
    assert chat.turn(edits=7) == ""
    request = chat.turn(edits=1)
    assert 80 < len(request.split()) < 130
    assert all(part in request for part in ("memory_save", "`files`", "None is a good answer", '"project:heron"'))
    assert "namespace" not in request
    assert chat.turn(None, "I saved nothing, since the commit says it all.", edits=9, stop_hook_active=True) == ""
    assert chat.fire("stop") == {}
    assert "saved nothing" not in handoffs(ada)[0]


def test_it_asks_at_most_every_five_prompts_and_three_times(chat):
    assert [number for number in range(1, 18) if chat.turn(edits=8)] == [1, 6, 11]


def test_ten_prompts_of_substance_count_and_trivial_ones_do_not(chat):
    for _ in range(12):
        record_turn(chat, "thanks!", "You're welcome.")
    for _ in range(8):
        record_turn(chat)
    assert [bool(chat.turn()), bool(chat.turn())] == [False, True]


def test_it_does_not_ask_after_a_trivial_turn_or_while_planning(chat):
    assert chat.turn(edits=8, permission_mode="plan") == ""
    assert chat.turn("thanks", "Any time.") == ""
    assert chat.turn()


def test_an_agent_that_has_saved_is_not_asked(chat):
    assert chat.turn(edits=8, calls=[("mcp__memhold__memory_save", {"content": "4xx is never retried"})]) == ""


@pytest.mark.parametrize(
    ("project_file", "ending"),
    [
        ("ask = false", None),
        ("capture = false", None),
        ("share = true", 'namespace="projects/heron" except for a handoff.'),
        ('share = ["decision", "handoff"]', 'namespace="projects/heron" only for the types decision, handoff.'),
    ],
)
def test_the_project_file_turns_it_off_or_says_where_to_save(tmp_path, ada, project_file, ending):
    request = QuickChat(tmp_path, ada, project_file).turn(edits=8)
    assert ending in request if ending else request == ""


def test_it_is_silent_in_unattended_runs_and_when_set_up_so(tmp_path, team):
    login = acting_as(team.agent("ada-cli", "ada", manage=True))
    laptop = Laptop(tmp_path)
    chat = Chat(laptop, "s1")
    record_turn(chat, edits=8)
    stop = json.dumps({"session_id": "s1", "transcript_path": str(chat.transcript)}).encode()
    for unattended in ({"CI": "true"}, {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}):
        assert laptop.memhold("hook", "stop", stdin=stop, **login, **unattended).stdout == b""
    laptop.memhold("setup", "claude-code", "--no-ask", **login)
    assert Chat(laptop, "s1", settings=".claude/settings.json").hook("Stop") == ""
    assert b"memory_save" in laptop.memhold("hook", "stop", stdin=stop, CLAUDE_CODE_ENTRYPOINT="cli", **login).stdout


@pytest.mark.parametrize("editor", [{"turn_id": "t"}, {"hook_event_name": "BeforeAgent"}])
def test_codex_and_gemini_are_asked_with_the_next_prompt_unless_they_have_saved(chat, editor):
    def turn(number):
        asked = chat.fire("user-prompt-submit", prompt="ok", **editor)
        assert chat.fire("stop", last_assistant_message=f"{TASK} {number}. {REPORT}", **editor) == {}
        return "memory_save" in str(asked)

    assert not any(map(turn, range(3)))
    tool_traffic.note(chat.identity.folder, "4xx is never retried", saved=True)
    assert [number for number in range(3, 15) if turn(number)] == [13]


def test_cursor_is_asked_by_a_follow_up_message_once_its_turn_is_complete(chat):
    for number in range(10):
        assert chat.fire("stop", prompt=f"{TASK} {number}", text=f"{REPORT} {number}", **CURSOR) == {}
    assert chat.fire("stop", status="aborted", loop_count=0, **CURSOR) == {}
    assert "memory_save" in chat.fire("stop", status="completed", loop_count=0, **CURSOR)["followup_message"]
    assert chat.fire("stop", status="completed", loop_count=1, **CURSOR) == {}


def test_the_handoff_is_revised_in_place_and_ignores_a_side_question(chat, ada):
    chat.turn(reply="The uploader is in `upload.py`.")
    chat.turn("Go ahead and write it", f"{REPORT} " * 5)
    chat.turn("by the way, what does the jitter constant mean?", "Jitter spreads the waits at random.")
    chat.turn("thanks", "Any time.")
    chat.turn("can you commit that?", "Committed.", calls=[("Bash", {"command": "git commit"})])
    (handoff,) = handoffs(ada)
    assert f"Where it stands: {f'{REPORT} ' * 5}Then: Committed.\n" in handoff
    assert "itter" not in handoff


@pytest.mark.parametrize("seen_in_transcript", [True, False])
def test_the_agents_own_handoff_wins(chat, ada, seen_in_transcript):
    chat.turn()
    own = {"content": "Retry works; the flaky gateway test is still to be written.", "content_type": "handoff"}
    ada.ok("memory_save", **own, **({} if seen_in_transcript else {"session": "s1"}))
    chat.turn(reply="Saved.", calls=[("mcp__memhold__memory_save", own)] if seen_in_transcript else [])
    chat.turn(reply="One more thing is done.")
    assert handoffs(ada) == [own["content"]]


def test_a_teammates_handoff_under_the_same_label_is_left_alone(chat, ada, ben):
    ben.save("Task: mine", content_type="handoff", session="s1", tags=["captured"], namespace="shared")
    chat.turn()
    assert (handoffs(ben), len(handoffs(ada))) == (["Task: mine"], 2)


def test_a_preference_stays_in_its_project_unless_it_says_otherwise(chat, ada):
    chat.turn("From now on, indent with tabs. From now on, sign commits in all my projects.")
    chat.session, chat.cwd = "s2", chat.laptop.checkout("egret")
    primer = str(chat.fire("session-start"))
    assert ("sign commits" in primer, "tabs" in primer) == (True, False)
    assert chat.fire("user-prompt-submit", prompt="From now on, indent with tabs?") == {}


def test_a_shared_handoff_that_can_no_longer_be_changed_is_continued_privately(tmp_path, team, ada):
    chat = QuickChat(tmp_path, ada, 'share = ["handoff"]')
    chat.turn()
    team.grant("user:ada", "projects/heron", "read")
    for reply in ("The integration test is written.", "It passes."):
        chat.turn(reply=reply)
    (private,) = ada.ok("memory_timeline", namespace="users/ada", include_superseded=True)["results"]
    assert "It passes." in ada.ok("memory_get", id=private["id"])["content"]
